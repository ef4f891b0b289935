import { sum } from '../../../../../core/util/arrays.js';
import type { ImageShape } from '../../../image.js';
import { type Address, wasm } from '../../../wasm/loops.js';
import { place, reserve } from '../../../wasm/workspace.js';
import { direction, hypot, square } from './maths.js';
import { createPadding } from './pad.js';

/** Weights on a square of side `2 * reach + 1`, row by row. They need not sum to 1. */
export interface Kernel {
  reach: number;
  weights: Float64Array;
}

const WEIGHT_TOTAL = 1 << 22;

/** Pairs of a byte offset among the widened rows and a whole weight. */
function listTaps(weights: Int32Array, side: number, stride: number, channels: number, differences: boolean): number[] {
  const taps: number[] = [];
  // There is one spare row on top, for the running sum before the kernel's first row.
  for (let y = -1; y < side; y++) {
    for (let x = 0; x < side; x++) {
      const here = y < 0 ? 0 : weights[y * side + x];
      const weight = differences && y + 1 < side ? here - weights[(y + 1) * side + x] : here;
      if (weight !== 0) taps.push(4 * ((y + 1) * stride + x * channels), weight);
    }
  }
  return taps;
}

/**
 * Convolves in place, with a mirrored border. Where it takes fewer taps, the kernel's differences are applied to
 * running sums of the columns, so a flat kernel costs its outline and not its area.
 */
export function createConvolution({ reach, weights }: Kernel, shape: ImageShape): (pixels: Address) => void {
  const { width, height, channels } = shape;
  // A row is at least one vector long, so that no running sum needs another of the same vector.
  const padding = createPadding(shape, [reach, Math.max(reach, 4 - width)], [reach, reach]);
  const stride = padding.width * channels;
  const factor = WEIGHT_TOTAL / sum(weights);
  const whole = new Int32Array(weights.length);
  for (let i = 0; i < whole.length; i++) whole[i] = Math.round(weights[i] * factor);
  const scale = 1 / sum(whole);
  const [direct, outline] = [false, true].map((differences) =>
    listTaps(whole, 2 * reach + 1, stride, channels, differences),
  );
  const chosen = outline.length < direct.length ? outline : direct;
  const taps = place(new Int32Array(chosen));
  return (pixels) => {
    const widened = reserve(4 * stride * (padding.height + 1));
    wasm().widenForTaps(padding.apply(pixels), widened, stride, padding.height, chosen === outline);
    wasm().convolve(widened, stride, pixels, width * channels, height, taps, chosen.length / 2, scale);
  };
}

function emptyKernel(reach: number): Kernel {
  return { reach, weights: new Float64Array(square(2 * reach + 1)) };
}

/** Shares a weight among the four cells around a point, so that a kernel changes smoothly with the point. */
function addPoint({ reach, weights }: Kernel, x: number, y: number, weight: number): void {
  const side = 2 * reach + 1;
  const [left, top] = [Math.floor(x), Math.floor(y)];
  const [right, below] = [x - left, y - top];
  const at = (top + reach) * side + left + reach;
  weights[at] += weight * (1 - right) * (1 - below);
  weights[at + 1] += weight * right * (1 - below);
  weights[at + side] += weight * (1 - right) * below;
  weights[at + side + 1] += weight * right * below;
}

/** A disc with a rim one pixel wide. */
export function discKernel(radius: number): Kernel {
  const kernel = emptyKernel(Math.ceil(radius));
  const { reach, weights } = kernel;
  // A disc inside one pixel would do nothing; this widening lets the blur start from a radius of 0.
  const rim = hypot(radius + 0.25, Math.sqrt(15 / 16));
  for (let y = -reach, at = 0; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) weights[at++] = Math.max(0, Math.min(1, rim - hypot(x, y)));
  }
  return kernel;
}

/** A straight line through the centre. */
export function lineKernel(length: number, degrees: number): Kernel {
  const [x, y] = direction(degrees);
  const kernel = emptyKernel(Math.floor(length / 2) + 1);
  const points = 16 + 4 * Math.ceil(length);
  for (let i = 0; i < points; i++) {
    const along = ((i + 0.5) / points - 0.5) * length;
    addPoint(kernel, along * x, along * y, 1);
  }
  return kernel;
}

/** The image mixed with a displaced copy of itself. */
export function echoKernel(distance: number, degrees: number, share: number): Kernel {
  const [x, y] = direction(degrees).map((step) => step * distance);
  const kernel = emptyKernel(Math.floor(Math.max(Math.abs(x), Math.abs(y))) + 1);
  addPoint(kernel, 0, 0, 1 - share);
  addPoint(kernel, -x, -y, share);
  return kernel;
}
