import { z } from 'zod';
import { OBJECT_SIZES } from '../samples/parts.js';

const share = z.number().min(0).max(1);
const name = z.union([z.string(), z.number(), z.boolean()]).pipe(z.coerce.string());

const LIMITS = {
  maxFlipRate: share.optional(),
  minCleanAccuracy: share.optional(),
  minRobustAccuracy: share.optional(),
};
export type LimitName = keyof typeof LIMITS;
export type Limits = { [Name in LimitName]?: number };
export const LIMIT_NAMES = Object.keys(LIMITS) as LimitName[];

const NO_LIMIT = `give at least one of ${LIMIT_NAMES.join(', ')}`;
const hasLimit = (limits: Limits): boolean => LIMIT_NAMES.some((key) => limits[key] !== undefined);
export const limitsSchema = z.strictObject(LIMITS).refine(hasLimit, NO_LIMIT);

const slice = z
  .strictObject({
    class: name.optional(),
    size: z.enum(OBJECT_SIZES).optional(),
    where: z.record(z.string(), name).optional(),
    ...LIMITS,
  })
  .refine(hasLimit, NO_LIMIT)
  .refine(
    (each) => (each.class ?? each.size ?? each.where) !== undefined,
    'name its samples with "class", "size" or "where"',
  );

/** The limits that a model has to keep, overall and for slices of the samples. */
export const requireSchema = z
  .strictObject({
    ...LIMITS,
    eachClass: limitsSchema.optional(),
    eachGroup: limitsSchema.optional(),
    slices: z.array(slice).max(1000).optional(),
  })
  .refine((each) => hasLimit(each) || hasSliceLimits(each), NO_LIMIT);

export type Requirements = z.output<typeof requireSchema>;

export function hasSliceLimits(given: { eachClass?: Limits; eachGroup?: Limits; slices?: Limits[] }): boolean {
  return Boolean(given.eachClass ?? given.eachGroup ?? given.slices?.length);
}
