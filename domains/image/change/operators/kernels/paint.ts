import { type ImageShape, pixelCount, valueCount } from '../../../image.js';
import { type Address, wasm } from '../../../wasm/loops.js';
import { floatsAt, place } from '../../../wasm/workspace.js';
import { coverage, luma, type Rgb } from './maths.js';

/** Maps each value through a curve over 0..255. */
export function createCurve(shape: ImageShape, curve: (level: number) => number): (pixels: Address) => void {
  const table = place(new Uint8ClampedArray(256).map((_, level) => curve(level)));
  return (pixels) => wasm().lookUp(pixels, valueCount(shape), table);
}

/** Adds a field, cut off at ±`limit` and scaled for each channel. A grey image takes the first scale. */
export function addField(pixels: Address, shape: ImageShape, field: Address, scales: Rgb, limit = Infinity): void {
  wasm().addField(pixels, field, pixelCount(shape), shape.channels, limit, scales[0], scales[1], scales[2]);
}

/** Blends a colour over the image. The field `mask` times `opacity`, kept within 0..1, is each pixel's share of it. */
export function paint(pixels: Address, shape: ImageShape, mask: Address, colour: Rgb, opacity: number): void {
  const first = shape.channels === 1 ? luma(colour) : colour[0];
  wasm().paint(pixels, mask, pixelCount(shape), shape.channels, opacity, first, colour[1], colour[2]);
}

/** Blends in another image, given as floats. The mask works as in `paint`. */
export function blend(pixels: Address, shape: ImageShape, mask: Address, other: Address, opacity: number): void {
  wasm().blend(pixels, other, mask, pixelCount(shape), shape.channels, opacity);
}

/** Adds a rectangle to a mask; pixels on its edge get the share of them that it covers. */
export function drawBox(
  field: Address,
  { width, height }: ImageShape,
  left: number,
  top: number,
  across: number,
  down: number,
): void {
  const mask = floatsAt(field, width * height);
  const endX = Math.min(width, left + across);
  for (let y = Math.max(0, Math.floor(top)); y < Math.min(height, top + down); y++) {
    const share = coverage(y, top, top + down);
    for (let x = Math.max(0, Math.floor(left)); x < endX; x++) mask[y * width + x] += share * coverage(x, left, endX);
  }
}
