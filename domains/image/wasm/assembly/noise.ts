// Random values. Each loop makes all of its own from one 32-bit key, with SplitMix64 (Steele, Lea and Flood, 2014).
import { addScaled } from './fields';
import { loadLevels, multiplyAdd, storeLevels } from './lanes';

const GAMMA: u64 = (u64(0x9e3779b9) << 32) | 0x7f4a7c15;
const FIRST_FACTOR: u64 = (u64(0xbf58476d) << 32) | 0x1ce4e5b9;
const SECOND_FACTOR: u64 = (u64(0x94d049bb) << 32) | 0x133111eb;

function mixed(state: u64): u64 {
  const first = (state ^ (state >> 30)) * FIRST_FACTOR;
  const second = (first ^ (first >> 27)) * SECOND_FACTOR;
  return second ^ (second >> 31);
}

/** Normal values with mean 0 and variance 1 exactly: a look-up is many times cheaper than a fresh draw. */
const NORMAL_COUNT = 4096;
const NORMALS = memory.data(4 * NORMAL_COUNT, 16);

function drawNormals(): void {
  const range = f64(u32.MAX_VALUE) + 1;
  let squares: f64 = 0;
  for (let i = 0; i < NORMAL_COUNT; i += 2) {
    const bits = mixed(u64(i + 1) * GAMMA);
    const radius = sqrt(-2 * NativeMath.log(1 - f64(bits >> 32) / range));
    const value = radius * NativeMath.cos((2 * NativeMath.PI * f64(u32(bits))) / range);
    store<f32>(NORMALS + 4 * i, f32(value));
    squares += 2 * value * value;
  }
  for (let i = 0; i < NORMAL_COUNT; i += 2) {
    const value = load<f32>(NORMALS + 4 * i) / f32(sqrt(squares / NORMAL_COUNT));
    store<f32>(NORMALS + 4 * i, value);
    store<f32>(NORMALS + 4 * i, -value, 4);
  }
}

drawNormals();

function normalAt(bits: u64): usize {
  return usize(bits) & (4 * NORMAL_COUNT - 4);
}

function fourNormals(state: u64): v128 {
  const bits = mixed(state);
  let values = v128.load32_zero(normalAt(bits), NORMALS);
  values = v128.load32_lane(normalAt(bits >> 16), values, 1, NORMALS);
  values = v128.load32_lane(normalAt(bits >> 32), values, 2, NORMALS);
  return v128.load32_lane(normalAt(bits >> 48), values, 3, NORMALS);
}

export function fillNormal(floats: usize, count: i32, key: u32): void {
  let state = mixed(key);
  for (let at = floats; at < floats + 4 * count; at += 16, state += GAMMA) v128.store(at, fourNormals(state));
}

/** Adds normal floats, scaled to a variance of `constant + linear * level + quadratic * level²`. */
export function addNoise(pixels: usize, normals: usize, length: i32, constant: f32, linear: f32, quadratic: f32): void {
  let i = 0;
  do {
    const levels = loadLevels(pixels + i);
    const slope = multiplyAdd(levels, f32x4.splat(quadratic), f32x4.splat(linear));
    const deviation = f32x4.sqrt(multiplyAdd(levels, slope, f32x4.splat(constant)));
    storeLevels(pixels + i, multiplyAdd(v128.load(normals + 4 * i), deviation, levels));
    i += 4;
  } while (i < length);
}

/** Sets values at random places to 0 or 255. With a fractional number of hits, the last one is faint. */
export function addImpulses(pixels: usize, length: i32, hits: f64, key: u32): void {
  let state = mixed(key);
  for (let left = hits; left > 0; left--, state += GAMMA) {
    const bits = mixed(state);
    const at = pixels + usize(((bits >> 32) * u64(length)) >> 32);
    const extreme = i32(bits & 1) * 255;
    if (left >= 1) store<u8>(at, extreme);
    else store<u8>(at, i32(nearest(extreme + (i32(load<u8>(at)) - extreme) * (1 - left))));
  }
}

function smoothStep(share: f32): f32 {
  return share * share * (3 - 2 * share);
}

/** One row of the lattice, spread over the image's width. `blends` holds each column's cell and its place in the cell. */
function spreadRow(line: usize, width: i32, lattice: usize, blends: usize): void {
  for (let x = 0; x < width; x++) {
    const cell = lattice + load<i32>(blends + 8 * x);
    const from = load<f32>(cell);
    store<f32>(line + 4 * x, from + (load<f32>(cell, 4) - from) * load<f32>(blends + 8 * x, 4));
  }
}

/**
 * Adds `weight` times value noise: normal values on a grid with cells of `cellSize` pixels (at least 1), blended smoothly.
 * They follow from their row and column, so a draw stretches as the cells grow. `scratch` holds `5 * width + 1` floats.
 */
export function addSmoothNoise(
  field: usize,
  width: i32,
  height: i32,
  cellSize: f32,
  weight: f32,
  key: u32,
  scratch: usize,
): void {
  const blends = scratch + 8 * width;
  const lattice = blends + 8 * width;
  for (let x = 0; x < width; x++) {
    const position = f32(x) / cellSize;
    store<i32>(blends + 8 * x, 4 * i32(position));
    store<f32>(blends + 8 * x, smoothStep(position - floor(position)), 4);
  }
  const points = i32(f32(width - 1) / cellSize) + 2;
  for (let y = 0, spread = 0; y < height; y++, field += 4 * width) {
    const position = f32(y) / cellSize;
    const row = i32(position);
    for (; spread <= row + 1; spread++) {
      fillNormal(lattice, points, key + spread);
      spreadRow(scratch + 4 * width * (spread & 1), width, lattice, blends);
    }
    const lower = smoothStep(position - floor(position)) * weight;
    addScaled(field, scratch + 4 * width * (row & 1), width, weight - lower);
    addScaled(field, scratch + 4 * width * (~row & 1), width, lower);
  }
}
