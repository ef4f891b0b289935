import { z } from 'zod';
import { MOST_CLASSES } from './mask.js';

const share = z.number().gt(0).lt(1);
const label = z
  .number()
  .int()
  .min(0)
  .max(MOST_CLASSES - 1);

/** Keys of `data` that say how a mask is read. */
export const maskOptions = z.object({
  /** The values of pixels that are not judged. Default: 255, unless the masks are black and white. */
  ignore: z.union([z.number().int().min(0), z.array(z.number().int().min(0))]).optional(),
  /** For masks in colour: the `[red, green, blue]` of each value from 0. */
  colours: z
    .array(z.array(z.number().int().min(0).max(255)).length(3))
    .min(2)
    .optional(),
  /** The folder of masks, where it is not found beside the pictures. */
  masks: z.string().optional().meta({ path: true }),
});

/** Keys of `data` that say how an answer is judged. */
export const dataOptions = z.object({
  /** The least IoU at which a region is found. */
  minIou: share.default(0.5),
  /** The least share of a picture over which a class that is not in it is a false alarm. */
  minArea: share.default(0.005),
  /** The model's class, by name or number, for a class of the data. Null leaves the class out. */
  classMap: z.record(z.string(), z.union([z.string(), label, z.null()])).optional(),
  /** The model's class that is no region, or false for none. Once the settings are fitted it is never a name. */
  background: z.union([z.string(), label, z.literal(false)]).optional(),
});

export const MAP_KINDS = ['logits', 'probabilities', 'classes'] as const;
export type MapKind = (typeof MAP_KINDS)[number];

export const settingsSchema = dataOptions.extend({
  /** What the output holds. Until it is known, each output's values tell. */
  scores: z.enum(MAP_KINDS).optional(),
  /** The model's classes that the data has no labels for, and so calls background. */
  asBackground: z.array(label).optional(),
});

export type SegmentationSettings = z.output<typeof settingsSchema>;
