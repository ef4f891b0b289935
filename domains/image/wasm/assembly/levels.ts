// Loops that treat all values of an image alike, whatever their channel.
import { loadLevels, multiplyAdd, rounded, storeLevels, toBytes } from './lanes';

export function toFloats(pixels: usize, floats: usize, length: i32): void {
  for (let i = 0; i < length; i += 4) v128.store(floats + 4 * i, loadLevels(pixels + i));
}

export function toLevels(floats: usize, pixels: usize, length: i32): void {
  for (let i = 0; i < length; i += 4) storeLevels(pixels + i, v128.load(floats + 4 * i));
}

export function scaleLevels(pixels: usize, length: i32, gain: f32, offset: f32): void {
  const gains = f32x4.splat(gain);
  const offsets = f32x4.splat(offset);
  let at = pixels;
  do {
    const a = rounded(multiplyAdd(loadLevels(at), gains, offsets));
    const b = rounded(multiplyAdd(loadLevels(at + 4), gains, offsets));
    const c = rounded(multiplyAdd(loadLevels(at + 8), gains, offsets));
    const d = rounded(multiplyAdd(loadLevels(at + 12), gains, offsets));
    v128.store(at, toBytes(a, b, c, d));
    at += 16;
  } while (at < pixels + length);
}

export function sumLevels(pixels: usize, length: i32): f64 {
  let sums = i64x2.splat(0);
  let i = 0;
  for (; i + 16 <= length; i += 16) {
    const fours = i32x4.extadd_pairwise_i16x8_s(i16x8.extadd_pairwise_i8x16_u(v128.load(pixels + i)));
    sums = i64x2.add(sums, i64x2.add(i64x2.extend_low_i32x4_u(fours), i64x2.extend_high_i32x4_u(fours)));
  }
  let sum = i64x2.extract_lane(sums, 0) + i64x2.extract_lane(sums, 1);
  for (; i < length; i++) sum += load<u8>(pixels + i);
  return f64(sum);
}

function entry(table: usize, level: u32): u32 {
  return load<u8>(table + (level & 255));
}

/** Maps each level through a table of 256 bytes. */
export function lookUp(pixels: usize, length: i32, table: usize): void {
  for (let at = pixels; at < pixels + length; at += 4) {
    const four = load<u32>(at);
    const low = entry(table, four) | (entry(table, four >> 8) << 8);
    store<u32>(at, low | (entry(table, four >> 16) << 16) | (entry(table, four >> 24) << 24));
  }
}

function floatEntry(table: usize, at: usize): f32 {
  return load<f32>(table + 4 * usize(load<u8>(at)));
}

/** Maps `count` levels that lie `step` apart through a table of 256 floats, to floats that lie `targetStep` apart. */
export function lookUpFloats(levels: usize, step: i32, target: usize, targetStep: i32, count: i32, table: usize): void {
  const gap = 4 * targetStep;
  for (; count >= 4; count -= 4, levels += 4 * step, target += 4 * gap) {
    store<f32>(target, floatEntry(table, levels));
    store<f32>(target + gap, floatEntry(table, levels + step));
    store<f32>(target + 2 * gap, floatEntry(table, levels + 2 * step));
    store<f32>(target + 3 * gap, floatEntry(table, levels + 3 * step));
  }
  for (; count > 0; count--, levels += step, target += gap) store<f32>(target, floatEntry(table, levels));
}

/** Replaces the pixels by their mean with `other`. Halves round up if `roundUp` is 1, and down if it is 0. */
export function average(pixels: usize, other: usize, length: i32, roundUp: i32): void {
  const lowered = i8x16.splat(i8(1 - roundUp));
  for (let i = 0; i < length; i += 16) {
    const a = v128.load(pixels + i);
    const b = v128.load(other + i);
    v128.store(pixels + i, i8x16.sub(i8x16.avgr_u(a, b), v128.and(v128.xor(a, b), lowered)));
  }
}

/** Rounds down to a multiple of `step` after adding a threshold. The thresholds repeat every `period`, a multiple of 4. */
export function dither(pixels: usize, length: i32, step: f32, thresholds: usize, period: i32): void {
  const steps = f32x4.splat(step);
  for (let i = 0, phase = 0; i < length; i += 4, phase = phase + 4 === period ? 0 : phase + 4) {
    const raised = f32x4.add(f32x4.div(loadLevels(pixels + i), steps), v128.load(thresholds + 4 * phase));
    storeLevels(pixels + i, f32x4.mul(f32x4.floor(raised), steps));
  }
}

/** Moves each level away from its blurred float by `gain` times their difference. */
export function pushAway(pixels: usize, blurred: usize, length: i32, gain: f32): void {
  const gains = f32x4.splat(gain);
  for (let i = 0; i < length; i += 4) {
    const levels = loadLevels(pixels + i);
    storeLevels(pixels + i, multiplyAdd(f32x4.sub(levels, v128.load(blurred + 4 * i)), gains, levels));
  }
}
