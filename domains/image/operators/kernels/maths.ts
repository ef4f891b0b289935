export const clamp = (value: number, low: number, high: number): number => Math.min(high, Math.max(low, value));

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
