// Weighted sums of neighbours.
import { loadIntegers, multiplyAdd, rounded, toBytes } from './lanes';

/** Row `i` of the target weighs the source's rows from `starts[i]` on by `weights[bounds[i]..bounds[i+1]]`. All floats. */
export function filterRows(
  source: usize,
  target: usize,
  rowLength: i32,
  outputs: i32,
  starts: usize,
  bounds: usize,
  weights: usize,
): void {
  const stride = 4 * rowLength;
  for (let output = 0; output < outputs; output++, target += stride) {
    const top = source + load<i32>(starts + 4 * output) * stride;
    const first = weights + 4 * load<i32>(bounds + 4 * output);
    const end = weights + 4 * load<i32>(bounds + 4 * output + 4);
    for (let x = 0; x < stride; x += 64) {
      let a = f32x4.splat(0);
      let b = a;
      let c = a;
      let d = a;
      let tap = first;
      let at = top + x;
      do {
        const weight = v128.load32_splat(tap);
        a = multiplyAdd(v128.load(at), weight, a);
        b = multiplyAdd(v128.load(at, 16), weight, b);
        c = multiplyAdd(v128.load(at, 32), weight, c);
        d = multiplyAdd(v128.load(at, 48), weight, d);
        tap += 4;
        at += stride;
      } while (tap < end);
      v128.store(target + x, a);
      v128.store(target + x, b, 16);
      v128.store(target + x, c, 32);
      v128.store(target + x, d, 48);
    }
  }
}

/** Copies the pixels at the byte offsets `columns[from..to]` of a row, and returns where the next one goes. */
function gather(row: usize, target: usize, columns: usize, from: i32, to: i32, channels: i32): usize {
  for (let x = from; x < to; x++, target += channels) store<u32>(target, load<u32>(row + load<i32>(columns + 4 * x)));
  return target;
}

/** Writes a larger image, whose rows and columns come from the listed byte offsets. From `left` on, they are in order. */
export function pad(
  pixels: usize,
  target: usize,
  width: i32,
  channels: i32,
  left: i32,
  columns: usize,
  paddedWidth: i32,
  rows: usize,
  paddedHeight: i32,
): void {
  const length = width * channels;
  for (let y = 0; y < paddedHeight; y++) {
    const row = pixels + load<i32>(rows + 4 * y);
    target = gather(row, target, columns, 0, left, channels);
    for (let i = 0; i < length; i += 16) v128.store(target + i, v128.load(row + i));
    target = gather(row, target + length, columns, left + width, paddedWidth, channels);
  }
}

/** Levels as 32-bit integers, below a first row of zeros. If `running`, each is the sum of its column so far. */
export function widenForTaps(levels: usize, target: usize, rowLength: i32, rows: i32, running: bool): void {
  const stride = 4 * rowLength;
  for (let i = 0; i < stride; i += 16) v128.store(target + i, i32x4.splat(0));
  const kept = i32x4.splat(running ? -1 : 0);
  for (let i = 0; i < rowLength * rows; i += 4, target += 16) {
    v128.store(target + stride, i32x4.add(loadIntegers(levels + i), v128.and(v128.load(target), kept)));
  }
}

function addTap(sum: v128, values: v128, weight: v128): v128 {
  return i32x4.add(sum, i32x4.mul(values, weight));
}

function scaled(sum: v128, scale: v128): v128 {
  return rounded(f32x4.mul(f32x4.convert_i32x4_s(sum), scale));
}

/**
 * Sums taps, each a byte offset into the integers of `source` and a whole weight. Sums may wrap round on the way: the
 * final ones fit 32 bits, so they come out exact.
 */
export function convolve(
  source: usize,
  sourceRowLength: i32,
  pixels: usize,
  rowLength: i32,
  height: i32,
  taps: usize,
  tapCount: i32,
  scale: f32,
): void {
  const scales = f32x4.splat(scale);
  // Narrow strips stay in the cache. The rightmost spills into the next row, so it goes first.
  for (let x = (rowLength - 1) & ~31; x >= 0; x -= 32) {
    for (let y = 0; y < height; y++) {
      const corner = source + 4 * (y * sourceRowLength + x);
      let a = i32x4.splat(0);
      let b = a;
      let c = a;
      let d = a;
      let e = a;
      let f = a;
      let g = a;
      let h = a;
      let tap = taps;
      do {
        const at = corner + load<i32>(tap);
        const weight = v128.load32_splat(tap, 4);
        a = addTap(a, v128.load(at), weight);
        b = addTap(b, v128.load(at, 16), weight);
        c = addTap(c, v128.load(at, 32), weight);
        d = addTap(d, v128.load(at, 48), weight);
        e = addTap(e, v128.load(at, 64), weight);
        f = addTap(f, v128.load(at, 80), weight);
        g = addTap(g, v128.load(at, 96), weight);
        h = addTap(h, v128.load(at, 112), weight);
        tap += 8;
      } while (tap < taps + 8 * tapCount);
      const out = pixels + y * rowLength + x;
      v128.store(out, toBytes(scaled(a, scales), scaled(b, scales), scaled(c, scales), scaled(d, scales)));
      v128.store(out, toBytes(scaled(e, scales), scaled(f, scales), scaled(g, scales), scaled(h, scales)), 16);
    }
  }
}
