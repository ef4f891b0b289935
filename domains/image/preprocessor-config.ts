import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf, UserError } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import { parseJson } from '../files/json.js';
import { readTextFile } from '../files/text.js';
import { type ModelOptions, modelOptions } from './options.js';

export const PREPROCESSOR_CONFIG = 'preprocessor_config.json';

const size = z.union([
  z.number(),
  z
    .object({ height: z.number(), width: z.number() })
    .transform(({ height, width }): [number, number] => [height, width]),
  z.object({ shortest_edge: z.number() }).transform(({ shortest_edge }) => ({ shorterSide: shortest_edge })),
]);
const perChannel = z.union([z.number(), z.array(z.number())]);

const schema = z.object({
  size: size.nullish(),
  crop_size: size.nullish(),
  crop_pct: z.number().nullish(),
  do_center_crop: z.boolean().nullish(),
  do_rescale: z.boolean().nullish(),
  do_normalize: z.boolean().nullish(),
  do_flip_channel_order: z.boolean().nullish(),
  rescale_offset: z.boolean().nullish(),
  include_top: z.boolean().nullish(),
  rescale_factor: z.number().nullish(),
  image_mean: perChannel.nullish(),
  image_std: perChannel.nullish(),
  resample: z.number().nullish(),
});

/** By Pillow's numbers for them. */
const INTERPOLATIONS = ['nearest', 'lanczos', 'bilinear', 'bicubic'] as const;
/** ConvNeXt's processor, which the ResNets share, stretches from this size on and crops below it. */
const STRETCH_FROM = 384;

function sizesOf(config: z.output<typeof schema>): Pick<ModelOptions, 'size' | 'resize'> {
  const plain = (value: z.output<typeof size>): number | [number, number] =>
    typeof value === 'object' && 'shorterSide' in value ? value.shorterSide : value;
  if (!config.size) return {};
  const given = plain(config.size);
  const enlarged = (side: number): number => Math.floor(side / (config.crop_pct ?? 1));
  if (config.crop_size && config.do_center_crop !== false) {
    return { size: plain(config.crop_size), resize: typeof given === 'number' ? enlarged(given) : given };
  }
  if (typeof given !== 'number') return { size: given, resize: given };
  const crops = config.crop_pct ? given < STRETCH_FROM : typeof config.size === 'object';
  return { size: given, resize: crops ? enlarged(given) : [given, given] };
}

function levelsOf(config: z.output<typeof schema>): Pick<ModelOptions, 'mean' | 'std'> {
  const normalises = config.do_normalize !== false;
  // The file leaves these to its processor's defaults, which differ from one to the next, so they are detected.
  if (normalises && (config.image_mean ?? config.image_std ?? null) === null) return {};
  const [mean, std] = normalises ? [config.image_mean ?? 0, config.image_std ?? 1] : [0, 1];
  // EfficientNet's processor can take 1 off after scaling, and can divide by the deviation a second time.
  return {
    mean: [mean].flat().map((value) => (config.rescale_offset ? value + 1 : value)),
    std: [std].flat().map((value) => (config.include_top ? value * value : value)),
  };
}

/** The settings in a Hugging Face `preprocessor_config.json` beside the model, if there is one. */
export async function readPreprocessorConfig(folder: string, model: string): Promise<ModelOptions | null> {
  const path = join(folder, PREPROCESSOR_CONFIG);
  if (!existsSync(path)) return null;
  const where = `The ${PREPROCESSOR_CONFIG} beside ${model}`;
  const json = parseJson(where, await readTextFile(path, LIMITS.configBytes), 'Correct or remove it.');
  try {
    const config = schema.parse(json);
    return modelOptions.parse({
      ...sizesOf(config),
      interpolation: INTERPOLATIONS[config.resample ?? 2],
      scale: config.do_rescale === false ? 1 : (config.rescale_factor ?? 1 / 255),
      ...levelsOf(config),
      channelOrder: config.do_flip_channel_order ? 'bgr' : 'rgb',
    });
  } catch (error) {
    const cause = error instanceof z.ZodError ? `"${error.issues[0].path.join('.')}" is not usable` : messageOf(error);
    throw new UserError(`${where} cannot be read: ${cause}. Correct or remove it.`);
  }
}
