import type { Random } from '../../../../core/random.js';
import { type ImageShape, pixelCount, valueCount } from '../../image.js';
import { type Address, wasm } from '../../wasm.js';
import { floatsAt, place, reserveFloats } from '../../workspace.js';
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

/** A stroke with rounded ends, that reaches (dx, dy) to either side of its centre. All in pixels. */
export interface Stroke {
  dx: number;
  dy: number;
  thickness: number;
  opacity: number;
}

const STROKE_FLOATS = 6;

/** Adds strokes at random places to a mask: `perSquare` of them for each square of the shorter side. */
export function createScatter(
  { width, height }: ImageShape,
  perSquare: number,
  style: (stroke: Stroke, random: Random) => void,
): (mask: Address, random: Random) => void {
  const wanted = (perSquare * Math.max(width, height)) / Math.min(width, height);
  const count = Math.max(0, Math.ceil(wanted));
  const stroke: Stroke = { dx: 0, dy: 0, thickness: 0, opacity: 0 };
  return (mask, random) => {
    const strokes = reserveFloats(STROKE_FLOATS * count);
    const values = floatsAt(strokes, STROKE_FLOATS * count);
    for (let i = 0, at = 0; i < count; i++) {
      values[at++] = random.next() * width;
      values[at++] = random.next() * height;
      style(stroke, random);
      values[at++] = stroke.dx;
      values[at++] = stroke.dy;
      values[at++] = stroke.thickness;
      // A fractional count fades the last stroke in.
      values[at++] = stroke.opacity * Math.min(1, wanted - i);
    }
    wasm().drawStrokes(mask, width, height, strokes, count, reserveFloats(width * height));
  };
}
