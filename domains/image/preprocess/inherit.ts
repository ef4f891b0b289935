import { uniqueBy } from '../../../core/util/arrays.js';
import { hashOf } from '../../../core/util/hash.js';
import type { Conventions, ModelToFeed, Preprocessing } from '../../domain.js';
import type { ImageView } from '../image.js';
import type { ModelOptions } from '../options.js';
import { imageConventions, suitableSettings } from './conventions.js';
import type { ImageEncoding } from './encoding.js';
import { type InputShape, inputShapeOf, isPixelMask } from './input-shape.js';
import { ownSettings, type Settings } from './model-settings/index.js';
import { asWholePictures } from './whole-pictures.js';

/** A mean and std for floats say nothing about an integer input, nor do three of them about a grey one. */
function levelsCarryOver({ type, mean, std }: ImageEncoding, shape: InputShape): boolean {
  const isSameKind = type === shape.type || (type.startsWith('float') && shape.type.startsWith('float'));
  return isSameKind && Math.max(mean.length, std.length) <= shape.channels;
}

/** The collection's resize and crop, in proportion to another input. */
function resizingFor({ width, height }: ImageView, from: ImageView, isFree: boolean): Partial<ImageView> {
  const { resize, resizeAll, cropRounding, keepRatio } = from;
  if (keepRatio) return isFree ? { resize, resizeAll, keepRatio } : { resize: [height, width], resizeAll };
  if (resize === 'none') return { resize, resizeAll, cropRounding };
  return {
    resizeAll,
    cropRounding,
    resize:
      typeof resize === 'number'
        ? Math.round((resize * Math.max(width, height)) / Math.max(from.width, from.height))
        : [Math.round((resize[0] * height) / from.height), Math.round((resize[1] * width) / from.width)],
  };
}

/** The settings in a model's files, unless the collection's model had the same: its run may have overruled them. */
async function newSettings(model: ModelToFeed, shape: InputShape, view: ImageView, detect: boolean): Promise<Settings> {
  const own = view.working === undefined ? null : await ownSettings(model, shape);
  return own && (detect || hashOf(own.settings) !== view.ownSettings) ? own.settings : {};
}

export async function inheritedConventions(
  model: ModelToFeed,
  given: ModelOptions,
  { view, encoding }: Preprocessing<ImageView, ImageEncoding>,
  detect: boolean,
  task?: string,
): Promise<Conventions<ImageView, ImageEncoding>> {
  if (model.answer) return asWholePictures(view, given, model.name);
  if (view.whole) {
    // The collection's own model did its preprocessing itself, so there is none to inherit.
    const own = await imageConventions(model, given, async () => [view.height, view.width], task);
    const views = view.located ? own.views : own.views.slice(0, 1);
    return { ...own, views: views.map((each) => ({ ...each, working: view.working, border: view.border })) };
  }
  const stated = model.signature.inputs.find((input) => !isPixelMask(input))?.shape ?? [];
  const showsChannels = [stated[1], stated[3]].some((size) => size === 1 || size === 3);
  const layout = given.layout ?? (!showsChannels && encoding.layout === 'nhwc' ? 'nhwc' : undefined);
  const shape = inputShapeOf(model.signature, model.name, layout);
  const sides: [number, number] = [view.height, view.width];
  const own = suitableSettings(given, await newSettings(model, shape, view, detect), shape);

  const inherited: ModelOptions = { layout };
  const inheritsLevels = !detect && own.mean === undefined && levelsCarryOver(encoding, shape);
  if (!detect && !own.interpolation) inherited.interpolation = view.interpolation;
  if ((!detect || view.located) && !own.size && !(shape.height && shape.width)) inherited.size = sides;
  if (inheritsLevels) {
    const { mean, std, channelOrder } = encoding;
    // The scale follows from a mean or std of the user's, as it does in a run.
    const scale = (given.mean ?? given.std) === undefined ? encoding.scale : undefined;
    Object.assign(inherited, { mean, std, channelOrder, scale });
  }
  const { views, encodings, rivals, origin } = await imageConventions(
    model,
    { ...inherited, ...given },
    async () => sides,
    task,
  );
  const [first] = views;
  const { working, border, located } = view;
  const isRefitted =
    (given.resize ?? given.letterbox ?? (located && given.padding) ?? own.resize ?? own.letterbox) !== undefined;
  const isFree = (given.size ?? shape.height ?? shape.width) === null;
  const resizing: Partial<ImageView> =
    working === undefined
      ? // These pictures are cropped already, and a second crop would cut into what was judged.
        { resize: given.resize ?? [first.height, first.width], resizeAll: undefined }
      : { working, ...(!isRefitted && { ...resizingFor(first, view, isFree), letterbox: view.letterbox }) };
  const isChanged = (given.mean ?? given.std ?? given.scale ?? given.channelOrder) !== undefined;
  const usual = { ...first, ...resizing, border, located };
  // Where the truth has places, the letterbox matters as much as the levels.
  const others = located && (detect || isRefitted) ? views.map((each) => ({ ...each, working, border, located })) : [];
  return {
    views: uniqueBy([usual, ...others], ({ letterbox, resize }) => JSON.stringify([letterbox, resize])),
    encodings,
    rivals,
    origin: inheritsLevels ? `the collection's${isChanged ? ', with the given changes' : ''}` : origin,
  };
}
