import { z } from 'zod';
import { UserError } from '../../core/util/errors.js';
import { refuseNewer } from '../../core/util/format-version.js';
import { readJson } from '../../files/json.js';
import type { SavedSubset } from './estimate.js';
import { SUBSET_FORMAT_VERSION } from './index.js';

const subsetSchema = z
  .object({
    formatVersion: z.literal(SUBSET_FORMAT_VERSION),
    items: z.array(z.string()).min(1),
    sources: z.array(z.string()),
    predictor: z.object({
      intercept: z.number(),
      weights: z.array(z.number()),
      means: z.array(z.number()),
      radius: z.number().min(0),
      bounds: z.tuple([z.number(), z.number()]),
    }),
  })
  .refine(({ items, sources, predictor }) =>
    [sources, predictor.weights, predictor.means].every(({ length }) => length === items.length),
  );

/** A path is that of a file which `aeb pool compress` wrote. */
export async function subsetFrom(given: string | SavedSubset): Promise<SavedSubset> {
  if (typeof given !== 'string') return given;
  const saved = await readJson(given);
  refuseNewer(given, saved, SUBSET_FORMAT_VERSION);
  const parsed = subsetSchema.safeParse(saved);
  if (parsed.success) return parsed.data;
  throw new UserError(`${given} is not a subset as this version of "aeb pool compress" writes it. Compress again.`);
}
