import type { ImageShape } from '../../image.js';
import { toRadians } from '../parameters.js';
import { cubic, mirrored } from './maths.js';

/** Scaling about the centre, then a clockwise rotation, then a shift (as shares of the width and the height). */
export interface Motion {
  scaleX: number;
  scaleY: number;
  degrees: number;
  shiftX: number;
  shiftY: number;
}

export const STILL: Readonly<Motion> = { scaleX: 1, scaleY: 1, degrees: 0, shiftX: 0, shiftY: 0 };

/** Positions are rounded to 1/64 of a pixel, so that weights come from a table and sums stay in 32 bits. */
const PHASE_BITS = 6;
const PHASES = 1 << PHASE_BITS;
const WEIGHT_BITS = 10;
const WEIGHTS = new Int32Array(4 * PHASES);
for (let phase = 0; phase < PHASES; phase++) {
  const [a, , c, d] = [-1, 0, 1, 2].map((tap) => Math.round(cubic(tap - phase / PHASES) * 2 ** WEIGHT_BITS));
  WEIGHTS.set([a, 2 ** WEIGHT_BITS - a - c - d, c, d], 4 * phase);
}

/** For each output pixel: its four columns, its four rows (as pixel offsets), and where each axis's weights start. */
const ENTRY = 10;

function mapPixels({ scaleX, scaleY, degrees, shiftX, shiftY }: Motion, { width, height }: ImageShape): Int32Array {
  const map = new Int32Array(width * height * ENTRY);
  const [cos, sin] = [Math.cos(toRadians(degrees)), Math.sin(toRadians(degrees))];
  const [centreX, centreY] = [(width - 1) / 2, (height - 1) / 2];
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at += ENTRY) {
      const u = x - centreX - shiftX * width;
      const v = y - centreY - shiftY * height;
      const column = Math.round((centreX + (cos * u + sin * v) / scaleX) * PHASES);
      const row = Math.round((centreY + (cos * v - sin * u) / scaleY) * PHASES);
      for (let tap = 0; tap < 4; tap++) {
        map[at + tap] = mirrored((column >> PHASE_BITS) + tap - 1, width);
        map[at + 4 + tap] = mirrored((row >> PHASE_BITS) + tap - 1, height) * width;
      }
      map[at + 8] = 4 * (column & (PHASES - 1));
      map[at + 9] = 4 * (row & (PHASES - 1));
    }
  }
  return map;
}

/** One integer a pixel, so that a tap is one read for all its channels. */
function pack(pixels: Uint8ClampedArray, packed: Int32Array): void {
  if (pixels.length === packed.length) packed.set(pixels);
  else
    for (let i = 0, at = 0; i < packed.length; i++, at += 3)
      packed[i] = pixels[at] | (pixels[at + 1] << 8) | (pixels[at + 2] << 16);
}

function resample(packed: Int32Array, target: Uint8ClampedArray, map: Int32Array, channels: number): void {
  const { imul } = Math;
  const half = 1 << (2 * WEIGHT_BITS - 1);
  for (let out = 0, at = 0; out < target.length; at += ENTRY, out += channels) {
    const x0 = map[at];
    const x1 = map[at + 1];
    const x2 = map[at + 2];
    const x3 = map[at + 3];
    const across = map[at + 8];
    const down = map[at + 9];
    const w0 = WEIGHTS[across];
    const w1 = WEIGHTS[across + 1];
    const w2 = WEIGHTS[across + 2];
    const w3 = WEIGHTS[across + 3];
    let red = half;
    let green = half;
    let blue = half;
    for (let tap = 0; tap < 4; tap++) {
      const row = map[(at + 4 + tap) | 0];
      const weight = WEIGHTS[(down + tap) | 0];
      const a = packed[(row + x0) | 0];
      const b = packed[(row + x1) | 0];
      const c = packed[(row + x2) | 0];
      const d = packed[(row + x3) | 0];
      const reds = imul(w0, a & 255) + imul(w1, b & 255) + imul(w2, c & 255) + imul(w3, d & 255);
      const greens = imul(w0, a & 0xff00) + imul(w1, b & 0xff00) + imul(w2, c & 0xff00) + imul(w3, d & 0xff00);
      const blues = imul(w0, a >> 16) + imul(w1, b >> 16) + imul(w2, c >> 16) + imul(w3, d >> 16);
      red = (red + imul(weight, reds)) | 0;
      green = (green + imul(weight, greens >> 8)) | 0;
      blue = (blue + imul(weight, blues)) | 0;
    }
    target[out] = red >> (2 * WEIGHT_BITS);
    if (channels === 1) continue;
    target[out + 1] = green >> (2 * WEIGHT_BITS);
    target[out + 2] = blue >> (2 * WEIGHT_BITS);
  }
}

/** One bicubic resampling, in place. What comes into view from outside the frame is its mirror image. */
export function createMove(motion: Motion, shape: ImageShape): (pixels: Uint8ClampedArray) => void {
  const map = mapPixels(motion, shape);
  const packed = new Int32Array(shape.width * shape.height);
  return (pixels) => {
    pack(pixels, packed);
    resample(packed, pixels, map, shape.channels);
  };
}
