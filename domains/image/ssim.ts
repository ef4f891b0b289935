import { UserError } from '../../core/errors.js';
import type { Image } from './image.js';

export const SSIM_WINDOW = 7;
const AREA = SSIM_WINDOW ** 2;
// The usual constants, scaled so that the formula takes window sums and not means and sample variances.
const C1 = (0.01 * 255) ** 2 * AREA * AREA;
const C2 = (0.03 * 255) ** 2 * AREA * (AREA - 1);

/** Three integers for each column of each channel, over the window's rows: x and y (16 bits each), x² + y², xy. */
let columnSums = new Int32Array(0);

function addRow(sums: Int32Array, a: Uint8Array, b: Uint8Array, start: number, length: number): void {
  for (let i = 0, at = 0; i < length; i++, at += 3) {
    const x = a[start + i];
    const y = b[start + i];
    sums[at] += x | (y << 16);
    sums[at + 1] += x * x + y * y;
    sums[at + 2] += x * y;
  }
}

/** Adds the row at `start` and drops the one that leaves the window. */
function slideDown(sums: Int32Array, a: Uint8Array, b: Uint8Array, start: number, length: number): void {
  const leaving = start - SSIM_WINDOW * length;
  for (let i = 0, at = 0; i < length; i++, at = (at + 3) | 0) {
    const x = a[(start + i) | 0];
    const y = b[(start + i) | 0];
    const u = a[(leaving + i) | 0];
    const v = b[(leaving + i) | 0];
    sums[at] += (x | (y << 16)) - (u | (v << 16));
    sums[(at + 1) | 0] += Math.imul(x - u, x + u) + Math.imul(y - v, y + v);
    sums[(at + 2) | 0] += Math.imul(x, y) - Math.imul(u, v);
  }
}

/** The summed similarity of the windows along one row of one channel. */
function sumWindows(sums: Int32Array, first: number, end: number, step: number): number {
  let packed = 0;
  let squares = 0;
  let products = 0;
  let right = first;
  for (let i = 1; i < SSIM_WINDOW; i++, right += step) {
    packed = (packed + sums[right]) | 0;
    squares = (squares + sums[right + 1]) | 0;
    products = (products + sums[right + 2]) | 0;
  }
  let total = 0;
  for (let left = first; right < end; left = (left + step) | 0, right = (right + step) | 0) {
    packed = (packed + sums[right]) | 0;
    squares = (squares + sums[(right + 1) | 0]) | 0;
    products = (products + sums[(right + 2) | 0]) | 0;
    const x = packed & 0xffff;
    const y = packed >> 16;
    const cross = Math.imul(x, y) << 1;
    const own = (Math.imul(x, x) + Math.imul(y, y)) | 0;
    const covariance = (Math.imul(2 * AREA, products) - cross) | 0;
    const variances = (Math.imul(AREA, squares) - own) | 0;
    total += ((cross + C1) * (covariance + C2)) / ((own + C1) * (variances + C2));
    packed = (packed - sums[left]) | 0;
    squares = (squares - sums[(left + 1) | 0]) | 0;
    products = (products - sums[(left + 2) | 0]) | 0;
  }
  return total;
}

/**
 * Structural similarity (Wang et al., 2004) with scikit-image's defaults: the mean over all channels and all 7×7
 * windows that lie wholly inside the image. It can be negative.
 */
export function ssim(a: Image, b: Image): number {
  const { width, height, channels } = a;
  if (b.width !== width || b.height !== height || b.channels !== channels) {
    throw new Error(
      `SSIM needs equal shapes, not ${width}×${height}×${channels} and ${b.width}×${b.height}×${b.channels}`,
    );
  }
  if (Math.min(width, height) < SSIM_WINDOW) {
    throw new UserError(
      `Images of ${width}×${height} pixels are too small to measure fidelity. Use at least ${SSIM_WINDOW} pixels a side.`,
    );
  }
  const length = width * channels;
  if (columnSums.length < 3 * length) columnSums = new Int32Array(3 * length);
  const sums = columnSums.fill(0, 0, 3 * length);
  let total = 0;
  for (let row = 0; row < height; row++) {
    if (row < SSIM_WINDOW) addRow(sums, a.data, b.data, row * length, length);
    else slideDown(sums, a.data, b.data, row * length, length);
    if (row < SSIM_WINDOW - 1) continue;
    for (let channel = 0; channel < channels; channel++)
      total += sumWindows(sums, 3 * channel, 3 * length, 3 * channels);
  }
  return total / ((width - SSIM_WINDOW + 1) * (height - SSIM_WINDOW + 1) * channels);
}
