import { clamp } from '../../../../../core/util/arrays.js';
import { wasm } from '../../../wasm/loops.js';

// Operators use these, and never their namesakes in `Math` or the power operator, whose last bits depend on the engine.
export const sin = (radians: number): number => wasm().sin(radians);
export const cos = (radians: number): number => wasm().cos(radians);
export const exp = (value: number): number => wasm().exp(value);
export const log = (value: number): number => wasm().log(value);
export const power = (base: number, exponent: number): number => exp(exponent * log(base));
export const square = (value: number): number => value * value;
export const hypot = (x: number, y: number): number => Math.sqrt(x * x + y * y);

export const toRadians = (degrees: number): number => (degrees * Math.PI) / 180;

/** A step of length 1 at an angle, clockwise from the horizontal. */
export const direction = (degrees: number): [x: number, y: number] => [
  cos(toRadians(degrees)),
  sin(toRadians(degrees)),
];

/** Folds an index into `0..size-1`, as if the image went on in mirror images. */
export function mirrored(index: number, size: number): number {
  if (index >= 0 && index < size) return index;
  const folded = (index < 0 ? -1 - index : index) % (2 * size);
  return folded < size ? folded : 2 * size - 1 - folded;
}

/** The Catmull-Rom kernel, which image libraries call bicubic. */
export function cubic(distance: number): number {
  const x = Math.abs(distance);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}

/** Rises from 0 to 1 between 0 and 1, with level ends. */
export function smoothStep(value: number): number {
  const t = clamp(value, 0, 1);
  return t * t * (3 - 2 * t);
}

/** How much of the pixel at `index` lies between `from` and `to`. */
export function coverage(index: number, from: number, to: number): number {
  return Math.max(0, Math.min(to, index + 1) - Math.max(from, index));
}

export type Rgb = readonly [number, number, number];

export const LUMA: Rgb = [0.299, 0.587, 0.114];

export const luma = ([red, green, blue]: Rgb): number => LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue;
