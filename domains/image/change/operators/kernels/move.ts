import type { Geometry, Point } from '../../../../../core/samples/geometry.js';
import { type Border, type ImageShape, pixelCount, valueCount } from '../../../image.js';
import { type Address, wasm } from '../../../wasm/loops.js';
import { place, reserve } from '../../../wasm/workspace.js';
import { cubic, direction, hypot, square } from './maths.js';

/** What happens to the picture, in this order. All of it is about the centre. */
export interface Motion {
  mirrorX: boolean;
  mirrorY: boolean;
  scaleX: number;
  scaleY: number;
  /** Of both axes. */
  scale: number;
  /** Clockwise. */
  degrees: number;
  /** As shares of the width and the height. */
  shiftX: number;
  shiftY: number;
  /** The degrees from the right and from above at which the picture is seen, as a flat print. */
  yaw: number;
  pitch: number;
  /** The radial coefficient of the lens, with the radius in half diagonals. */
  barrel: number;
}

export const STILL: Readonly<Motion> = {
  mirrorX: false,
  mirrorY: false,
  scaleX: 1,
  scaleY: 1,
  scale: 1,
  degrees: 0,
  shiftX: 0,
  shiftY: 0,
  yaw: 0,
  pitch: 0,
  barrel: 0,
};

/** The four whole weights of each of the places between two pixels that `resampleBicubic` tells apart. */
const PHASES = 64;
const WEIGHT_TOTAL = 1024;
const WEIGHTS = new Int32Array(4 * PHASES);
for (let phase = 0; phase < PHASES; phase++) {
  const [a, , c, d] = [-1, 0, 1, 2].map((tap) => Math.round(cubic(tap - phase / PHASES) * WEIGHT_TOTAL));
  WEIGHTS.set([a, WEIGHT_TOTAL - a - c - d, c, d], 4 * phase);
}
const SHORT_WEIGHTS = new Int16Array(WEIGHTS);

/** As `resampleBicubic` takes them: a level to fill with, or the negative code of a way to continue the picture. */
const BORDER_CODES: Record<Border, number> = { mirror: -1, edge: -2, wrap: -3, black: 0, grey: 128, white: 255 };

/** A coordinate as a linear function of a pixel's column and row. */
type Linear = [first: number, perColumn: number, perRow: number];

/** The column and the row that each pixel reads, after all but the perspective and the lens. */
function affineReading(motion: Motion, { width, height }: ImageShape): [x: Linear, y: Linear] {
  const { shiftX, shiftY } = motion;
  const scaleX = motion.scaleX * motion.scale * (motion.mirrorX ? -1 : 1);
  const scaleY = motion.scaleY * motion.scale * (motion.mirrorY ? -1 : 1);
  const [cos, sin] = direction(motion.degrees);
  const reading = (size: number, perColumn: number, perRow: number): Linear => [
    (size - 1) / 2 - perColumn * ((width - 1) / 2 + shiftX * width) - perRow * ((height - 1) / 2 + shiftY * height),
    perColumn,
    perRow,
  ];
  return [reading(width, cos / scaleX, sin / scaleX), reading(height, -sin / scaleY, cos / scaleY)];
}

/**
 * The homography, row by row, from a place relative to the centre to the column and the row that it reads. The camera
 * has a normal lens, whose focal length is the diagonal.
 */
function homography(motion: Motion, shape: ImageShape): number[] {
  const { width, height } = shape;
  const [[cosYaw, sinYaw], [cosPitch, sinPitch]] = [direction(motion.yaw), direction(motion.pitch)];
  const focalLength = hypot(width, height);
  // Where the ray through (x, y) meets the print, as weights of x, y and 1, to be divided by `depth`.
  const across = [cosPitch, 0, 0];
  const down = [-sinYaw * sinPitch, cosYaw, 0];
  const depth = [sinYaw / focalLength, (-cosYaw * sinPitch) / focalLength, cosYaw * cosPitch];
  const rows = affineReading(motion, shape).map(([first, perColumn, perRow]) => {
    const centre = first + (perColumn * (width - 1) + perRow * (height - 1)) / 2;
    return depth.map((weight, i) => centre * weight + perColumn * across[i] + perRow * down[i]);
  });
  return [...rows.flat(), ...depth];
}

function planPositions(motion: Motion, shape: ImageShape): Address {
  const { width, height } = shape;
  const positions = reserve(8 * pixelCount(shape));
  if (motion.yaw === 0 && motion.pitch === 0 && motion.barrel === 0) {
    wasm().planAffine(positions, width, height, ...affineReading(motion, shape).flat());
  } else
    wasm().planProjective(positions, width, height, motion.barrel, place(new Float32Array(homography(motion, shape))));
  return positions;
}

const BISECTIONS = 40;

/** The way of single points under `createMove`. */
export class MotionGeometry implements Geometry {
  /** The lens of `planProjective`: a pixel at the radius r reads from (fill + bend · r²) times its place. */
  private readonly fill: number;
  private readonly bend: number;
  private matrix?: number[];

  constructor(
    private readonly motion: Motion,
    private readonly shape: ImageShape,
  ) {
    this.fill = 1 / Math.max(1, 1 + motion.barrel);
    this.bend = (4 * motion.barrel * this.fill) / (square(shape.width) + square(shape.height));
  }

  private get homography(): number[] {
    this.matrix ??= homography(this.motion, this.shape);
    return this.matrix;
  }

  backward([right, down]: Point): Point {
    const { width, height } = this.shape;
    const [x, y] = [(right - 0.5) * width, (down - 0.5) * height];
    const factor = this.fill + this.bend * (x * x + y * y);
    const h = this.homography;
    const [column, row, depth] = [0, 3, 6].map((i) => factor * (h[i] * x + h[i + 1] * y) + h[i + 2]);
    return [(column / depth + 0.5) / width, (row / depth + 0.5) / height];
  }

  forward([right, down]: Point): Point {
    const { fill, bend } = this;
    const { width, height } = this.shape;
    const h = this.homography;
    // Reading this column and this row are two linear equations, a x + b y + c = 0, in the place behind the lens.
    const [[a, b, c], [d, e, f]] = [right * width - 0.5, down * height - 0.5].map((read, axis) =>
      [0, 1, 2].map((i) => h[3 * axis + i] - read * h[6 + i]),
    );
    const [x, y] = [b * f - c * e, c * d - a * f].map((each) => each / (a * e - b * d));
    if (bend === 0) return [0.5 + x / width, 0.5 + y / height];
    const radius = hypot(x, y);
    // A pincushion folds over outside the frame, and a point beyond the fold ends on it.
    let [low, high] = [0, bend < 0 ? Math.sqrt(fill / (-3 * bend)) : radius / fill];
    for (let i = 0; i < BISECTIONS; i++) {
      const middle = (low + high) / 2;
      if (middle * (fill + bend * middle * middle) < radius) low = middle;
      else high = middle;
    }
    const factor = low / radius || 0;
    return [0.5 + (factor * x) / width, 0.5 + (factor * y) / height];
  }
}

/** One bicubic resampling, in place. `border` says what comes into view from outside the frame. */
export function createMove(motion: Motion, shape: ImageShape, border: Border): (pixels: Address) => void {
  const { width, height, channels } = shape;
  const positions = planPositions(motion, shape);
  const [shortWeights, weights] = [place(SHORT_WEIGHTS), place(WEIGHTS)];
  return (pixels) => {
    const pairs = reserve(2 * valueCount(shape));
    wasm().pairUp(pixels, pairs, valueCount(shape), channels);
    wasm().resampleBicubic(
      pairs,
      pixels,
      width,
      height,
      channels,
      positions,
      shortWeights,
      weights,
      BORDER_CODES[border],
    );
  };
}
