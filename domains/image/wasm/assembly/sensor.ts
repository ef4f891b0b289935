// A camera's sensor, which counts light and not levels.
import { clamped, multiplyAdd, rounded } from './lanes';

/**
 * Takes one channel again: each of `count` levels that lie `step` apart. `light` holds the linear light of each pixel,
 * which gets normal noise with a variance of `constant + linear * light` and is multiplied by `gain`. `tones` holds the
 * level for each of `toneCount` even steps of the light's square root. `light` is overwritten.
 */
export function sense(
  levels: usize,
  step: i32,
  count: i32,
  light: usize,
  normals: usize,
  constant: f32,
  linear: f32,
  gain: f32,
  tones: usize,
  toneCount: i32,
): void {
  let i = 0;
  do {
    const own = v128.load(light + i);
    const deviation = f32x4.sqrt(multiplyAdd(own, f32x4.splat(linear), f32x4.splat(constant)));
    const sensed = f32x4.mul(multiplyAdd(v128.load(normals + i), deviation, own), f32x4.splat(gain));
    const root = f32x4.sqrt(clamped(sensed, f32x4.splat(0), f32x4.splat(1)));
    v128.store(light + i, rounded(f32x4.mul(root, f32x4.splat(f32(toneCount - 1)))));
    i += 16;
  } while (i < 4 * count);
  for (i = 0; i < count; i++) store<u8>(levels + i * step, load<u8>(tones + load<i32>(light + 4 * i)));
}
