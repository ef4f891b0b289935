import type { ImageShape } from '../../image.js';
import { clamp } from './maths.js';

/** A linear map along one axis: output `i` weighs the inputs from `starts[i]` by `weights[bounds[i]..bounds[i+1]]`. */
export interface AxisFilter {
  inputs: number;
  starts: Int32Array;
  bounds: Int32Array;
  weights: Float64Array;
}

/**
 * `centre` gives an output's position among the inputs, and `weight` is asked about each input within `reach` of it.
 * An output's weights are scaled to sum 1, which also deals with the border.
 */
export function axisFilter(
  inputs: number,
  outputs: number,
  reach: number,
  centre: (output: number) => number,
  weight: (distance: number) => number,
): AxisFilter {
  const starts = new Int32Array(outputs);
  const bounds = new Int32Array(outputs + 1);
  const weights = new Float64Array(outputs * (Math.ceil(2 * reach) + 1));
  for (let output = 0, at = 0; output < outputs; output++) {
    const position = clamp(centre(output), 0, inputs - 1);
    const last = Math.min(inputs - 1, Math.floor(position + reach));
    starts[output] = Math.max(0, Math.ceil(position - reach));
    let sum = 0;
    for (let input = starts[output]; input <= last; input++, at++) {
      weights[at] = weight(input - position);
      sum += weights[at];
    }
    for (let i = bounds[output]; i < at; i++) weights[i] /= sum;
    bounds[output + 1] = at;
  }
  return { inputs, starts, bounds, weights };
}

/** Filters each row and writes it as a column, so that a second call does the other axis and turns the image back. */
function filterAndTurn(
  source: Float64Array,
  target: Float64Array,
  filter: AxisFilter,
  rows: number,
  channels: number,
): void {
  const { inputs, starts, bounds, weights } = filter;
  const rowLength = inputs * channels;
  const length = rows * channels;
  for (let output = 0; output < starts.length; output++) {
    const first = bounds[output];
    const end = bounds[output + 1];
    let start = starts[output] * channels;
    for (let out = output * length, stop = out + length; out < stop; out += channels, start += rowLength) {
      let red = 0;
      if (channels === 1) {
        for (let tap = first, at = start; tap < end; tap++, at++) red += weights[tap] * source[at];
      } else {
        let green = 0;
        let blue = 0;
        for (let tap = first, at = start; tap < end; tap++, at = (at + 3) | 0) {
          const weight = weights[tap];
          red += weight * source[at];
          green += weight * source[(at + 1) | 0];
          blue += weight * source[(at + 2) | 0];
        }
        target[out + 1] = green;
        target[out + 2] = blue;
      }
      target[out] = red;
    }
  }
}

/** Returns the filtered values, unrounded, in a buffer that the next call overwrites. */
export type Filter = (values: Uint8ClampedArray | Float64Array) => Float64Array;

/** Runs the same chain of filters along both axes. A chain must end at the size that it starts from and never exceed it. */
export function createSeparable(
  { width, height, channels }: ImageShape,
  chain: (size: number) => AxisFilter[],
): Filter {
  const across = chain(width);
  const down = height === width ? across : chain(height);
  const result = new Float64Array(width * height * channels);
  const turned = new Float64Array(result.length);
  return (values) => {
    result.set(values);
    for (let stage = 0; stage < across.length; stage++) {
      filterAndTurn(result, turned, across[stage], down[stage].inputs, channels);
      filterAndTurn(turned, result, down[stage], across[stage].starts.length, channels);
    }
    return result;
  };
}

const bell = (sigma: number) => (distance: number) => Math.exp(-0.5 * (distance / sigma) ** 2);

/** From this deviation up, blurring on a coarser grid is cheaper, and its cost no longer grows with the deviation. */
const COARSE_FROM = 2;

function gaussianChain(size: number, sigma: number): AxisFilter[] {
  if (sigma < 0.1) return [];
  if (sigma < COARSE_FROM) return [axisFilter(size, size, Math.max(1, 3 * sigma), (i) => i, bell(sigma))];
  // Two blurs of sigma/√2 make one of sigma, and the first leaves nothing that the coarse grid cannot hold.
  const half = sigma / Math.SQRT2;
  const coarse = Math.ceil((size - 1) / sigma) + 1;
  const spacing = (size - 1) / (coarse - 1);
  return [
    axisFilter(size, coarse, 3 * half, (i) => i * spacing, bell(half)),
    axisFilter(coarse, size, (3 * half) / spacing, (i) => i / spacing, bell(half / spacing)),
  ];
}

export const createGaussian = (shape: ImageShape, sigma: number): Filter =>
  createSeparable(shape, (size) => gaussianChain(size, sigma));

/** Rounds a filter's result back into the image. */
export function inPlace(filter: Filter): (pixels: Uint8ClampedArray) => void {
  return (pixels) => store(filter(pixels), pixels);
}

function store(values: Float64Array, pixels: Uint8ClampedArray): void {
  for (let i = 0; i < pixels.length; i++) pixels[i] = (values[i] + 0.5) | 0;
}
