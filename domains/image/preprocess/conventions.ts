import { uniqueBy } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { hashOf } from '../../../core/util/hash.js';
import type { Conventions, ModelToFeed } from '../../domain.js';
import type { ImageView } from '../image.js';
import { SIDE } from '../image.js';
import type { ModelOptions } from '../options.js';
import type { ImageEncoding, Normalisation } from './encoding.js';
import { type InputShape, inputShapeOf } from './input-shape.js';
import { type DescribedModel, ownSettings, type Settings, type Sides } from './model-settings/index.js';
import { asWholePictures, wholePictureView } from './whole-pictures.js';

const unit = (mean: number[], std: number[]): Normalisation => ({ scale: 1 / 255, mean, std, channelOrder: 'rgb' });
const RAW: Normalisation = { scale: 1, mean: [0], std: [1], channelOrder: 'rgb' };
const ZERO_TO_ONE = unit([0], [1]);
const SIGNED = unit([0.5], [0.5]);
const IMAGENET = unit([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]);
const CIFAR_10_MEAN = [0.4914, 0.4822, 0.4465];
const CAFFE: Normalisation = { scale: 1, mean: [103.939, 116.779, 123.68], std: [1], channelOrder: 'bgr' };
const asBgr = (normalisation: Normalisation): Normalisation => ({ ...normalisation, channelOrder: 'bgr' });

const IMAGENET_SWAPPED = asBgr(IMAGENET);

const COLOUR = [
  IMAGENET,
  ZERO_TO_ONE,
  SIGNED,
  RAW,
  unit(CIFAR_10_MEAN, [0.247, 0.2435, 0.2616]),
  // Not CIFAR-10's true deviations, but those of a much-copied training script.
  unit(CIFAR_10_MEAN, [0.2023, 0.1994, 0.201]),
  CAFFE,
  IMAGENET_SWAPPED,
  ...[ZERO_TO_ONE, SIGNED, RAW].map(asBgr),
];
/** NanoDet's and Detectron2's: ImageNet's figures stay with their colours, where `asBgr` leaves them in their places. */
const IMAGENET_BGR = asBgr(unit(IMAGENET.mean.toReversed(), IMAGENET.std.toReversed()));
const MNIST = unit([0.1307], [0.3081]);
const FASHION_MNIST = unit([0.286], [0.353]);
const GREY = [ZERO_TO_ONE, SIGNED, MNIST, FASHION_MNIST, RAW];

const USUAL_SIDE = 224;
const USUAL_CROP_SHARE = 0.875;

function commonNormalisations({ type, channels }: InputShape, task?: string): Normalisation[] {
  // Two that differ so little would only tie, and a detector that takes BGR has the one that is right.
  const colour =
    task === 'detection' ? COLOUR.map((each) => (each === IMAGENET_SWAPPED ? IMAGENET_BGR : each)) : COLOUR;
  if (type.startsWith('float')) return channels === 1 ? GREY : colour;
  const levels = type === 'int8' ? { ...RAW, mean: [128] } : RAW;
  return channels === 1 ? [levels] : [levels, asBgr(levels)];
}

/** What the options state holds; the common conventions supply candidates for the rest. */
function normalisationsOf(options: Settings, shape: InputShape, model: string, task?: string): Normalisation[] {
  const listOf = (key: 'mean' | 'std', absent: number): number[] => {
    const values = [options[key] ?? absent].flat();
    if (values.length === shape.channels) return values;
    if (values.every((value) => value === values[0])) return [values[0]];
    throw new UserError(
      `"${key}" has ${values.length} values, but ${model} takes ${shape.channels === 1 ? 'grey' : 'RGB'} images. Set one value for each channel on the model.`,
    );
  };
  const { scale, channelOrder } = options;
  if (options.mean === undefined && options.std === undefined) {
    const common = commonNormalisations(shape, task)
      .filter((each) => !scale || Math.abs(each.scale / scale - 1) < 0.01)
      .filter((each) => !channelOrder || shape.channels === 1 || each.channelOrder === channelOrder);
    return (common.length > 0 ? common : [RAW]).map((each) => ({
      ...each,
      scale: scale ?? each.scale,
      channelOrder: channelOrder ?? each.channelOrder,
    }));
  }
  const [mean, std] = [listOf('mean', 0), listOf('std', 1)];
  const isInLevels = Math.max(...mean, ...std) > 2;
  return [{ scale: scale ?? (isInLevels ? 1 : 1 / 255), mean, std, channelOrder: channelOrder ?? 'rgb' }];
}

const sidesOf = (size: number | Sides): Sides => (typeof size === 'number' ? [size, size] : size);
const holds = (resize: number | Sides, crop: Sides): boolean => sidesOf(resize).every((side, i) => side >= crop[i]);

type Letterbox = ImageView['letterbox'];

/** YOLO's grey. */
const USUAL_PADDING = 114;
const TOP_LEFT = { place: 'top-left', fill: USUAL_PADDING } as const;
const CENTRE = { place: 'centre', fill: USUAL_PADDING } as const;

/** What is usual in a task whose truth has places, which no model of it crops. No letterbox is a stretch. */
const LOCATED_TASKS = new Map<string | undefined, { side: number; letterboxes: Letterbox[] }>([
  ['detection', { side: 640, letterboxes: [TOP_LEFT, CENTRE, undefined, { ...CENTRE, fill: 0 }] }],
  ['segmentation', { side: 512, letterboxes: [undefined, { ...TOP_LEFT, fill: 128 }] }],
]);

/** Undefined where the picture is resized and cropped. */
function letterboxesOf({ letterbox, padding, resize }: Settings, task?: string): Letterbox[] | undefined {
  if (letterbox === false) return resize ? undefined : [undefined];
  if (letterbox) return [{ place: letterbox === 'top-left' ? letterbox : 'centre', fill: padding ?? USUAL_PADDING }];
  if (padding !== undefined) return [TOP_LEFT, CENTRE].map(({ place }) => ({ place, fill: padding }));
  return resize ? undefined : LOCATED_TASKS.get(task)?.letterboxes;
}

function viewsOf(
  options: Settings,
  channels: 1 | 3,
  [height, width]: Sides,
  model: string,
  task?: string,
): ImageView[] {
  if (Math.min(height, width) < SIDE.min || Math.max(height, width) > SIDE.max) {
    throw new UserError(`${model} takes ${width}x${height} images; each side must be from ${SIDE.min} to ${SIDE.max}.`);
  }
  const letterboxes = letterboxesOf(options, task);
  if (letterboxes) {
    const interpolation = options.interpolation ?? (LOCATED_TASKS.has(task) ? 'opencv' : 'bilinear');
    const resize: Sides = [height, width];
    return letterboxes.map((letterbox) => ({
      width,
      height,
      channels,
      resize,
      resizeAll: true,
      letterbox,
      interpolation,
    }));
  }
  const longer = Math.max(height, width);
  const resizes: ImageView['resize'][] = options.resize
    ? [options.resize]
    : [...(longer >= USUAL_SIDE ? [Math.floor(longer / USUAL_CROP_SHARE)] : []), longer, [height, width]];
  return resizes.map((resize) => ({
    width,
    height,
    channels,
    resize,
    ...(options.resize && { resizeAll: true }),
    ...(options.keepRatio && { keepRatio: options.keepRatio }),
    ...(options.cropRounding && { cropRounding: options.cropRounding }),
    interpolation: options.interpolation ?? 'bilinear',
  }));
}

/** Those of a model's own settings that suit its input and that the user's leave open. */
export function suitableSettings(given: ModelOptions, beside: Settings, shape: InputShape): Settings {
  const { size, resize, keepRatio, letterbox, padding, scale, mean, std, ...rest } = beside;
  // Sizes go together, as do scale, mean and std: half of a set from each place would fit neither.
  const [height, width] = sidesOf(size ?? 0);
  const wanted = given.size === undefined ? [shape.height ?? height, shape.width ?? width] : sidesOf(given.size);
  const sizesSuit = size !== undefined && String(wanted) === String([height, width]);
  // An integer input takes raw levels, whatever the float model that it was made from took.
  const levelsSuit = (given.mean ?? given.std) === undefined && shape.type.startsWith('float');
  const isFitStated = (given.resize ?? given.letterbox) !== undefined;
  // Where the input cannot follow the picture, the way to fit it is open: the stated resize alone would crop it.
  const canFollow = !isFitStated && (given.size ?? given.padding ?? shape.height ?? shape.width) === null;
  const fit = keepRatio ? canFollow && { resize, keepRatio } : given.letterbox === undefined && { resize };
  return {
    ...rest,
    ...(!isFitStated && letterbox !== undefined && { letterbox, padding }),
    ...(sizesSuit && { size, ...fit }),
    ...(levelsSuit && { scale, mean, std }),
  };
}

function originOf(candidates: number, given: ModelOptions, options: Settings, source?: string): string {
  if (candidates > 1) return `the best of ${candidates} common conventions by clean accuracy`;
  if ((given.mean ?? given.std) !== undefined) return 'as given';
  if (options.mean !== undefined) return `from ${source}`;
  return (given.scale ?? given.channelOrder) === undefined ? 'as usual for its input type' : 'as given';
}

/** `dataSides` gives the size that the user's pictures share, if they do. */
export async function imageConventions(
  model: DescribedModel & Pick<ModelToFeed, 'answer'>,
  given: ModelOptions,
  dataSides: () => Promise<Sides | null>,
  task?: string,
): Promise<Conventions<ImageView, ImageEncoding>> {
  if (model.answer) {
    const view = LOCATED_TASKS.has(task)
      ? { ...wholePictureView(given, null), located: true as const }
      : wholePictureView(given, await dataSides());
    return asWholePictures(view, given, model.name);
  }
  const shape = inputShapeOf(model.signature, model.name, given.layout);
  const { input, type, layout, mask, height, width } = shape;
  const own = await ownSettings(model, shape);
  const options = { ...suitableSettings(given, own?.settings ?? {}, shape), ...given };
  const fitted = (sides: Sides): Sides => [height ?? sides[0], width ?? sides[1]];
  const stated = options.size === undefined ? null : sidesOf(options.size);
  if (stated && String(fitted(stated)) !== String(stated)) {
    throw new UserError(
      `"size" differs from the ${width ?? '?'}x${height ?? '?'} that ${model.name} is fixed to. Leave it out.`,
    );
  }
  const located = LOCATED_TASKS.get(task);
  const usual = sidesOf(located?.side ?? USUAL_SIDE);
  const wanted = stated ? [stated] : (height && width) || located ? [usual] : [(await dataSides()) ?? usual, usual];
  const sizes = uniqueBy(wanted.map(fitted), String);
  // Of two guesses at the size, one that "resize" is too small for is dropped.
  const possible = sizes.filter((sides) => holds(given.resize ?? sides, sides));
  if (possible.length === 0) {
    throw new UserError(
      `"resize" is smaller than the ${sizes[0][1]}x${sizes[0][0]} that ${model.name} takes. Raise it, or leave it out.`,
    );
  }

  const normalisations = uniqueBy(normalisationsOf(options, shape, model.name, task), (each) => JSON.stringify(each));
  const encodings = normalisations.map(
    (normalisation): ImageEncoding => ({ input, type, layout, ...(mask && { mask }), ...normalisation }),
  );
  const [first] = encodings;
  const otherOrder = first.channelOrder === 'rgb' ? 'bgr' : 'rgb';
  const isOrderStated =
    shape.channels === 3 && encodings.every(({ channelOrder }) => channelOrder === first.channelOrder);
  return {
    views: possible
      .flatMap((sides) => viewsOf(options, shape.channels, sides, model.name, task))
      .map((view) => ({
        ...view,
        ...(located && { located: true as const }),
        ...(own && { ownSettings: hashOf(own.settings) }),
      })),
    encodings,
    rivals: isOrderStated ? encodings.map((each) => ({ ...each, channelOrder: otherOrder })) : [],
    origin: originOf(normalisations.length, given, options, own?.source),
  };
}
