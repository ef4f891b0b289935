import { range } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import { encodePng } from '../../domains/image/read/codec.js';
import { node, onnxFile, value, weight } from './onnx-models.js';

export const COLOURS = ['red', 'green', 'blue'];
const SIDE = 64;
const floats = (name, ...values) => weight(name, [values.length], Float32Array.from(values));

/**
 * Puts one box around all that is red, one around all that is green and one around all that is blue. A box scores by
 * how vivid its colour is. It takes RGB from 0 to 1, and its labels begin at `firstLabel`.
 */
export function colourDetector(firstLabel = 0): Uint8Array {
  const edges = ['left', 'top', 'right', 'bottom'].flatMap((edge, i) => [
    node('ArgMax', [i % 2 === 0 ? 'columns' : 'rows'], `${edge} place`, { axis: 1, select_last_index: i >> 1 }),
    node('Cast', [`${edge} place`], edge, { to: 1 }),
  ]);
  return onnxFile({
    inputs: [value('image', 'float32', [1, 3, SIDE, SIDE])],
    weights: [
      floats('least', 0.1),
      floats('gain', 1.4),
      floats('far edges', 0, 0, 1, 1),
      weight('classes', [3], BigInt64Array.from(range(3, firstLabel), BigInt)),
    ],
    nodes: [
      node('ReduceMean', ['image'], 'grey', { axes: [1] }),
      node('Sub', ['image', 'grey'], 'colour'),
      node('Greater', ['colour', 'least'], 'is coloured'),
      node('Cast', ['is coloured'], 'mask', { to: 1 }),
      node('ReduceMax', ['mask'], 'columns', { axes: [0, 2], keepdims: 0 }),
      node('ReduceMax', ['mask'], 'rows', { axes: [0, 3], keepdims: 0 }),
      ...edges,
      node('Concat', ['left', 'top', 'right', 'bottom'], 'places', { axis: 1 }),
      node('Add', ['places', 'far edges'], 'boxes'),
      node('ReduceMax', ['colour'], 'vividness', { axes: [0, 2, 3], keepdims: 0 }),
      node('Mul', ['vividness', 'gain'], 'scores'),
      node('Identity', ['classes'], 'labels'),
    ],
    outputs: [value('boxes', 'float32', [3, 4]), value('labels', 'int64', [3]), value('scores', 'float32', [3])],
  });
}

/** Pictures of two shapes with up to three coloured boxes, and their `instances.json` with sparse ids. */
export async function colouredBoxes(pictures: number): Promise<Record<string, string | Uint8Array>> {
  const [files, images, annotations] = [{}, [], []];
  for (const id of range(pictures)) {
    const random = new Random('boxes', id);
    const [width, height] = id % 2 === 0 ? [96, 72] : [72, 96];
    // The background is faintly red, and all of it counts as red at too large a scale.
    const data = Uint8Array.from({ length: 3 * width * height }, (_, at) => (at % 3 === 0 ? 68 : 40) + random.int(4));
    for (const label of range(id % 8 === 7 ? 0 : 3).filter(() => random.chance(0.8))) {
      const [across, down] = [14 + random.int(6), 24 + random.int(16)];
      const [left, top] = [Math.floor(((label + 0.1) * width) / 3), 6 + random.int(height - down - 12)];
      const level = 150 + random.int(100);
      for (const y of range(down, top)) for (const x of range(across, left)) data[3 * (y * width + x) + label] = level;
      annotations.push({
        id: annotations.length + 1,
        image_id: id,
        category_id: 3 * label + 2,
        bbox: [left, top, across, down],
      });
    }
    images.push({ id, file_name: `${id}.png`, width, height });
    files[`images/${id}.png`] = await encodePng({ width, height, channels: 3, data });
  }
  const categories = COLOURS.map((name, label) => ({ id: 3 * label + 2, name }));
  return { ...files, 'instances.json': JSON.stringify({ images, annotations, categories }) };
}
