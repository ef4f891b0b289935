import { type ImageShape, valueCount } from '../../image.js';
import { type Address, wasm } from '../../wasm.js';
import { place, reserve } from '../../workspace.js';
import { cubic, direction } from './maths.js';
import { createPadding, type Margins } from './pad.js';

/** Scaling about the centre, then a clockwise rotation, then a shift (as shares of the width and the height). */
export interface Motion {
  scaleX: number;
  scaleY: number;
  degrees: number;
  shiftX: number;
  shiftY: number;
}

export const STILL: Readonly<Motion> = { scaleX: 1, scaleY: 1, degrees: 0, shiftX: 0, shiftY: 0 };

/** The four whole weights of each of the places between two pixels that `resampleBicubic` tells apart. */
const PHASES = 64;
const WEIGHT_TOTAL = 1024;
const WEIGHTS = new Int32Array(4 * PHASES);
for (let phase = 0; phase < PHASES; phase++) {
  const [a, , c, d] = [-1, 0, 1, 2].map((tap) => Math.round(cubic(tap - phase / PHASES) * WEIGHT_TOTAL));
  WEIGHTS.set([a, WEIGHT_TOTAL - a - c - d, c, d], 4 * phase);
}
const SHORT_WEIGHTS = new Int16Array(WEIGHTS);

/** Along one axis of the source, where the first pixel reads, and how that place moves with the column and the row. */
interface Reading {
  first: number;
  perColumn: number;
  perRow: number;
}

/** Enough for the taps of the outermost corners. */
function marginsFor({ first, perColumn, perRow }: Reading, size: number, { width, height }: ImageShape): Margins {
  const [across, down] = [perColumn * (width - 1), perRow * (height - 1)];
  const corners = [first, first + across, first + down, first + across + down];
  return [Math.ceil(Math.max(0, 2 - Math.min(...corners))), Math.ceil(Math.max(0, Math.max(...corners) + 4 - size))];
}

/** One bicubic resampling, in place. What comes into view from outside the frame is its mirror image. */
export function createMove(motion: Motion, shape: ImageShape): (pixels: Address) => void {
  const { scaleX, scaleY, degrees, shiftX, shiftY } = motion;
  const { width, height, channels } = shape;
  const [cos, sin] = direction(degrees);
  const reading = (size: number, perColumn: number, perRow: number): Reading => ({
    first:
      (size - 1) / 2 - perColumn * ((width - 1) / 2 + shiftX * width) - perRow * ((height - 1) / 2 + shiftY * height),
    perColumn,
    perRow,
  });
  const [x, y] = [reading(width, cos / scaleX, sin / scaleX), reading(height, -sin / scaleY, cos / scaleY)];
  const [across, down] = [marginsFor(x, width, shape), marginsFor(y, height, shape)];
  const padding = createPadding(shape, across, down);
  const affine = [x.first + across[0] - 1, y.first + down[0] - 1, x.perColumn, y.perColumn, x.perRow, y.perRow];
  const [shortWeights, weights] = [place(SHORT_WEIGHTS), place(WEIGHTS)];
  return (pixels) => {
    const pairs = reserve(2 * valueCount(padding));
    wasm().pairUp(padding.apply(pixels), pairs, valueCount(padding), channels);
    wasm().resampleBicubic(pairs, padding.width, pixels, width, height, channels, shortWeights, weights, ...affine);
  };
}
