import type { ImageShape } from '../../image.js';
import { coverage, luma, type Rgb } from './maths.js';

/** Maps each value through a curve over 0..255. */
export function createCurve(curve: (level: number) => number): (pixels: Uint8ClampedArray) => void {
  const table = new Uint8ClampedArray(256).map((_, level) => curve(level));
  return (pixels) => lookUp(pixels, table);
}

export function lookUp(pixels: Uint8ClampedArray, table: Uint8ClampedArray): void {
  for (let i = 0; i < pixels.length; i++) pixels[i] = table[pixels[i]];
}

/** Adds a field of one value a pixel, scaled for each channel. A grey image takes the first scale. */
export function addField(pixels: Uint8ClampedArray, field: Float64Array, scales: Rgb): void {
  const channels = pixels.length / field.length;
  for (let channel = 0; channel < channels; channel++) {
    const scale = scales[channel];
    for (let i = 0, at = channel; i < field.length; i++, at += channels) {
      pixels[at] = (pixels[at] + field[i] * scale + 0.5) | 0;
    }
  }
}

/** Blends a colour over the image. `mask` times `opacity`, kept within 0..1, is each pixel's share of it. */
export function paint(pixels: Uint8ClampedArray, mask: Float64Array, colour: Rgb, opacity: number): void {
  const grey = pixels.length === mask.length;
  const red = Math.round(grey ? luma(colour) : colour[0]) | 0;
  const green = colour[1] | 0;
  const blue = colour[2] | 0;
  const scale = opacity * 4096;
  for (let i = 0; i < mask.length; i++) {
    const share = Math.min(4096, (mask[i] * scale) | 0);
    if (share <= 0) continue;
    const at = grey ? i : 3 * i;
    pixels[at] += (Math.imul(red - pixels[at], share) + 2048) >> 12;
    if (grey) continue;
    pixels[at + 1] += (Math.imul(green - pixels[at + 1], share) + 2048) >> 12;
    pixels[at + 2] += (Math.imul(blue - pixels[at + 2], share) + 2048) >> 12;
  }
}

/** Adds a rectangle to a mask; pixels on its edge get the share of them that it covers. */
export function drawBox(
  mask: Float64Array,
  { width, height }: ImageShape,
  left: number,
  top: number,
  across: number,
  down: number,
): void {
  const endX = Math.min(width, left + across);
  for (let y = Math.max(0, Math.floor(top)); y < Math.min(height, top + down); y++) {
    const share = coverage(y, top, top + down);
    for (let x = Math.max(0, Math.floor(left)); x < endX; x++) mask[y * width + x] += share * coverage(x, left, endX);
  }
}

/** A stroke with rounded ends, centred on (x, y), that reaches (dx, dy) to either side. All in pixels. */
export interface Stroke {
  x: number;
  y: number;
  dx: number;
  dy: number;
  thickness: number;
  opacity: number;
}

/** Adds a stroke to a mask. It walks the longer axis, so its cost is its area. Thin strokes come out fainter. */
export function drawStroke(mask: Float64Array, { width, height }: ImageShape, stroke: Stroke): void {
  const steep = Math.abs(stroke.dy) >= Math.abs(stroke.dx);
  const centre = steep ? stroke.y : stroke.x;
  const sideways = steep ? stroke.x : stroke.y;
  const reach = Math.abs(steep ? stroke.dy : stroke.dx);
  const slope = steep ? stroke.dx / stroke.dy : stroke.dy / stroke.dx;
  const lines = steep ? height : width;
  const cells = steep ? width : height;
  const lineStep = steep ? width : 1;
  const cellStep = steep ? 1 : width;
  const endLine = Math.min(lines, Math.ceil(centre + reach) | 0);
  for (let line = Math.max(0, Math.floor(centre - reach) | 0); line < endLine; line++) {
    const covered = coverage(line, centre - reach, centre + reach);
    const along = (line < centre - reach ? line + 1 - covered / 2 : line + covered / 2) - centre;
    const half = 0.5 * stroke.thickness * Math.sqrt(Math.abs(1 - (along * along) / (reach * reach)));
    const middle = sideways + slope * along;
    const endCell = Math.min(cells, Math.ceil(middle + half) | 0);
    for (let cell = Math.max(0, Math.floor(middle - half) | 0); cell < endCell; cell++) {
      mask[line * lineStep + cell * cellStep] +=
        stroke.opacity * covered * coverage(cell, middle - half, middle + half);
    }
  }
}
