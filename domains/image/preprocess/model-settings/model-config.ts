import { z } from 'zod';
import { type Fields, isObject } from '../../../../files/json.js';
import { MODEL_CONFIG } from '../../../../models/companions.js';
import { INTERPOLATIONS } from '../../image.js';
import { modelOptions } from '../../options.js';
import type { InputShape } from '../input-shape.js';
import { perChannel, type Settings, type Sides, settingsFrom } from './settings.js';

const inputSize = z
  .tuple([z.number(), z.number(), z.number()])
  .transform(([, height, width]): Sides => [height, width]);

const timmSchema = z.object({
  input_size: inputSize,
  test_input_size: inputSize.nullish(),
  crop_pct: z.number().positive().nullish(),
  test_crop_pct: z.number().positive().nullish(),
  crop_mode: z.string().nullish(),
  interpolation: z.enum(INTERPOLATIONS).catch('bicubic'),
  mean: perChannel,
  std: perChannel,
});

/** What timm's own evaluation does, at the size that the model is fixed to or else was trained at. */
export function timmSettings(config: Fields, model: string, shape: InputShape): Settings | null {
  // Early files have these keys at their top.
  const stated = config.pretrained_cfg ?? (config.architecture && config.input_size ? config : undefined);
  if (!stated) return null;
  return settingsFrom(`The ${MODEL_CONFIG} beside ${model}`, stated, timmSchema, (timm) => {
    const size: Sides = [shape.height ?? timm.input_size[0], shape.width ?? timm.input_size[1]];
    const isTestSize = String(size) === String(timm.test_input_size) && String(size) !== String(timm.input_size);
    const share = (isTestSize ? timm.test_crop_pct : undefined) ?? timm.crop_pct ?? 0.875;
    const enlarged = size.map((side) => Math.floor(side / share));
    // The mode `border` pads with the mean's colour, which no view does, so its resizing is detected.
    const resize = { center: Math.max(...enlarged), squash: enlarged }[timm.crop_mode ?? 'center'];
    const { interpolation, mean, std } = timm;
    return { size, resize, interpolation, scale: 1 / 255, mean, std, channelOrder: 'rgb' };
  });
}

/** The `image_size` of a Hugging Face model. */
export function statedSize(config: Fields): Settings | null {
  const { image_size } = isObject(config.vision_config) ? config.vision_config : config;
  const { data: size } = modelOptions.shape.size.safeParse(image_size);
  return size ? { size } : null;
}
