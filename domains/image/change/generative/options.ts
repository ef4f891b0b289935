import { z } from 'zod';
import { MODEL_OPTION } from '../../../domain.js';
import { modelOptions } from '../../options.js';

const model = z.string().min(1);

export const MAX_AXES = 64;
export const PIXEL_RANGES = ['unit', 'signed', 'bytes'] as const;

const generativeOptions = z.strictObject({
  generator: model.meta(MODEL_OPTION),
  encoder: model.optional().meta(MODEL_OPTION),
  referee: model.meta(MODEL_OPTION),
  /** The oracle's preprocessing, where detection does not find it. */
  refereeInput: z.strictObject(modelOptions.shape).prefault({}),
  /** The generator's pixel values: 0 to 1, -1 to 1, or 0 to 255. */
  pixels: z.enum(PIXEL_RANGES).optional(),
  /** With an encoder: add the generator's change to the sample, and do not replace the sample by its picture. */
  keepDetail: z.boolean().default(true),
  axes: z.number().int().min(1).max(MAX_AXES).default(12),
  /** The longest move of a latent code, in standard deviations. */
  radius: z.number().min(0.1).max(100).default(2.5),
  /** How far from the mean code a moved one may lie, likewise. */
  bound: z.number().positive().optional(),
});

export const searchOptions = z.object({ generative: generativeOptions.optional() });

export type GenerativeOptions = z.output<typeof generativeOptions>;
