import { clamp } from '../../../../../core/util/arrays.js';
import { type ImageShape, valueCount } from '../../../image.js';
import { type Address, wasm } from '../../../wasm/loops.js';
import { place, reserveFloats } from '../../../wasm/workspace.js';
import { exp, square } from './maths.js';

/** A linear map along one axis: output `i` weighs the inputs from `starts[i]` by `weights[bounds[i]..bounds[i+1]]`. */
export interface AxisFilter {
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
  return { starts, bounds, weights };
}

/** An axis filter that takes whole rows of floats as its inputs. */
interface RowFilter {
  outputs: number;
  apply(source: Address, target: Address, rowLength: number): void;
}

function rowFilter(filter: AxisFilter): RowFilter {
  const outputs = filter.starts.length;
  const [starts, bounds, weights] = [filter.starts, filter.bounds, new Float32Array(filter.weights)].map(place);
  return {
    outputs,
    apply: (source, target, rowLength) =>
      wasm().filterRows(source, target, rowLength, outputs, starts, bounds, weights),
  };
}

/** Reserves the filtered values, as floats. */
type Filter = (pixels: Address) => Address;

/** The filters for an axis of this size. They must end at that size, and never exceed it. */
type Chain = (size: number) => AxisFilter[];

/** Runs the same chain along both axes. */
function createSeparable(shape: ImageShape, chain: Chain): Filter {
  const { width, height, channels } = shape;
  const across = chain(width).map(rowFilter);
  const [first, ...rest] = height === width ? across : chain(height).map(rowFilter);
  const rowLength = width * channels;
  // Columns are filtered as the rows of the transposed image, after the first filter, where it is smallest.
  const passes: ((source: Address, target: Address) => void)[] = [];
  const addPass = (filter: RowFilter, length: number): void => {
    passes.push((source, target) => filter.apply(source, target, length));
  };
  if (first) {
    addPass(first, rowLength);
    passes.push((source, target) => wasm().transpose(source, target, first.outputs, rowLength));
    for (const filter of across) addPass(filter, first.outputs * channels);
    passes.push((source, target) => wasm().transpose(source, target, rowLength, first.outputs));
    for (const filter of rest) addPass(filter, rowLength);
  }
  return (pixels) => {
    const buffers = [reserveFloats(valueCount(shape)), reserveFloats(valueCount(shape))];
    wasm().toFloats(pixels, buffers[0], valueCount(shape));
    for (let i = 0; i < passes.length; i++) passes[i](buffers[i % 2], buffers[1 - (i % 2)]);
    return buffers[passes.length % 2];
  };
}

const bell = (sigma: number) => (distance: number) => exp(-0.5 * square(distance / sigma));

/** From this deviation up, blurring on a coarser grid is cheaper, and its cost no longer grows with the deviation. */
const COARSE_FROM = 2;

export function gaussianChain(size: number, sigma: number): AxisFilter[] {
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

/** Rounds a chain's result back into the image. */
export function filterInPlace(shape: ImageShape, chain: Chain): (pixels: Address) => void {
  const filter = createSeparable(shape, chain);
  return (pixels) => wasm().toLevels(filter(pixels), pixels, valueCount(shape));
}
