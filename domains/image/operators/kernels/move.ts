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

/** For each output pixel: its four columns, its four rows (as offsets), and where the weights of each axis start. */
const ENTRY = 10;

function mapPixels(
  { scaleX, scaleY, degrees, shiftX, shiftY }: Motion,
  { width, height, channels }: ImageShape,
): Int32Array {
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
        map[at + tap] = mirrored((column >> PHASE_BITS) + tap - 1, width) * channels;
        map[at + 4 + tap] = mirrored((row >> PHASE_BITS) + tap - 1, height) * width * channels;
      }
      map[at + 8] = 4 * (column & (PHASES - 1));
      map[at + 9] = 4 * (row & (PHASES - 1));
    }
  }
  return map;
}

function resample(source: Uint8Array, target: Uint8ClampedArray, map: Int32Array, channels: number): void {
  const { imul } = Math;
  for (let out = 0, at = 0; out < target.length; at += ENTRY) {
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
    for (let channel = 0; channel < channels; channel++) {
      let sum = 1 << (2 * WEIGHT_BITS - 1);
      for (let tap = 0; tap < 4; tap++) {
        const row = (map[(at + 4 + tap) | 0] + channel) | 0;
        const line =
          imul(w0, source[(row + x0) | 0]) +
          imul(w1, source[(row + x1) | 0]) +
          imul(w2, source[(row + x2) | 0]) +
          imul(w3, source[(row + x3) | 0]);
        sum = (sum + imul(line, WEIGHTS[(down + tap) | 0])) | 0;
      }
      target[out++] = sum >> (2 * WEIGHT_BITS);
    }
  }
}

/** One bicubic resampling, in place. What comes into view from outside the frame is its mirror image. */
export function createMove(motion: Motion, shape: ImageShape): (pixels: Uint8ClampedArray) => void {
  const map = mapPixels(motion, shape);
  const source = new Uint8Array(shape.width * shape.height * shape.channels);
  return (pixels) => {
    source.set(pixels);
    resample(source, pixels, map, shape.channels);
  };
}
