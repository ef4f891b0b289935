import { z } from 'zod';
import { storedModelSchema } from '../../../../core/run/changes.js';
import { preprocessingSchema } from '../../preprocess/encoding.js';
import { MAX_AXES, PIXEL_RANGES } from './options.js';

const whole = z.number().int().min(0);

/** A run's generative models and latent space, as plain data. */
export const setupSchema = z.object({
  generator: storedModelSchema,
  encoder: storedModelSchema.nullable(),
  pixels: z.enum(PIXEL_RANGES),
  /** The oracle: a second classifier, which checks that a generated picture still shows its class. */
  referee: z.object({
    model: storedModelSchema,
    output: z.string(),
    scores: z.enum(['logits', 'probabilities', 'binary-logit', 'binary-probability']),
    preprocessing: preprocessingSchema,
    accuracy: z.number(),
  }),
  /** The class that the generator and the oracle know each of the data's labels by. */
  classOf: z.array(z.tuple([z.string(), whole])),
  keepDetail: z.boolean(),
  isConditional: z.boolean(),
  /** The artifact with the `LatentSpace`, and how many axes that has. */
  space: z.hash('sha256'),
  axes: whole.min(1).max(MAX_AXES),
  radius: z.number().positive(),
  bound: z.number().positive(),
  /** The run's gate. */
  minFidelity: z.number(),
});

export type GenerativeSetup = z.output<typeof setupSchema>;
