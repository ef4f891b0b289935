import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { LIMITS } from '../../../../core/config/limits.js';
import { mean } from '../../../../core/statistics/index.js';
import { isObject, parseJson } from '../../../../files/json.js';
import { readTextFile } from '../../../../files/text.js';
import { type Processor, processorNamed } from './processors.js';
import { perChannel, type Settings, type Sides, settingsFrom } from './settings.js';

export const PREPROCESSOR_CONFIG = 'preprocessor_config.json';

const sides = z
  .object({ height: z.number(), width: z.number() })
  .transform(({ height, width }): Sides => [height, width]);
const size = z.union([
  z.number(),
  z.tuple([z.number(), z.number()]),
  sides,
  z.object({ shortest_edge: z.number(), longest_edge: z.number().nullish() }),
  z.object({ longest_edge: z.number() }).transform((size) => ({ ...size, shortest_edge: size.longest_edge })),
  z.object({ max_height: z.number(), max_width: z.number() }).transform(({ max_height, max_width }) => ({
    shortest_edge: Math.min(max_height, max_width),
    longest_edge: Math.max(max_height, max_width),
  })),
]);

const schema = z
  .object({
    size,
    crop_size: size,
    crop_pct: z.number().positive(),
    max_size: z.number(),
    pad_size: sides,
    do_pad: z.boolean(),
    do_resize: z.boolean(),
    do_center_crop: z.boolean(),
    do_rescale: z.boolean(),
    do_normalize: z.boolean(),
    do_flip_channel_order: z.boolean(),
    rescale_offset: z.boolean(),
    include_top: z.boolean(),
    rescale_factor: z.number(),
    image_mean: perChannel,
    image_std: perChannel,
    resample: z.number(),
  })
  .partial();

type Config = z.output<typeof schema>;

/** By Pillow's numbers for them. */
const INTERPOLATIONS = ['nearest', 'lanczos', 'bilinear', 'bicubic'] as const;
/** ConvNeXt's processor, which the ResNets share, stretches from this size on and crops below it. */
const STRETCH_FROM = 384;

const plain = (value: z.output<typeof size>): number | Sides =>
  typeof value === 'object' && 'shortest_edge' in value ? value.shortest_edge : value;

/** Of a processor that is not known, the keys of its file tell what they can. */
function likelyProcessor({ crop_pct, crop_size }: Config): Processor {
  return {
    resizing: crop_pct ? (crop_size ? 'poolformer' : 'convnext') : undefined,
    isShorterSide: Boolean(crop_pct ?? crop_size),
    defaults: {},
  };
}

/** YOLOS cuts each side down to whole patches. */
const YOLOS_MULTIPLE = 16;

/** What a detector's processor does, which keeps the whole picture and its ratio. Null for any other. */
function wholePicture(config: Config, { resizing }: Processor): Settings | null {
  const { size, pad_size } = config;
  if (!size || Array.isArray(size) || config.do_resize === false) return null;
  const stated = typeof size === 'number' ? undefined : size.longest_edge;
  const isCropped = config.crop_size !== undefined && config.do_center_crop === true;
  if (resizing !== 'detr' && resizing !== 'yolos' && (!stated || isCropped)) return null;
  if (pad_size && config.do_pad !== false) {
    // It pads with 0 after normalising, which is the mean's colour.
    const level = config.do_normalize === false ? 0 : (mean([config.image_mean ?? 0].flat()) ?? 0);
    return { size: pad_size, letterbox: 'top-left', padding: Math.round(level <= 1 ? 255 * level : level) };
  }
  const side = plain(size);
  const longest = stated ?? config.max_size ?? 0;
  return { size: side, resize: side, keepRatio: { longest, multiple: resizing === 'yolos' ? YOLOS_MULTIPLE : 1 } };
}

function sizesOf(config: Config, processor: Processor): Settings {
  const whole = wholePicture(config, processor);
  if (whole) return whole;
  const { resizing, isShorterSide } = processor;
  const crop = config.crop_size && config.do_center_crop !== false ? plain(config.crop_size) : undefined;
  if (config.do_resize === false) return crop ? { size: crop, resize: 'none' } : {};
  if (!config.size) return {};
  const given: number | Sides =
    typeof config.size === 'number' && !isShorterSide ? [config.size, config.size] : plain(config.size);
  const enlarged = (side: number): number => Math.floor(side / (config.crop_pct ?? 1));
  // It crops a share of the shorter side and then resizes, which comes to nearly the same.
  if (resizing === 'perceiver' && crop) return { size: given, resize: [crop].flat()[0] };
  if (typeof given !== 'number') {
    if (resizing !== 'poolformer') return { size: crop ?? given, resize: given };
    const [height, width] = given.map(enlarged);
    return { size: crop ?? given, resize: height === width ? height : [height, width] };
  }
  if (resizing === 'convnext' && given >= STRETCH_FROM) return { size: crop ?? given, resize: [given, given] };
  if (resizing === 'levit') return { size: crop ?? given, resize: Math.floor((256 / 224) * given) };
  return { size: crop ?? given, resize: resizing ? enlarged(given) : given };
}

function levelsOf(config: Config): Pick<Settings, 'mean' | 'std'> {
  const { image_mean, image_std, include_top, rescale_offset } = config;
  const normalises = config.do_normalize !== false;
  // An unknown processor's defaults are detected.
  if (normalises && (image_mean ?? image_std) === undefined) return {};
  // EfficientNet's processor can take 1 off after scaling, and can divide by the deviation once more.
  const divisions = Number(normalises) + Number(include_top ?? false);
  return {
    mean: [normalises ? (image_mean ?? 0) : 0].flat().map((value) => (rescale_offset ? value + 1 : value)),
    std: [divisions > 0 ? (image_std ?? 1) : 1].flat().map((value) => value ** divisions),
  };
}

/**
 * The settings in a Hugging Face `preprocessor_config.json` beside the model, if there is one. A file that does not
 * name its processor has the one of `modelType`.
 */
export async function readPreprocessorConfig(folder: string, model: string, modelType = ''): Promise<Settings | null> {
  const path = join(folder, PREPROCESSOR_CONFIG);
  if (!existsSync(path)) return null;
  const where = `The ${PREPROCESSOR_CONFIG} beside ${model}`;
  const json = parseJson(where, await readTextFile(path, LIMITS.configBytes), 'Correct or remove it.');
  const stated = isObject(json) ? Object.fromEntries(Object.entries(json).filter(([, value]) => value !== null)) : null;
  const name = String(stated?.image_processor_type ?? stated?.feature_extractor_type ?? modelType);
  // A timm model's settings are in its config.json.
  if (/^timm/i.test(name)) return null;
  const known = processorNamed(name);
  return settingsFrom(where, stated && { ...known?.defaults, ...stated }, schema, (config) => ({
    ...sizesOf(config, known ?? likelyProcessor(config)),
    cropRounding: 'down',
    interpolation: INTERPOLATIONS[config.resample ?? 2],
    scale: config.do_rescale === false ? 1 : (config.rescale_factor ?? 1 / 255),
    ...levelsOf(config),
    channelOrder: config.do_flip_channel_order ? 'bgr' : 'rgb',
  }));
}
