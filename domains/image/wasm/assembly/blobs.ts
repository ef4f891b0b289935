// Shapes that fade towards their edge, as things do that are out of focus or that move during the shot.

const BLOB_BYTES = 24;
/** In pixels. No lens draws a point smaller, and a narrower blob could fall between the pixels. */
const LEAST_RADIUS: f32 = 1.1;

function drawBlob(mask: usize, width: i32, height: i32, blob: usize): void {
  const x = load<f32>(blob) - 0.5;
  const y = load<f32>(blob, 4) - 0.5;
  const dx = load<f32>(blob, 8);
  const dy = load<f32>(blob, 12);
  const radius = load<f32>(blob, 16) / 2;
  const own = radius * radius;
  const widened = own + LEAST_RADIUS * LEAST_RADIUS;
  const reach = dx * dx + dy * dy;
  // Widening keeps the total, so a blob smaller than a pixel comes out fainter.
  const determinant = widened * (widened + reach);
  const peak = load<f32>(blob, 20) * sqrt((own * (own + reach)) / determinant);
  const down = widened + dy * dy;
  const acrossInverse = down / determinant;
  const endRow = min(height, i32(y + sqrt(down)) + 1);
  for (let row = max(0, i32(ceil(y - sqrt(down)))); row < endRow; row++) {
    const v = f32(row) - y;
    const left = max<f32>(0, 1 - (v * v) / down);
    const middle = x + (v * dx * dy) / down;
    const half = sqrt(left / acrossInverse);
    const endColumn = min(width, i32(floor(middle + half)) + 1);
    for (let column = max(0, i32(ceil(middle - half))); column < endColumn; column++) {
      const u = f32(column) - middle;
      const inside = left - u * u * acrossInverse;
      const at = mask + 4 * (row * width + column);
      store<f32>(at, load<f32>(at) + peak * inside * inside);
    }
  }
}

/** Adds ellipses that fall from their opacity at the centre to 0 at the edge. They are laid out as strokes are. */
export function drawBlobs(mask: usize, width: i32, height: i32, blobs: usize, count: i32): void {
  for (let i = 0; i < count; i++) drawBlob(mask, width, height, blobs + BLOB_BYTES * i);
}

/** Writes the slopes of a field along both axes. They are 0 on the picture's outermost pixels. */
export function slopes(field: usize, width: i32, height: i32, across: usize, down: usize): void {
  memory.fill(across, 0, 4 * width * height);
  memory.fill(down, 0, 4 * width * height);
  const stride = 4 * width;
  for (let y = 1; y < height - 1; y++) {
    for (let at = y * stride + 4; at < (y + 1) * stride - 4; at += 4) {
      store<f32>(across + at, (load<f32>(field + at + 4) - load<f32>(field + at - 4)) / 2);
      store<f32>(down + at, (load<f32>(field + at + stride) - load<f32>(field + at - stride)) / 2);
    }
  }
}
