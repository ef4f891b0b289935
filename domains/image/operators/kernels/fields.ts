import { Random } from '../../../../core/random.js';
import type { ImageShape } from '../../image.js';
import { smoothStep } from './maths.js';

/** 4,096 normal values with mean 0 and variance 1 exactly: a look-up is many times cheaper than a fresh draw. */
const NORMALS = ((): Float64Array => {
  const random = new Random('normal table');
  const half = Array.from({ length: 2048 }, () => random.normal());
  const deviation = Math.sqrt(half.reduce((sum, value) => sum + value * value, 0) / half.length);
  return Float64Array.from(half.flatMap((value) => [value / deviation, -value / deviation]));
})();

/** Fills `values` with independent standard normal draws. */
export function fillNormal(values: Float64Array, random: Random): Float64Array {
  const last = values.length - 1;
  for (let i = 0; i <= last; i += 2) {
    const bits = random.uint32() | 0;
    values[i] = NORMALS[bits & 4095];
    if (i < last) values[i + 1] = NORMALS[bits >>> 20];
  }
  return values;
}

/** One value a pixel, from its position relative to the centre, in units of the shorter side. */
export function fieldOf({ width, height }: ImageShape, value: (x: number, y: number) => number): Float64Array {
  const field = new Float64Array(width * height);
  const side = Math.min(width, height);
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++) field[at++] = value((x + 0.5 - width / 2) / side, (y + 0.5 - height / 2) / side);
  }
  return field;
}

/** Lattice values are hashed from their row and column, so a draw stretches smoothly as the cells grow. */
const ROW_KEY_STEP = 65_537;

/** Adds `weight` times a smooth random field of about unit variance to one value a pixel. */
export type SmoothNoise = (field: Float64Array, random: Random, weight: number) => void;

function cellsAlong(size: number, cell: number): { index: Int32Array; blend: Float64Array } {
  const index = new Int32Array(size).map((_, i) => Math.floor(i / cell));
  return { index, blend: new Float64Array(size).map((_, i) => smoothStep(i / cell - index[i])) };
}

/** One row of the lattice, spread over the image's width. */
function spreadRow(line: Float64Array, key: number, index: Int32Array, blend: Float64Array): void {
  let from = 0;
  let to = latticeValue(key);
  for (let x = 0, cell = -1; x < line.length; x++) {
    while (cell < index[x]) {
      cell++;
      from = to;
      to = latticeValue((key + cell + 1) | 0);
    }
    line[x] = from + (to - from) * blend[x];
  }
}

function latticeValue(key: number): number {
  const mixed = Math.imul(key ^ (key >>> 15), 0x85ebca6b);
  return NORMALS[Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) >>> 20];
}

function addBlend(
  field: Float64Array,
  start: number,
  above: Float64Array,
  below: Float64Array,
  a: number,
  b: number,
): void {
  for (let x = 0; x < above.length; x++) field[start + x] += a * above[x] + b * below[x];
}

/** Value noise: random values on a grid with cells of `cellSize` pixels (at least 1), blended smoothly. */
export function createSmoothNoise({ width, height }: ImageShape, cellSize: number): SmoothNoise {
  const across = cellsAlong(width, Math.max(1, cellSize));
  const down = cellsAlong(height, Math.max(1, cellSize));
  const lines = [new Float64Array(width), new Float64Array(width)];
  return (field, random, weight) => {
    const key = random.uint32() | 0;
    for (let y = 0, spread = 0; y < height; y++) {
      const row = down.index[y];
      for (; spread <= row + 1; spread++) {
        spreadRow(lines[spread & 1], (key + spread * ROW_KEY_STEP) | 0, across.index, across.blend);
      }
      const lower = down.blend[y] * weight;
      addBlend(field, y * width, lines[row & 1], lines[(row + 1) & 1], weight - lower, lower);
    }
  };
}

/** Cloud-like noise of about unit variance, in a buffer that the next call overwrites. */
export function createClouds(shape: ImageShape, cellSize: number, octaves: number): (random: Random) => Float64Array {
  const layers = Array.from({ length: octaves }, (_, octave) => createSmoothNoise(shape, cellSize / 2.3 ** octave));
  const field = new Float64Array(shape.width * shape.height);
  return (random) => {
    field.fill(0);
    for (let octave = 0; octave < octaves; octave++) layers[octave](field, random, 0.5 ** octave);
    return field;
  };
}
