// Loops over floats.
import { multiplyAdd } from './lanes';

export function fill(floats: usize, count: i32, value: f32): void {
  const values = f32x4.splat(value);
  for (let at = floats; at < floats + 4 * count; at += 16) v128.store(at, values);
}

/** Adds `weight` times a line to a row. It writes nothing past the row, so the next one may follow at once. */
export function addScaled(row: usize, line: usize, count: i32, weight: f32): void {
  const weights = f32x4.splat(weight);
  let i = 0;
  for (; i + 16 <= 4 * count; i += 16)
    v128.store(row + i, multiplyAdd(v128.load(line + i), weights, v128.load(row + i)));
  for (; i < 4 * count; i += 4) store<f32>(row + i, load<f32>(line + i) * weight + load<f32>(row + i));
}

/** Adds `across[x] * down[y]` to each value of a field. */
export function addOuterProduct(field: usize, across: usize, width: i32, down: usize, height: i32): void {
  for (let y = 0; y < height; y++) addScaled(field + 4 * y * width, across, width, load<f32>(down + 4 * y));
}

function transposeBlock(from: usize, fromStride: i32, to: usize, toStride: i32): void {
  const a = v128.load(from);
  const b = v128.load(from + fromStride);
  const c = v128.load(from + 2 * fromStride);
  const d = v128.load(from + 3 * fromStride);
  const upperLeft = i32x4.shuffle(a, b, 0, 4, 1, 5);
  const upperRight = i32x4.shuffle(a, b, 2, 6, 3, 7);
  const lowerLeft = i32x4.shuffle(c, d, 0, 4, 1, 5);
  const lowerRight = i32x4.shuffle(c, d, 2, 6, 3, 7);
  v128.store(to, i64x2.shuffle(upperLeft, lowerLeft, 0, 2));
  v128.store(to + toStride, i64x2.shuffle(upperLeft, lowerLeft, 1, 3));
  v128.store(to + 2 * toStride, i64x2.shuffle(upperRight, lowerRight, 0, 2));
  v128.store(to + 3 * toStride, i64x2.shuffle(upperRight, lowerRight, 1, 3));
}

/** A band of this many rows fills whole cache lines of the target. */
const BAND = 16;

export function transpose(source: usize, target: usize, rows: i32, columns: i32): void {
  if (rows < 4 || columns < 4) {
    for (let i = 0; i < rows * columns; i++) {
      store<f32>(target + 4 * ((i % columns) * rows + i / columns), load<f32>(source + 4 * i));
    }
    return;
  }
  for (let band = 0; band < rows; band += BAND) {
    for (let column = 0; column < columns; column += 4) {
      // The last block of each axis steps back to end at the edge.
      const x = min(column, columns - 4);
      for (let row = band; row < min(rows, band + BAND); row += 4) {
        const y = min(row, rows - 4);
        transposeBlock(source + 4 * (y * columns + x), 4 * columns, target + 4 * (x * rows + y), 4 * rows);
      }
    }
  }
}

export function multiply(field: usize, other: usize, count: i32): void {
  for (let i = 0; i < 4 * count; i += 16) v128.store(field + i, f32x4.mul(v128.load(field + i), v128.load(other + i)));
}
