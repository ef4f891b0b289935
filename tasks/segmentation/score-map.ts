// What a segmenter's output holds, and how it is laid out.
import type { Placement } from '../../core/samples/geometry.js';
import type { TensorData } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import type { Tensors } from '../task.js';
import { MOST_CLASSES } from './mask.js';
import type { MapKind } from './settings.js';

export interface ScoreMap {
  values: Exclude<TensorData, BigInt64Array>;
  width: number;
  height: number;
  /** 1 for the score of one class against the background, or for class numbers. */
  channels: number;
  /** A value is at `pixel * pixelStride + channel * channelStride`. */
  pixelStride: number;
  channelStride: number;
  /** `quantities` may be a depth, or logits that happen to be positive. They are read as those. */
  kind: MapKind | 'quantities';
}

/** How far, as a factor, the rounding of an output's sides may take its aspect ratio from the input's. */
const MOST_DISTORTION = 1.25;
const MOST_RESIZED_DISTORTION = 6;

/** The sides that have the input's aspect ratio are the map's. A model's own resize most often makes a square. */
function layoutOf(shape: number[], { input, isResized }: Placement): Omit<ScoreMap, 'values' | 'kind'> | undefined {
  const [a, b, c] = [1, ...shape].slice(-3);
  if (shape.length < 2 || shape.slice(0, -3).some((side) => side !== 1)) return undefined;
  const ratios = [input[0] / input[1], ...(isResized ? [1] : [])];
  const distortion = ({ width, height }: Pick<ScoreMap, 'width' | 'height'>): number =>
    Math.min(width, height) < 2
      ? Infinity
      : Math.min(...ratios.map((ratio) => Math.abs(Math.log(width / height / ratio))));
  const planes = { channels: a, height: b, width: c, pixelStride: 1, channelStride: b * c };
  const interleaved = { height: a, width: b, channels: c, pixelStride: c, channelStride: 1 };
  const best = distortion(interleaved) < distortion(planes) ? interleaved : planes;
  return distortion(best) <= Math.log(isResized ? MOST_RESIZED_DISTORTION : MOST_DISTORTION) ? best : undefined;
}

function kindOf(values: ScoreMap['values'], channels: number): ScoreMap['kind'] {
  let [isWhole, isBounded] = [channels === 1, true];
  for (let at = 0; at < values.length; at++) {
    if (!Number.isInteger(values[at])) isWhole = false;
    if (values[at] > 1) isBounded = false;
    if (values[at] < 0 || (channels > 1 && !isBounded)) return 'logits';
  }
  return isWhole ? 'classes' : isBounded ? 'probabilities' : 'quantities';
}

export function scoreMapOf({ tensors, placement }: Tensors, stated?: MapKind): ScoreMap {
  const [[name, { data, shape }]] = Object.entries(tensors);
  const { input } = placement as Placement;
  const layout = layoutOf(shape, placement as Placement);
  if (!layout || Array.isArray(data)) {
    throw new UserError(
      `The output "${name}" has the shape [${shape.join(', ')}], which is no map of an input of ${input.join('x')}. ` +
        'A segmenter gives [1, classes, height, width], [1, height, width, classes] or [1, height, width]. ' +
        'Set "output" on the model to such an output, or "task" to what the model does.',
    );
  }
  if (layout.channels > MOST_CLASSES) {
    throw new UserError(
      `The output "${name}" has ${layout.channels} classes, which is past the limit of ${MOST_CLASSES} for a segmenter. ` +
        'Export the model with the classes that you need.',
    );
  }
  // Class numbers are small, so the low halves of their 64 bits hold them.
  const values =
    data instanceof BigInt64Array
      ? new Int32Array(data.buffer, data.byteOffset, 2 * data.length).filter((_, at) => at % 2 === 0)
      : data;
  const isInteger = !(values instanceof Float32Array || values instanceof Float64Array);
  const kind = stated ?? (isInteger && layout.channels === 1 ? 'classes' : kindOf(values, layout.channels));
  return { ...layout, values, kind };
}

/** 0 for a map of class numbers, which does not show how many there are. */
export function classCountOf({ channels, kind }: ScoreMap): number {
  return channels > 1 ? channels : kind === 'classes' ? 0 : 2;
}
