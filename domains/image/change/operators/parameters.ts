import type { ParameterSpec } from '../../../../core/recipes/operator.js';
import type { ImageShape } from '../../image.js';

export const LEVELS = 'levels of 255';
export const OF_SIDE = '% of the shorter side';
export const OPACITY = '% opacity';
export const PER_SQUARE = 'per square of the shorter side';

type Ends = [low: number, high: number];

/** A strength that does nothing at 0. Conditions may widen its range as far as `limits`. */
export function strength(name: string, unit: string, [min, max]: Ends, limits: Ends): ParameterSpec {
  return { name, unit, min, max, weakest: 0, limits };
}

/** Degrees clockwise from the horizontal. Negative ones let a range lie on both sides of it. */
export function angle(max: number, min = 0): ParameterSpec {
  return { name: 'angle', unit: 'degrees', min, max, limits: [-360, 360] };
}

export const POSITION: ParameterSpec[] = [
  { name: 'x', unit: '% from the left', min: 0, max: 100 },
  { name: 'y', unit: '% from the top', min: 0, max: 100 },
];

export const toPixels = (percentOfSide: number, { width, height }: ImageShape): number =>
  (percentOfSide / 100) * Math.min(width, height);
