// The lossy steps of baseline JPEG, with the integer arithmetic of libjpeg. A plane holds 16-bit levels less 128, in
// rows of `stride` values.
import { blues, greens, loadIntegers, reds, rounded, storeIntegers, storeRgb, zipHigh, zipLow } from './lanes';

function storeFour(at: usize, values: v128): void {
  v128.store64_lane(at, i16x8.narrow_i32x4_s(values, values), 0);
}

function times(values: v128, factor: i32): v128 {
  return i32x4.mul(values, i32x4.splat(factor));
}

/** Drops the 16 fractional bits of the colour factors. */
function descaled(a: v128, b: v128, bias: i32): v128 {
  return i32x4.shr_s(i32x4.add(i32x4.add(a, b), i32x4.splat(bias)), 16);
}

function component(bytes: v128, red: i32, green: i32, blue: i32, bias: i32): v128 {
  return descaled(i32x4.add(times(reds(bytes), red), times(greens(bytes), green)), times(blues(bytes), blue), bias);
}

function repeatLast(row: usize, width: i32, stride: i32): void {
  for (let x = width; x < stride; x++) store<i16>(row + 2 * x, load<i16>(row + 2 * width - 2));
}

/** Writes the planes Y, Cb and Cr (Y alone for grey), and fills them up by repeating the last column and row. */
export function splitColours(
  pixels: usize,
  width: i32,
  height: i32,
  channels: i32,
  luma: usize,
  blue: usize,
  red: usize,
  stride: i32,
  rows: i32,
): void {
  for (let y = 0; y < rows; y++, luma += 2 * stride, blue += 2 * stride, red += 2 * stride) {
    const row = pixels + min(y, height - 1) * width * channels;
    if (channels === 1) {
      for (let x = 0; x < width; x += 4) storeFour(luma + 2 * x, i32x4.sub(loadIntegers(row + x), i32x4.splat(128)));
    } else {
      let x = 0;
      do {
        const bytes = v128.load(row + 3 * x);
        storeFour(luma + 2 * x, component(bytes, 19595, 38470, 7471, 32768 - (128 << 16)));
        storeFour(blue + 2 * x, component(bytes, -11059, -21709, 32768, 32767));
        storeFour(red + 2 * x, component(bytes, 32768, -27439, -5329, 32767));
        x += 4;
      } while (x < width);
      repeatLast(blue, width, stride);
      repeatLast(red, width, stride);
    }
    repeatLast(luma, width, stride);
  }
}

/** Takes the mean of each 2×2 block. Below the image's `height`, the last row of means repeats. */
export function halveChroma(plane: usize, halved: usize, stride: i32, rows: i32, height: i32): void {
  for (let y = 0; y < rows; y += 2, halved += stride) {
    const row = plane + 2 * stride * min(y, (height - 1) & ~1);
    for (let x = 0; x < stride; x += 8) {
      const sums = i32x4.extadd_pairwise_i16x8_s(i16x8.add(v128.load(row + 2 * x), v128.load(row + 2 * (stride + x))));
      storeFour(halved + x, i32x4.shr_s(i32x4.add(sums, i32x4(1, 2, 1, 2)), 2));
    }
  }
}

const BLOCK_STRIDE = 16;
const FIRST = memory.data(8 * BLOCK_STRIDE, 16);
const SECOND = memory.data(8 * BLOCK_STRIDE, 16);

function addDots(sum: v128, a: v128, b: v128, c: v128, d: v128): v128 {
  return i32x4.add(sum, i32x4.add(i32x4.dot_i16x8_s(a, b), i32x4.dot_i16x8_s(c, d)));
}

/** The product of two 8×8 matrices of 16-bit integers, less its last `bits` bits. Strides are in bytes. */
function multiply(left: usize, leftStride: i32, right: usize, target: usize, targetStride: i32, bits: i32): void {
  const low01 = zipLow(v128.load(right), v128.load(right, 16));
  const high01 = zipHigh(v128.load(right), v128.load(right, 16));
  const low23 = zipLow(v128.load(right, 32), v128.load(right, 48));
  const high23 = zipHigh(v128.load(right, 32), v128.load(right, 48));
  const low45 = zipLow(v128.load(right, 64), v128.load(right, 80));
  const high45 = zipHigh(v128.load(right, 64), v128.load(right, 80));
  const low67 = zipLow(v128.load(right, 96), v128.load(right, 112));
  const high67 = zipHigh(v128.load(right, 96), v128.load(right, 112));
  const half = i32x4.splat(1 << (bits - 1));
  for (let row = 0; row < 8; row++, left += leftStride, target += targetStride) {
    const a = v128.load32_splat(left);
    const b = v128.load32_splat(left, 4);
    const c = v128.load32_splat(left, 8);
    const d = v128.load32_splat(left, 12);
    const low = addDots(addDots(half, a, low01, b, low23), c, low45, d, low67);
    const high = addDots(addDots(half, a, high01, b, high23), c, high45, d, high67);
    v128.store(target, i16x8.narrow_i32x4_s(i32x4.shr_s(low, bits), i32x4.shr_s(high, bits)));
  }
}

function divided(values: v128, reciprocals: v128): v128 {
  return rounded(f32x4.mul(f32x4.convert_i32x4_s(values), reciprocals));
}

function quantise(block: usize, steps: usize, reciprocals: usize): void {
  for (let i = 0; i < 8 * BLOCK_STRIDE; i += BLOCK_STRIDE) {
    const low = divided(v128.load16x4_s(block + i), v128.load(reciprocals + 2 * i));
    const high = divided(v128.load16x4_s(block + i, 8), v128.load(reciprocals + 2 * i, 16));
    v128.store(block + i, i16x8.mul(i16x8.narrow_i32x4_s(low, high), v128.load(steps + i)));
  }
}

/**
 * Sends each 8×8 block through the cosine transform, quantisation and back. `basis` is the transform's matrix with 13
 * fractional bits, followed by its transpose. Coefficients come out 8 times too large, which `reciprocals` allows for.
 */
export function compressBlocks(
  plane: usize,
  stride: i32,
  rows: i32,
  basis: usize,
  steps: usize,
  reciprocals: usize,
): void {
  const transposed = basis + 8 * BLOCK_STRIDE;
  for (let y = 0; y < rows; y += 8) {
    for (let x = 0; x < stride; x += 8) {
      const block = plane + 2 * (y * stride + x);
      multiply(block, 2 * stride, transposed, FIRST, BLOCK_STRIDE, 11);
      multiply(basis, BLOCK_STRIDE, FIRST, SECOND, BLOCK_STRIDE, 15);
      quantise(SECOND, steps, reciprocals);
      multiply(transposed, BLOCK_STRIDE, SECOND, FIRST, BLOCK_STRIDE, 11);
      multiply(FIRST, BLOCK_STRIDE, basis, block, 2 * stride, 18);
    }
  }
  for (let at = plane; at < plane + 2 * stride * rows; at += 16) {
    v128.store(at, i16x8.max_s(i16x8.min_s(v128.load(at), i16x8.splat(127)), i16x8.splat(-128)));
  }
}

function lumaLevels(at: usize): v128 {
  return i32x4.add(v128.load16x4_s(at), i32x4.splat(128));
}

export function mergeGrey(luma: usize, stride: i32, pixels: usize, width: i32, height: i32): void {
  for (let y = 0; y < height; y++, luma += 2 * stride, pixels += width) {
    for (let x = 0; x < width; x += 4) storeIntegers(pixels + x, lumaLevels(luma + 2 * x));
  }
}

function threeToOne(near: v128, far: v128): v128 {
  return i16x8.add(i16x8.add(near, near), i16x8.add(near, far));
}

/** Row `y` of a halved plane at full size: each value is 3 parts of its nearest to 1 of the next, along both axes. */
function doubleRow(halved: usize, stride: i32, width: i32, height: i32, y: i32, line: usize, target: usize): void {
  const near = halved + stride * (y >> 1);
  const far = halved + stride * max(0, min((height - 1) >> 1, (y >> 1) + 2 * (y & 1) - 1));
  const bytes = (width + 1) & ~1;
  for (let i = 0; i < bytes; i += 16) v128.store(line + i, threeToOne(v128.load(near + i), v128.load(far + i)), 2);
  store<i16>(line, load<i16>(line, 2));
  store<i16>(line + bytes, load<i16>(line + bytes), 2);
  for (let i = 0; i < bytes; i += 16, target += 32) {
    const own = v128.load(line + i, 2);
    const even = i16x8.shr_s(i16x8.add(threeToOne(own, v128.load(line + i)), i16x8.splat(8)), 4);
    const odd = i16x8.shr_s(i16x8.add(threeToOne(own, v128.load(line + i, 4)), i16x8.splat(7)), 4);
    v128.store(target, zipLow(even, odd));
    v128.store(target, zipHigh(even, odd), 16);
  }
}

/** Turns Y and the halved Cb and Cr back into RGB. `scratch` holds three rows of a plane. */
export function mergeColours(
  luma: usize,
  blue: usize,
  red: usize,
  stride: i32,
  pixels: usize,
  width: i32,
  height: i32,
  scratch: usize,
): void {
  const redRow = scratch + 2 * stride;
  const line = scratch + 4 * stride;
  const none = i32x4.splat(0);
  for (let y = 0; y < height; y++, luma += 2 * stride, pixels += 3 * width) {
    doubleRow(blue, stride, width, height, y, line, scratch);
    doubleRow(red, stride, width, height, y, line, redRow);
    let x = 0;
    do {
      const levels = lumaLevels(luma + 2 * x);
      const cb = v128.load16x4_s(scratch + 2 * x);
      const cr = v128.load16x4_s(redRow + 2 * x);
      storeRgb(
        pixels + 3 * x,
        i32x4.add(levels, descaled(times(cr, 91881), none, 32768)),
        i32x4.add(levels, descaled(times(cb, -22554), times(cr, -46802), 32768)),
        i32x4.add(levels, descaled(times(cb, 116130), none, 32768)),
      );
      x += 4;
    } while (x < width);
  }
}
