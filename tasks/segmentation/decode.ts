import type { Placement } from '../../core/samples/geometry.js';
import { sigmoid } from '../../core/statistics/algebra.js';
import { mean } from '../../core/statistics/index.js';
import { clamp, range, sum } from '../../core/util/arrays.js';
import type { Tensors } from '../task.js';
import { IGNORED, judgedSize, type Mask, MOST_CLASSES, NO_CLASS } from './mask.js';
import { type ScoreMap, scoreMapOf } from './score-map.js';
import type { SegmentationSettings } from './settings.js';

/** An answer, in the sample's frame. What a crop keeps from the model is `IGNORED`. */
export interface Segmented extends Mask {
  confidence: number;
  scores: ScoreMap['kind'];
}

const thresholdOf = ({ kind }: ScoreMap): number => (kind === 'probabilities' ? 0.5 : 0);

/** So many pixels are compared class by class, so that either layout is read from the cache. */
const BLOCK_PIXELS = 256;

/** The class of each of the map's own pixels. */
function winnersOf(map: ScoreMap): Uint8Array {
  const { values, channels, pixelStride, channelStride } = map;
  const winners = new Uint8Array(map.width * map.height).fill(NO_CLASS);
  if (channels === 1) {
    const [threshold, areNumbers] = [thresholdOf(map), map.kind === 'classes'];
    for (let pixel = 0; pixel < winners.length; pixel++) {
      const value = values[pixel];
      if (!areNumbers) winners[pixel] = Number.isNaN(value) ? NO_CLASS : Number(value > threshold);
      else if (value >= 0 && value < MOST_CLASSES) winners[pixel] = value;
    }
    return winners;
  }
  const most = new Float64Array(BLOCK_PIXELS);
  for (let start = 0; start < winners.length; start += BLOCK_PIXELS) {
    const length = Math.min(BLOCK_PIXELS, winners.length - start);
    most.fill(-Infinity);
    for (let channel = 0; channel < channels; channel++) {
      for (let i = 0, at = start * pixelStride + channel * channelStride; i < length; i++, at += pixelStride) {
        if (!(values[at] > most[i])) continue;
        most[i] = values[at];
        winners[start + i] = channel;
      }
    }
  }
  return winners;
}

/** For each of a mask's columns or rows: the map's on either side, and the weight of the second. -1 outside the input. */
interface Taps {
  first: Int32Array;
  second: Int32Array;
  weights: Float64Array;
}

function tapsOf(length: number, mapSide: number, axis: 0 | 1, { input, frame }: Placement, isNearest: boolean): Taps {
  const taps = { first: new Int32Array(length), second: new Int32Array(length), weights: new Float64Array(length) };
  for (let i = 0; i < length; i++) {
    const share = (frame[axis] + ((i + 0.5) / length) * frame[axis + 2]) / input[axis];
    const at = clamp(isNearest ? Math.floor(share * mapSide) : share * mapSide - 0.5, 0, mapSide - 1);
    taps.first[i] = share < 0 || share > 1 ? -1 : Math.floor(at);
    taps.second[i] = Math.ceil(at);
    taps.weights[i] = at % 1;
  }
  return taps;
}

/** The class whose bilinear mix of four pixels' scores is highest. */
function winnerBetween(
  map: ScoreMap,
  a: number,
  b: number,
  c: number,
  d: number,
  across: number,
  down: number,
): number {
  const { values, channels, pixelStride, channelStride } = map;
  let most = -Infinity;
  let best = NO_CLASS;
  for (let channel = 0, plane = 0; channel < channels; channel++, plane += channelStride) {
    const upper = values[plane + a * pixelStride] * (1 - across) + values[plane + b * pixelStride] * across;
    const lower = values[plane + c * pixelStride] * (1 - across) + values[plane + d * pixelStride] * across;
    const score = upper * (1 - down) + lower * down;
    if (score > most) {
      most = score;
      best = channel;
    }
  }
  return channels === 1 && best === 0 ? Number(most > thresholdOf(map)) : best;
}

const CONFIDENCE_GRID = 8;

/** The mean lead of the likeliest class over the next, at some pixels. */
function confidenceOf(map: ScoreMap, columns: Taps, rows: Taps): number {
  const { values, channels, pixelStride, channelStride, kind } = map;
  if (kind === 'classes') return 1;
  const some = ({ first }: Taps): number[] =>
    range(CONFIDENCE_GRID)
      .map((i) => first[Math.floor(((i + 0.5) * first.length) / CONFIDENCE_GRID)])
      .filter((at) => at >= 0);
  const leadAt = (pixel: number): number => {
    const scores = range(channels).map((channel) => values[pixel * pixelStride + channel * channelStride]);
    if (channels === 1) return Math.abs(2 * (kind === 'probabilities' ? scores[0] : sigmoid(scores[0])) - 1);
    const [top, next] = Float64Array.from(scores).sort().reverse();
    return kind === 'logits'
      ? (1 - Math.exp(next - top)) / sum(scores.map((each) => Math.exp(each - top)))
      : top - next;
  };
  return mean(some(rows).flatMap((row) => some(columns).map((column) => leadAt(row * map.width + column)))) || 0;
}

/** Resizes the scores to the sample bilinearly, and takes the best class of each pixel. */
export function decode(output: Tensors, { scores, background, asBackground = [] }: SegmentationSettings): Segmented {
  const map = scoreMapOf(output, scores);
  const placement = output.placement as Placement;
  const [width, height] = judgedSize(placement.sample);
  const columns = tapsOf(width, map.width, 0, placement, map.kind === 'classes');
  const rows = tapsOf(height, map.height, 1, placement, map.kind === 'classes');
  const winners = winnersOf(map);
  const readAs = Uint8Array.from(range(256));
  for (const label of asBackground) readAs[label] = Number(background);
  const classes = new Uint8Array(width * height).fill(IGNORED);
  const { first, second, weights } = columns;
  // Between two rows of the map, the columns whose class is not the same at all four corners. Only those need scores.
  const open = new Int32Array(width);
  let opened = 0;
  for (let y = 0; y < height; y++) {
    if (rows.first[y] < 0) continue;
    const upper = rows.first[y] * map.width;
    const lower = rows.second[y] * map.width;
    const row = y * width;
    if (y > 0 && rows.first[y] === rows.first[y - 1] && rows.second[y] === rows.second[y - 1]) {
      classes.copyWithin(row, row - width, row);
    } else {
      opened = 0;
      for (let x = 0; x < width; x++) {
        const left = first[x];
        const right = second[x];
        if (left < 0) continue;
        const label = winners[upper + left];
        classes[row + x] = readAs[label];
        if (label !== winners[upper + right] || label !== winners[lower + left] || label !== winners[lower + right])
          open[opened++] = x;
      }
    }
    const down = rows.weights[y];
    for (let i = 0; i < opened; i++) {
      const x = open[i];
      const [left, right] = [first[x], second[x]];
      classes[row + x] =
        readAs[winnerBetween(map, upper + left, upper + right, lower + left, lower + right, weights[x], down)];
    }
  }
  return { width, height, classes, confidence: confidenceOf(map, columns, rows), scores: map.kind };
}
