// Loops that tell the channels apart, four pixels at a time. `count` is the number of pixels.
import {
  blues,
  clamped,
  greens,
  loadIntegers,
  loadLevels,
  multiplyAdd,
  reds,
  rounded,
  storeLevels,
  storeRgb,
} from './lanes';

/** `weights` holds three floats. */
function weighed(weights: usize, red: v128, green: v128, blue: v128): v128 {
  const first = f32x4.mul(v128.load32_splat(weights), red);
  const second = multiplyAdd(v128.load32_splat(weights + 4), green, first);
  return multiplyAdd(v128.load32_splat(weights + 8), blue, second);
}

/** Multiplies each pixel by a matrix of 3×3 floats. */
export function mixColours(pixels: usize, count: i32, matrix: usize): void {
  for (let at = pixels; at < pixels + 3 * count; at += 12) {
    const bytes = v128.load(at);
    const red = f32x4.convert_i32x4_s(reds(bytes));
    const green = f32x4.convert_i32x4_s(greens(bytes));
    const blue = f32x4.convert_i32x4_s(blues(bytes));
    storeRgb(
      at,
      rounded(weighed(matrix, red, green, blue)),
      rounded(weighed(matrix + 12, red, green, blue)),
      rounded(weighed(matrix + 24, red, green, blue)),
    );
  }
}

/** One channel of four RGB pixels that are floats. */
function everyThird(at: usize): v128 {
  const two = v128.load32_lane(at + 12, v128.load(at), 1);
  return v128.load32_lane(at + 36, v128.load32_lane(at + 24, two, 2), 3);
}

function gap(levels: v128, floats: v128): v128 {
  return f32x4.sub(f32x4.convert_i32x4_s(levels), floats);
}

/** Gives the pixels the colours of the floats `other` at their own brightness, which the weights `luma` define. */
export function takeColours(pixels: usize, other: usize, count: i32, luma: usize): void {
  for (let at = pixels; at < pixels + 3 * count; at += 12, other += 48) {
    const own = v128.load(at);
    const red = everyThird(other);
    const green = everyThird(other + 4);
    const blue = everyThird(other + 8);
    const detail = weighed(luma, gap(reds(own), red), gap(greens(own), green), gap(blues(own), blue));
    storeRgb(at, rounded(f32x4.add(red, detail)), rounded(f32x4.add(green, detail)), rounded(f32x4.add(blue, detail)));
  }
}

export function copyChannel(source: usize, target: usize, count: i32, channel: i32): void {
  for (let i = channel; i < 3 * count; i += 3) store<u8>(target + i, load<u8>(source + i));
}

function raised(levels: v128, values: v128, scale: f32): v128 {
  return i32x4.add(levels, rounded(f32x4.mul(values, f32x4.splat(scale))));
}

/** Adds a field, cut off at ±`limit` and scaled for each channel. A grey image takes the first scale. */
export function addField(
  pixels: usize,
  field: usize,
  count: i32,
  channels: i32,
  limit: f32,
  red: f32,
  green: f32,
  blue: f32,
): void {
  let i = 0;
  let at = pixels;
  do {
    const values = clamped(v128.load(field + 4 * i), f32x4.splat(-limit), f32x4.splat(limit));
    if (channels === 1) storeLevels(at, multiplyAdd(values, f32x4.splat(red), loadLevels(at)));
    else {
      const bytes = v128.load(at);
      storeRgb(
        at,
        raised(reds(bytes), values, red),
        raised(greens(bytes), values, green),
        raised(blues(bytes), values, blue),
      );
    }
    i += 4;
    at += 4 * channels;
  } while (i < count);
}

function blended(levels: v128, colour: f32, share: v128): v128 {
  return multiplyAdd(f32x4.sub(f32x4.splat(colour), levels), share, levels);
}

/** Blends a colour in, by the mask times `opacity`, kept within 0..1. A grey image takes the first of its levels. */
export function paint(
  pixels: usize,
  mask: usize,
  count: i32,
  channels: i32,
  opacity: f32,
  red: f32,
  green: f32,
  blue: f32,
): void {
  let i = 0;
  let at = pixels;
  do {
    const share = clamped(f32x4.mul(v128.load(mask + 4 * i), f32x4.splat(opacity)), f32x4.splat(0), f32x4.splat(1));
    if (channels === 1) storeLevels(at, blended(loadLevels(at), red, share));
    else {
      const bytes = v128.load(at);
      storeRgb(
        at,
        rounded(blended(f32x4.convert_i32x4_s(reds(bytes)), red, share)),
        rounded(blended(f32x4.convert_i32x4_s(greens(bytes)), green, share)),
        rounded(blended(f32x4.convert_i32x4_s(blues(bytes)), blue, share)),
      );
    }
    i += 4;
    at += 4 * channels;
  } while (i < count);
}

/** Blends in the floats `other`, an image of the same shape, by the mask times `opacity`, kept within 0..1. */
export function blend(pixels: usize, other: usize, mask: usize, count: i32, channels: i32, opacity: f32): void {
  let i = 0;
  do {
    const share = clamped(f32x4.mul(v128.load(mask + 4 * i), f32x4.splat(opacity)), f32x4.splat(0), f32x4.splat(1));
    if (channels === 1) storeLevels(pixels, towards(loadIntegers(pixels), v128.load(other), share));
    else {
      const bytes = v128.load(pixels);
      storeRgb(
        pixels,
        rounded(towards(reds(bytes), everyThird(other), share)),
        rounded(towards(greens(bytes), everyThird(other + 4), share)),
        rounded(towards(blues(bytes), everyThird(other + 8), share)),
      );
    }
    i += 4;
    pixels += 4 * channels;
    other += 16 * channels;
  } while (i < count);
}

function towards(levels: v128, floats: v128, share: v128): v128 {
  return f32x4.sub(f32x4.convert_i32x4_s(levels), f32x4.mul(gap(levels, floats), share));
}
