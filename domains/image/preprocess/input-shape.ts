import type { ModelSignature, TensorInfo } from '../../../core/samples/target.js';
import { OtherDomain, UserError } from '../../../core/util/errors.js';
import type { ModelOptions } from '../options.js';
import { ARRAY_TYPES, type ImageEncoding } from './encoding.js';

export interface InputShape extends Pick<ImageEncoding, 'input' | 'type' | 'layout' | 'mask'> {
  channels: 1 | 3;
  /** Null where the model leaves it free. */
  height: number | null;
  width: number | null;
}

type Dimensions = [layout: ImageEncoding['layout'], channels: number, height: number | null, width: number | null];

const isChannels = (size: number | null): boolean => size === 1 || size === 3;

function dimensionsOf(shape: (number | null)[], layout: ModelOptions['layout']): Dimensions | null {
  const [, a, b, c] = shape;
  if (shape.length === 3) return ['nhw', 1, a, b];
  if (shape.length === 2 && a) {
    const channels = Number.isInteger(Math.sqrt(a)) ? 1 : 3;
    const side = Math.sqrt(a / channels);
    return Number.isInteger(side) ? ['flat', channels, side, side] : null;
  }
  // A model that states no shape at all is taken for the most usual kind.
  if (shape.length !== 4 && shape.length !== 0) return null;
  const isChannelsLast = layout ? layout === 'nhwc' : isChannels(c) && !isChannels(a);
  return isChannelsLast ? ['nhwc', c ?? 3, a ?? null, b ?? null] : ['nchw', a ?? 3, b ?? null, c ?? null];
}

/** DETR and its kin are told which of the input's pixels are the picture's. */
export const isPixelMask = ({ name, shape }: TensorInfo): boolean => name === 'pixel_mask' && shape.length === 3;

/** Reads from the model's own signature how it wants its pictures laid out. */
export function inputShapeOf(signature: ModelSignature, model: string, layout?: ModelOptions['layout']): InputShape {
  const inputs = signature.inputs.filter((input) => !isPixelMask(input));
  const masks = signature.inputs
    .filter(isPixelMask)
    .map(({ name, shape }) => ({ input: name, height: shape[1], width: shape[2] }));
  if (inputs.some(({ name }) => name === 'input_ids') && inputs.every(({ shape }) => shape.length <= 2))
    throw new OtherDomain(
      'text',
      `${model} takes tokens ("input_ids"), not pictures. Set "domain" to text or retrieval.`,
    );
  if (inputs.length !== 1) {
    const names = inputs.map(({ name }) => `"${name}"`).join(', ');
    throw new UserError(
      `${model} takes ${inputs.length} inputs (${names}). Pass an image classifier with one input, or name another domain, as with --set domain=table.`,
    );
  }
  const [{ name, type, shape }] = inputs;
  if (type === null || !Object.hasOwn(ARRAY_TYPES, type)) {
    const types = Object.keys(ARRAY_TYPES).join(', ');
    throw new UserError(
      `The input "${name}" of ${model} takes ${type ?? 'no tensor'}. Export it with one of ${types}.`,
    );
  }
  const dimensions = dimensionsOf(shape, layout);
  if (!dimensions || !isChannels(dimensions[1])) {
    throw new UserError(
      `The input "${name}" of ${model} has the shape [${shape.map((size) => size ?? '?').join(', ')}], which is no batch ` +
        'of grey or RGB images. Export it as [batch, channels, height, width] or [batch, height, width, channels].',
    );
  }
  const [found, channels, height, width] = dimensions;
  return {
    input: name,
    type: type as InputShape['type'],
    layout: found,
    channels: channels as 1 | 3,
    height,
    width,
    ...(masks.length > 0 && { mask: masks[0] }),
  };
}
