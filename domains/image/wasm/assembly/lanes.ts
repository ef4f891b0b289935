// Small steps that the loops share. The compiler inlines them. Shuffles keep to patterns that are one instruction on x64.

/** Adding 1.5 × 2²³ leaves the nearest integer in a float's low bits, which is quicker than the conversion. */
const ROUNDER: f32 = 12582912;

/** Floats below 2²² to the nearest integers, with halves going to the even one. */
export function rounded(values: v128): v128 {
  return i32x4.sub(f32x4.add(values, f32x4.splat(ROUNDER)), f32x4.splat(ROUNDER));
}

export function clamped(values: v128, low: v128, high: v128): v128 {
  return f32x4.pmin(f32x4.pmax(values, low), high);
}

export function multiplyAdd(a: v128, b: v128, addend: v128): v128 {
  return f32x4.add(f32x4.mul(a, b), addend);
}

/** Four vectors of integers as 16 levels, cut off at 0 and 255. */
export function toBytes(a: v128, b: v128, c: v128, d: v128): v128 {
  return i8x16.narrow_i16x8_u(i16x8.narrow_i32x4_s(a, b), i16x8.narrow_i32x4_s(c, d));
}

export function loadIntegers(at: usize): v128 {
  return i32x4.extend_low_i16x8_u(v128.load8x8_u(at));
}

export function storeIntegers(at: usize, values: v128): void {
  const shorts = i16x8.narrow_i32x4_s(values, values);
  v128.store32_lane(at, i8x16.narrow_i16x8_u(shorts, shorts), 0);
}

/** Four levels as floats. */
export function loadLevels(at: usize): v128 {
  return f32x4.convert_i32x4_s(loadIntegers(at));
}

export function storeLevels(at: usize, values: v128): void {
  storeIntegers(at, rounded(values));
}

/** One channel of four RGB pixels, as integers. */
export function reds(bytes: v128): v128 {
  return i8x16.swizzle(bytes, i8x16(0, -1, -1, -1, 3, -1, -1, -1, 6, -1, -1, -1, 9, -1, -1, -1));
}

export function greens(bytes: v128): v128 {
  return i8x16.swizzle(bytes, i8x16(1, -1, -1, -1, 4, -1, -1, -1, 7, -1, -1, -1, 10, -1, -1, -1));
}

export function blues(bytes: v128): v128 {
  return i8x16.swizzle(bytes, i8x16(2, -1, -1, -1, 5, -1, -1, -1, 8, -1, -1, -1, 11, -1, -1, -1));
}

/** Writes four RGB pixels from integers, and nothing after them. */
export function storeRgb(at: usize, red: v128, green: v128, blue: v128): void {
  const order = i8x16(0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11, -1, -1, -1, -1);
  const bytes = i8x16.swizzle(toBytes(red, green, blue, blue), order);
  v128.store64_lane(at, bytes, 0);
  v128.store32_lane(at + 8, bytes, 2);
}

/** The first four 16-bit lanes of each, in turns. */
export function zipLow(a: v128, b: v128): v128 {
  return i16x8.shuffle(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
}

export function zipHigh(a: v128, b: v128): v128 {
  return i16x8.shuffle(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
}
