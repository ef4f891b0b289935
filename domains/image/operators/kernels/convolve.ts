import type { ImageShape } from '../../image.js';
import { mirrored } from './maths.js';

/** Weights on a square of side `2 * reach + 1`, row by row. They need not sum to 1. */
export interface Kernel {
  reach: number;
  weights: Float64Array;
}

const WEIGHT_TOTAL = 2 ** 22;
/** Taps are taken four at a time, which saves most of the passes over the sums. */
const GROUP = 4;

/** Pairs of an offset in the padded image and a whole weight, filled up with zeros to whole groups. */
function listTaps(
  weights: Int32Array,
  side: number,
  stride: number,
  channels: number,
  differences: boolean,
): Int32Array {
  const taps: number[] = [];
  for (let y = 0; y < side; y++) {
    // The padded image has one spare column on the left, for the running sum before the kernel's first column.
    for (let x = -1; x < side; x++) {
      const here = x < 0 ? 0 : weights[y * side + x];
      const weight = differences && x + 1 < side ? here - weights[y * side + x + 1] : here;
      if (weight !== 0) taps.push(y * stride + (x + 1) * channels, weight);
    }
  }
  while (taps.length % (2 * GROUP) !== 0) taps.push(0);
  return Int32Array.from(taps);
}

function pad(pixels: Uint8ClampedArray, padded: Int32Array, rows: Int32Array, columns: Int32Array): void {
  for (let y = 0, at = 0; y < rows.length; y++) {
    const row = rows[y];
    for (let x = 0; x < columns.length; x++) padded[at++] = pixels[row + columns[x]];
  }
}

function accumulateRows(padded: Int32Array, stride: number, channels: number): void {
  for (let row = 0; row < padded.length; row += stride) {
    for (let at = row + channels; at < row + stride; at++) padded[at] += padded[at - channels];
  }
}

/** Sums may wrap round on the way: the final ones fit 32 bits, so they come out exact. */
function sumTaps(padded: Int32Array, start: number, taps: Int32Array, sums: Int32Array): void {
  const { imul } = Math;
  for (let tap = 0; tap < taps.length; tap += 2 * GROUP) {
    const a = start + taps[tap];
    const b = start + taps[tap + 2];
    const c = start + taps[tap + 4];
    const d = start + taps[tap + 6];
    const wa = taps[tap + 1];
    const wb = taps[tap + 3];
    const wc = taps[tap + 5];
    const wd = taps[tap + 7];
    for (let i = 0; i < sums.length; i++) {
      sums[i] +=
        imul(wa, padded[(a + i) | 0]) +
        imul(wb, padded[(b + i) | 0]) +
        imul(wc, padded[(c + i) | 0]) +
        imul(wd, padded[(d + i) | 0]);
    }
  }
}

function storeRow(sums: Int32Array, scale: number, pixels: Uint8ClampedArray, start: number): void {
  for (let i = 0; i < sums.length; i++) {
    pixels[start + i] = (sums[i] * scale + 0.5) | 0;
    sums[i] = 0;
  }
}

/**
 * Convolves in place, with a mirrored border. Where it takes fewer taps, the kernel's differences are applied to
 * running sums of the rows, so a flat kernel costs its outline and not its area.
 */
export function createConvolution(
  { reach, weights }: Kernel,
  { width, height, channels }: ImageShape,
): (pixels: Uint8ClampedArray) => void {
  const side = 2 * reach + 1;
  const stride = (width + side) * channels;
  const sum = weights.reduce((total, weight) => total + weight);
  const whole = Int32Array.from(weights, (weight) => Math.round((weight / sum) * WEIGHT_TOTAL));
  const scale = 1 / whole.reduce((total, weight) => total + weight);
  const [direct, outline] = [false, true].map((differences) => listTaps(whole, side, stride, channels, differences));
  const taps = outline.length < direct.length ? outline : direct;
  const rows = new Int32Array(height + 2 * reach).map((_, y) => mirrored(y - reach, height) * width * channels);
  const columns = new Int32Array(stride).map(
    (_, i) => mirrored(Math.floor(i / channels) - reach - 1, width) * channels + (i % channels),
  );
  const padded = new Int32Array(rows.length * stride);
  const sums = new Int32Array(width * channels);
  return (pixels) => {
    pad(pixels, padded, rows, columns);
    if (taps === outline) accumulateRows(padded, stride, channels);
    for (let y = 0; y < height; y++) {
      sumTaps(padded, y * stride, taps, sums);
      storeRow(sums, scale, pixels, y * sums.length);
    }
  };
}

function emptyKernel(reach: number): Kernel {
  return { reach, weights: new Float64Array((2 * reach + 1) ** 2) };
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
  const rim = Math.hypot(radius + 0.25, Math.sqrt(15 / 16));
  for (let y = -reach, at = 0; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) weights[at++] = Math.max(0, Math.min(1, rim - Math.hypot(x, y)));
  }
  return kernel;
}

/** A straight line through the centre. */
export function lineKernel(length: number, radians: number): Kernel {
  const kernel = emptyKernel(Math.floor(length / 2) + 1);
  const points = 16 + 4 * Math.ceil(length);
  for (let i = 0; i < points; i++) {
    const along = ((i + 0.5) / points - 0.5) * length;
    addPoint(kernel, along * Math.cos(radians), along * Math.sin(radians), 1);
  }
  return kernel;
}

/** The image mixed with a displaced copy of itself. */
export function echoKernel(x: number, y: number, share: number): Kernel {
  const kernel = emptyKernel(Math.floor(Math.max(Math.abs(x), Math.abs(y))) + 1);
  addPoint(kernel, 0, 0, 1 - share);
  addPoint(kernel, -x, -y, share);
  return kernel;
}
