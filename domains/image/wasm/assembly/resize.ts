// Resampling in Pillow's integer arithmetic, so that the levels are the very ones that it gives.
import { loadIntegers, storeIntegers, toBytes } from './lanes';

const WEIGHT_BITS = 22;
const HALF = 1 << (WEIGHT_BITS - 1);

function weighted(sums: v128, levels: usize, weight: v128): v128 {
  return i32x4.add(sums, i32x4.mul(loadIntegers(levels), weight));
}

function whole(sums: v128): v128 {
  return i32x4.shr_s(sums, WEIGHT_BITS);
}

// `taps` has a run of i32 for each of the `outputs`: its first source pixel or row, its number of weights, the weights.

/** Resamples each of `rows` rows. The channels of a pixel share one vector. */
export function resizeAcross(
  source: usize,
  target: usize,
  rowLength: i32,
  rows: i32,
  channels: i32,
  taps: usize,
  outputs: i32,
): void {
  for (let row = 0; row < rows; row++, source += rowLength) {
    let tap = taps;
    for (let output = 0; output < outputs; output++, target += channels) {
      let at = source + load<i32>(tap) * channels;
      const end = tap + 8 + 4 * load<i32>(tap, 4);
      let sums = i32x4.splat(HALF);
      for (tap += 8; tap < end; tap += 4, at += channels) sums = weighted(sums, at, v128.load32_splat(tap));
      storeIntegers(target, whole(sums));
    }
  }
}

/** Resamples each column, 16 at a time. */
export function resizeDown(source: usize, target: usize, rowLength: i32, taps: usize, outputs: i32): void {
  for (let output = 0; output < outputs; output++, target += rowLength) {
    const first = source + load<i32>(taps) * rowLength;
    const end = taps + 8 + 4 * load<i32>(taps, 4);
    for (let column = 0; column < rowLength; column += 16) {
      let a = i32x4.splat(HALF);
      let b = a;
      let c = a;
      let d = a;
      for (let tap = taps + 8, at = first + column; tap < end; tap += 4, at += rowLength) {
        const weight = v128.load32_splat(tap);
        a = weighted(a, at, weight);
        b = weighted(b, at + 4, weight);
        c = weighted(c, at + 8, weight);
        d = weighted(d, at + 12, weight);
      }
      v128.store(target + column, toBytes(whole(a), whole(b), whole(c), whole(d)));
    }
    taps = end;
  }
}
