// Reading an image between its pixels. One vector holds the channels of one pixel, and its spare lanes are overwritten.
import { rounded, storeIntegers } from './lanes';

/** Writes each level followed by that of its right neighbour, so that one dot product weighs two taps of each channel. */
export function pairUp(levels: usize, pairs: usize, length: i32, channels: i32): void {
  for (let i = 0; i < length; i += 16, pairs += 32) {
    const own = v128.load(levels + i);
    const next = v128.load(levels + i + channels);
    v128.store(pairs, i8x16.shuffle(own, next, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
    v128.store(pairs, i8x16.shuffle(own, next, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31), 16);
  }
}

export function weighPairs(at: usize, weights: v128): v128 {
  return i32x4.dot_i16x8_s(v128.load8x8_u(at), weights);
}

/** Bilinear positions are in 1/128 of a pixel, so that the product of two weights fits 16 bits. */
const FINE_BITS = 7;
const FINE = 1 << FINE_BITS;

function displaced(own: v128, field: usize, scale: v128, last: v128): v128 {
  const position = i32x4.add(own, rounded(f32x4.mul(v128.load(field), scale)));
  return i32x4.min_s(i32x4.max_s(position, i32x4.splat(0)), last);
}

/**
 * Each pixel reads `pairs` at a distance of `scale` times the fields: bilinear, with a clamped border. `pairs` must have
 * room for one more row, and `plan` for three 32-bit integers a pixel of one row.
 */
export function displace(
  pairs: usize,
  pixels: usize,
  width: i32,
  height: i32,
  channels: i32,
  fieldX: usize,
  fieldY: usize,
  scale: f32,
  plan: usize,
): void {
  const stride = 2 * channels * width;
  const scales = f32x4.splat(scale * f32(FINE));
  const lastX = i32x4.splat((width - 1) * FINE);
  const lastY = i32x4.splat((height - 1) * FINE);
  for (let y = 0; y < height; y++, fieldX += 4 * width, fieldY += 4 * width) {
    let columns = i32x4(0, FINE, 2 * FINE, 3 * FINE);
    let x = 0;
    let entry = plan;
    do {
      const u = displaced(columns, fieldX + 4 * x, scales, lastX);
      const v = displaced(i32x4.splat(y * FINE), fieldY + 4 * x, scales, lastY);
      const right = v128.and(u, i32x4.splat(FINE - 1));
      const across = v128.or(i32x4.sub(i32x4.splat(FINE), right), i32x4.shl(right, 16));
      const lower = i32x4.mul(across, v128.and(v, i32x4.splat(FINE - 1)));
      const row = i32x4.mul(i32x4.shr_s(v, FINE_BITS), i32x4.splat(stride));
      v128.store(entry, i32x4.add(row, i32x4.mul(i32x4.shr_s(u, FINE_BITS), i32x4.splat(2 * channels))));
      v128.store(entry, i32x4.sub(i32x4.shl(across, FINE_BITS), lower), 16);
      v128.store(entry, lower, 32);
      columns = i32x4.add(columns, i32x4.splat(4 * FINE));
      x += 4;
      entry += 48;
    } while (x < width);
    x = 0;
    do {
      const own = plan + 12 * (x & ~3) + 4 * (x & 3);
      const at = pairs + load<i32>(own);
      const upper = weighPairs(at, v128.load32_splat(own, 16));
      const sum = i32x4.add(upper, weighPairs(at + stride, v128.load32_splat(own, 32)));
      storeIntegers(pixels, i32x4.shr_s(i32x4.add(sum, i32x4.splat((FINE * FINE) / 2)), 2 * FINE_BITS));
      pixels += channels;
    } while (++x < width);
  }
}
