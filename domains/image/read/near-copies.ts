import { SIGNATURE_UNIT } from '../../../core/samples/near-copies.js';
import { rootMeanSquare } from '../../../core/statistics/algebra.js';
import { sum } from '../../../core/util/arrays.js';
import type { Image } from '../image.js';

const SIDE = 8;
/** In levels of 255. It keeps the noise of a nearly blank picture from counting as its pattern. */
const LEAST_CONTRAST = 4;
/** Black and white lie so far apart in each channel: enough to tell colours apart, and little for a change of exposure. */
const COLOUR_WEIGHT = 0.4;

/** The first pixel of a cell of the thumbnail, and the one past its last. */
function span(cell: number, size: number): [number, number] {
  const first = Math.floor((cell * size) / SIDE);
  return [first, Math.max(first + 1, Math.floor(((cell + 1) * size) / SIDE))];
}

/** A grey thumbnail without its brightness and contrast, and then the mean colour. */
export function imageSignature({ width, height, channels, data }: Image): Int16Array {
  const cells = new Float64Array(SIDE * SIDE);
  const colour = new Float64Array(3);
  for (let cell = 0; cell < cells.length; cell++) {
    const [top, bottom] = span(Math.floor(cell / SIDE), height);
    const [left, right] = span(cell % SIDE, width);
    for (let channel = 0; channel < channels; channel++) {
      let total = 0;
      for (let y = top; y < bottom; y++) {
        for (let x = left; x < right; x++) total += data[(y * width + x) * channels + channel];
      }
      const level = total / ((bottom - top) * (right - left));
      cells[cell] += level / channels;
      colour[channel] += level / cells.length;
    }
  }
  const brightness = sum(cells) / cells.length;
  const pattern = cells.map((level) => level - brightness);
  const scale = SIGNATURE_UNIT / (SIDE * (rootMeanSquare(pattern) + LEAST_CONTRAST));
  const signature = new Int16Array(cells.length + colour.length);
  signature.set(pattern.map((level) => scale * level));
  signature.set(
    colour.map((level) => (COLOUR_WEIGHT * SIGNATURE_UNIT * level) / 255),
    cells.length,
  );
  return signature;
}
