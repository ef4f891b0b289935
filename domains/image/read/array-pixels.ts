import { UserError } from '../../../core/util/errors.js';
import {
  describeShape,
  isNumeric,
  numbersOf,
  readRows,
  rowLength,
  type StoredArray,
} from '../../../files/arrays/array.js';
import { sizeProblem } from './codec.js';
import { interleave } from './records.js';
import { type Decoded, flattenAlpha } from './stored-pixels.js';
import { UnreadableSample } from './unreadable.js';

interface Layout {
  height: number;
  width: number;
  channels: number;
  planar: boolean;
}

/** The scale is judged on this many values at the start of the array, so that opening stays quick. */
const SAMPLED_VALUES = 8_000_000;
/** Resampling in floats overshoots a little; this share of the full scale is clipped rather than refused. */
const OVERSHOOT = 0.02;
/** Floats that peak above 1 but below this are not plausibly on a scale to 255. */
const LOWEST_BYTE_PEAK = 20;
const DEEP = 65_535;

function layoutOf(array: StoredArray): Layout {
  const sizes = array.shape.slice(1);
  const [a, b, c] = sizes;
  const side = Math.sqrt(a);
  if (sizes.length === 1 && a > 1 && Number.isInteger(side)) {
    return { height: side, width: side, channels: 1, planar: false };
  }
  if (sizes.length === 2) return { height: a, width: b, channels: 1, planar: false };
  for (const channels of sizes.length === 3 ? [3, 1, 4] : []) {
    if (c === channels) return { height: a, width: b, channels, planar: false };
    if (a === channels) return { height: b, width: c, channels, planar: true };
  }
  throw new UserError(
    `${describeShape(array)}, which is not a stack of images. Give the images as (N, height, width), ` +
      '(N, height, width, channels) or (N, channels, height, width), with 1, 3 or 4 channels.',
  );
}

async function sampledRange(array: StoredArray): Promise<[low: number, high: number]> {
  let [low, high, seen] = [0, 0, 0];
  for await (const row of readRows(array)) {
    const values = numbersOf(row, array.type);
    for (let index = 0; index < values.length; index++) {
      const value = values[index];
      if (!Number.isFinite(value)) continue;
      if (value < low) low = value;
      if (value > high) high = value;
    }
    seen += rowLength(array);
    if (seen >= SAMPLED_VALUES) break;
  }
  return [low, high];
}

/** The value that stands for white. */
async function fullScale(array: StoredArray, bitDepth: number | undefined): Promise<number> {
  const { kind, bytes } = array.type;
  if (kind === 'b') return 1;
  if (kind === 'u' && bytes === 1) return 255;
  const [low, high] = await sampledRange(array);
  const fits = (scale: number): boolean => low >= -OVERSHOOT * scale && high <= (1 + OVERSHOOT) * scale;
  if (kind === 'f' && fits(1)) return 1;
  if (bitDepth !== undefined && low >= 0 && high <= DEEP) return DEEP;
  if (fits(255) && (kind !== 'f' || high >= LOWEST_BYTE_PEAK)) return 255;
  if (kind !== 'f' && low >= 0 && high <= DEEP) return DEEP;
  throw new UserError(
    `${array.name} has values from ${+low.toPrecision(3)} to ${+high.toPrecision(3)}, so it seems to be normalised ` +
      'already. Save the pixels as 0 to 255 or 0 to 1, and give the mean and std with the model. ' +
      'For raw values of more than 8 bits, set data.bitDepth.',
  );
}

function levelsOf(values: ArrayLike<number>, scale: number): Uint8Array | Uint16Array {
  const [levels, top] = scale === DEEP ? [new Uint16Array(values.length), DEEP] : [new Uint8Array(values.length), 255];
  for (let index = 0; index < values.length; index++) {
    const share = values[index] / scale;
    if (!(share >= -OVERSHOOT && share <= 1 + OVERSHOOT)) {
      throw new UnreadableSample(`it has the value ${values[index]}, in an array that runs from 0 to ${scale}`);
    }
    levels[index] = Math.min(top, Math.max(0, share * top + 0.5));
  }
  return levels;
}

/** Works out an array's layout and scale, and gives the function that turns one of its rows into an image. */
export async function rowDecoder(array: StoredArray, bitDepth?: number): Promise<(row: Buffer) => Decoded> {
  if (!isNumeric(array.type)) throw new UserError(`${array.name} holds text, not pixels. Name the array of images.`);
  const { width, height, channels, planar } = layoutOf(array);
  const oversized = sizeProblem(width, height);
  if (oversized) throw new UserError(`${describeShape(array)}: ${oversized}. Scale the images down.`);
  const scale = await fullScale(array, bitDepth);
  const plainBytes = array.type.kind === 'u' && array.type.bytes === 1;
  return (row) => {
    const levels = plainBytes ? new Uint8Array(row) : levelsOf(numbersOf(row, array.type), scale);
    const values = planar ? interleave(levels, channels) : levels;
    if (values instanceof Uint16Array) return { width, height, stored: channels, values };
    return flattenAlpha(values, width, height, channels);
  };
}
