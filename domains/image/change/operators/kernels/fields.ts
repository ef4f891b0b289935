// A field is one float a pixel, in the workspace.
import type { Random } from '../../../../../core/util/random.js';
import { type ImageShape, pixelCount } from '../../../image.js';
import { type Address, wasm } from '../../../wasm/loops.js';
import { floatsAt, reserveFloats, withWorkspace } from '../../../wasm/workspace.js';

export function evenField(shape: ImageShape, value: number): Address {
  const field = reserveFloats(pixelCount(shape));
  wasm().fill(field, pixelCount(shape), value);
  return field;
}

/** A field from each pixel's position relative to the centre, in units of the shorter side. */
export function fieldOf({ width, height }: ImageShape, value: (x: number, y: number) => number): Address {
  const field = reserveFloats(width * height);
  const values = floatsAt(field, width * height);
  const side = Math.min(width, height);
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++) values[at++] = value((x + 0.5 - width / 2) / side, (y + 0.5 - height / 2) / side);
  }
  return field;
}

export function floatsOf(count: number, value: (index: number) => number): Address {
  const address = reserveFloats(count);
  const values = floatsAt(address, count);
  for (let i = 0; i < count; i++) values[i] = value(i);
  return address;
}

/** Adds `across(x) * down(y)` to a field. */
export function addOuterProduct(
  field: Address,
  { width, height }: ImageShape,
  across: (x: number) => number,
  down: (y: number) => number,
): void {
  withWorkspace(() => wasm().addOuterProduct(field, floatsOf(width, across), width, floatsOf(height, down), height));
}

/** Independent standard normal draws. */
export function normals(count: number, random: Random): Address {
  const values = reserveFloats(count);
  wasm().fillNormal(values, count, random.uint32());
  return values;
}

/** Adds `weight` times a smooth random field of about unit variance, with cells of `cellSize` pixels. */
export function addSmoothNoise(
  field: Address,
  shape: ImageShape,
  cellSize: number,
  weight: number,
  random: Random,
): void {
  const { width, height } = shape;
  const scratch = reserveFloats(5 * width + 1);
  wasm().addSmoothNoise(field, width, height, Math.max(1, cellSize), weight, random.uint32(), scratch);
}

interface Clouds {
  cellSize: number;
  octaves: number;
  mean: number;
  /** About the standard deviation. */
  spread: number;
}

export function cloudField(shape: ImageShape, { cellSize, octaves, mean, spread }: Clouds, random: Random): Address {
  const field = evenField(shape, mean);
  for (let octave = 0, cell = cellSize; octave < octaves; octave++, cell /= 2.3) {
    addSmoothNoise(field, shape, cell, spread / (1 << octave), random);
  }
  return field;
}
