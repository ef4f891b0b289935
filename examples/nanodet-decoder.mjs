// A decoder for NanoDet. Each level of its pyramid has a cell for each `stride` pixels, row by row, and two outputs:
// the probability of each class, and for each side of the box a distribution over its distance from the cell's centre.

/** The mean of a softmax over the distances 0, 1, 2, ... */
function meanDistance(logits) {
  const largest = Math.max(...logits);
  let [total, weighted] = [0, 0];
  logits.forEach((logit, distance) => {
    const weight = Math.exp(logit - largest);
    total += weight;
    weighted += weight * distance;
  });
  return weighted / total;
}

function boxOf(cell, { data, shape }, stride, width) {
  const bins = shape[2] / 4;
  const [left, top, right, bottom] = [0, 1, 2, 3].map((side) => {
    const from = (4 * cell + side) * bins;
    return stride * meanDistance(data.subarray(from, from + bins));
  });
  const across = Math.ceil(width / stride);
  const [x, y] = [cell % across, Math.floor(cell / across)].map((place) => place * stride + (stride - 1) / 2);
  return [x - left, y - top, x + right, y + bottom];
}

export default function decode(outputs, { width, leastScore }) {
  const found = { boxes: [], scores: [], labels: [], classes: outputs.cls_pred_stride_8.shape[2] };
  for (const stride of [8, 16, 32]) {
    const { data, shape } = outputs[`cls_pred_stride_${stride}`];
    const [, cells, classes] = shape;
    for (let cell = 0; cell < cells; cell++) {
      let box;
      for (let label = 0; label < classes; label++) {
        const score = data[cell * classes + label];
        if (score <= leastScore) continue;
        box ??= boxOf(cell, outputs[`dis_pred_stride_${stride}`], stride, width);
        found.boxes.push(box);
        found.scores.push(score);
        found.labels.push(label);
      }
    }
  }
  return found;
}
