import { UserError } from '../../../core/util/errors.js';
import type { Image, ImageShape } from '../image.js';
import { type Address, wasm } from '../wasm/loops.js';
import { place, reserve, withWorkspace } from '../wasm/workspace.js';

const SSIM_WINDOW = 7;

/** `ssim` of two images in the workspace. */
export function ssimAt(a: Address, b: Address, { width, height, channels }: ImageShape): number {
  if (Math.min(width, height) < SSIM_WINDOW) {
    throw new UserError(
      `Images of ${width}×${height} pixels are too small to measure fidelity. Use at least ${SSIM_WINDOW} pixels a side.`,
    );
  }
  return withWorkspace(() => wasm().ssim(a, b, width, height, channels, reserve(16 * (width * channels + 8))));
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
  return withWorkspace(() => ssimAt(place(a.data), place(b.data), a));
}
