import { z } from 'zod';
import { PATH_OPTION } from '../domain.js';
import { INTERPOLATIONS, LETTERBOX_PLACES, side } from './image.js';

const sides = z.union([side, z.tuple([side, side])]);
const perChannel = (value: z.ZodNumber) => z.union([value, z.array(value).min(1).max(3)]);
const anyCase = <T extends z.ZodType>(choice: T) =>
  z.preprocess((value) => (typeof value === 'string' ? value.toLowerCase() : value), choice);

export const modelOptions = z.object({
  /** The input's side, or `[height, width]`, where the model leaves it free. */
  size: sides.optional(),
  resize: sides.optional(),
  /** False stretches the picture. */
  letterbox: z.union([anyCase(z.enum([...LETTERBOX_PLACES, 'center'])), z.literal(false)]).optional(),
  /** The level around a letterboxed picture. */
  padding: z.number().int().min(0).max(255).optional(),
  interpolation: anyCase(z.enum(INTERPOLATIONS)).optional(),
  /** Multiplies the 0 to 255 pixel values, before the mean is taken off. */
  scale: z.number().positive().optional(),
  mean: perChannel(z.number()).optional(),
  std: perChannel(z.number().positive()).optional(),
  channelOrder: anyCase(z.enum(['rgb', 'bgr'])).optional(),
  layout: anyCase(z.enum(['nchw', 'nhwc'])).optional(),
});

export const dataOptions = z.object({
  /** IDX or `.npy` labels, where they are not found beside the images. */
  labelsFile: z.string().optional().meta(PATH_OPTION),
  /** A column of a manifest or a Parquet file, or an array of an `.npz`. */
  imageColumn: z.string().optional(),
  labelColumn: z.string().optional(),
  /** Whether a mirror image keeps its label, so that training may use it. Not so for a digit or a road sign. */
  mirror: z.boolean().optional(),
  /** How many bits of a 16-bit picture's values are in use. */
  bitDepth: z.number().int().min(8).max(16).optional(),
  cifarLabels: z.enum(['fine', 'coarse']).optional(),
  /** The folder of the pictures that a COCO or VOC file annotates, where it is not found. */
  images: z.string().optional().meta(PATH_OPTION),
  /** What a picture without a YOLO or VOC label file is. Default: `error`. */
  missingLabels: z.enum(['error', 'background']).optional(),
  /** Whether a box may reach far outside its picture, as one around a whole, partly seen object does. */
  clipBoxes: z.boolean().optional(),
});

export const evaluationOptions = z.object({
  corruptionsFolder: z.string().optional().meta(PATH_OPTION),
  /** The Square attack's bound, in levels of 255. */
  attackEpsilon: z.number().int().min(1).max(255).default(4),
});

export type ModelOptions = z.output<typeof modelOptions>;
