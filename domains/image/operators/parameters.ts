import type { ParameterSpec } from '../../../core/operator.js';
import type { ImageShape } from '../image.js';

export const LEVELS = 'levels of 255';
export const OF_SIDE = '% of the shorter side';

/** A strength that does nothing at 0. */
export function strength(name: string, unit: string, max: number, min = 0): ParameterSpec {
  return { name, unit, min, max, weakest: 0 };
}

/** A strength that works in both directions. */
export const signedStrength = (name: string, unit: string, limit: number): ParameterSpec =>
  strength(name, unit, limit, -limit);

/** Degrees clockwise from the horizontal. */
export const angle = (max: number, min = 0): ParameterSpec => ({ name: 'angle', unit: 'degrees', min, max });

export const POSITION: ParameterSpec[] = [
  { name: 'x', unit: '% from the left', min: 0, max: 100 },
  { name: 'y', unit: '% from the top', min: 0, max: 100 },
];

export const toPixels = (percentOfSide: number, { width, height }: ImageShape): number =>
  (percentOfSide / 100) * Math.min(width, height);
