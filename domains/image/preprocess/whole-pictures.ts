// Feeds a model that resizes and normalises its pictures itself.
import { UserError } from '../../../core/util/errors.js';
import type { Conventions } from '../../domain.js';
import { type ImageView, SIDE } from '../image.js';
import { type ModelOptions, modelOptions } from '../options.js';
import type { ImageEncoding } from './encoding.js';

const LEVELS: ImageEncoding = {
  input: 'pictures',
  type: 'uint8',
  layout: 'nhwc',
  scale: 1,
  mean: [0],
  std: [1],
  channelOrder: 'rgb',
};

/** Few models take more, so at twice this their own resize is still a real reduction. */
const USUAL_SIDE = 640;

/** A key that would do nothing is refused. */
export function asWholePictures(
  view: ImageView,
  given: ModelOptions,
  model: string,
): Conventions<ImageView, ImageEncoding> {
  const idle = modelOptions.keyof().options.find((key) => key !== 'size' && given[key] !== undefined);
  if (idle) throw new UserError(`${model} does its own preprocessing, so "${idle}" would do nothing. Leave it out.`);
  return { views: [{ ...view, channels: 3, whole: true }], encodings: [LEVELS], origin: 'its own' };
}

/** The view's sides only set the budget. They are those that the model is said to resize to, or else the data's. */
export function wholePictureView({ size }: ModelOptions, dataSides: [number, number] | null): ImageView {
  const stated = size === undefined ? undefined : [size].flat();
  const [height, width = height] = stated ?? dataSides ?? [USUAL_SIDE];
  const working = 2 * Math.min(SIDE.max, Math.max(...(stated ?? [USUAL_SIDE])));
  return { width, height, channels: 3, working, resize: [height, width], interpolation: 'bilinear' };
}
