import { z } from 'zod';
import { LIMITS } from '../config/limits.js';

// Workflows validate updates with this file, so it must import nothing of Node's.

const share = z.number().min(0).max(1);
const amount = z.number().int().min(1).max(1e12);
const isNotEmpty = (fields: object): boolean => Object.values(fields).filter((value) => value !== undefined).length > 1;

export const recipeSchema = z.object({
  steps: z
    .array(z.object({ operator: z.string(), parameters: z.record(z.string(), z.number()) }))
    .min(1)
    .max(LIMITS.recipeSteps),
  select: z
    .discriminatedUnion('kind', [
      z.object({ kind: z.literal('class'), label: z.number().int().min(0) }),
      z.object({ kind: z.literal('group'), where: z.record(z.string(), z.string()) }),
      // The margin is the target's top probability less its second, on the clean sample.
      z.object({ kind: z.literal('low-margin'), below: z.number() }),
    ])
    .optional(),
});

/** A collection may hold one of these, and its names become paths. */
export const storedModelSchema = z
  .object({
    kind: z.string().optional(),
    main: z.string(),
    files: z.record(
      z.string().refine((name) => !name.split(/[\\/]/).includes('..'), 'must stay inside the folder'),
      z.hash('sha256'),
    ),
  })
  .refine(({ main, files }) => Object.hasOwn(files, main), 'its main file must be one of its files');

const budget = { queries: amount.optional(), generations: amount.optional(), rounds: amount.optional() };

/** What can be asked of a run after its start. */
export const changeSchema = z.discriminatedUnion('kind', [
  z
    .strictObject({
      kind: z.literal('weights'),
      challenge: share.optional(),
      diversity: share.optional(),
      complexity: share.optional(),
      novelty: share.optional(),
    })
    .refine(isNotEmpty, 'name at least one of challenge, diversity, complexity and novelty'),
  z.strictObject({ kind: z.literal('budget'), ...budget }).refine(isNotEmpty, 'name queries, generations or rounds'),
  z.strictObject({ kind: z.literal('extend'), ...budget }).refine(isNotEmpty, 'name queries, generations or rounds'),
  z.strictObject({ kind: z.literal('inject'), recipe: recipeSchema.strict() }),
  z.strictObject({
    kind: z.literal('target'),
    /** An entry as under `models` in a config. */
    model: z.looseObject({ path: z.string() }),
    /** The name of the target that it takes the place of. */
    replace: z.string().optional(),
    /** The model as the client has stored it. The worker refuses a change without it. */
    loaded: z
      .object({ name: z.string(), stored: storedModelSchema, classNames: z.array(z.string()).optional() })
      .optional(),
  }),
  z
    .strictObject({
      kind: z.literal('review'),
      challenge: z.string().optional(),
      decision: z.enum(['accept', 'reject', 'undecided']).optional(),
      /** A run that waits for this review goes on only when it is finished, and not with the last decision. */
      hold: z.boolean().optional(),
      finish: z.literal(true).optional(),
    })
    .refine(
      ({ challenge, decision, hold, finish }) =>
        finish ? !challenge && !decision && !hold : challenge !== undefined && decision !== undefined,
      'name a challenge and a decision, or finish alone',
    ),
]);

export type Change = z.output<typeof changeSchema>;
export type ChangeOf<K extends Change['kind']> = Extract<Change, { kind: K }>;
export type Decision = 'accept' | 'reject';

/** Why a value is no change, or null if it is one. */
export function problemWith(change: unknown): string | null {
  const issue = changeSchema.safeParse(change).error?.issues[0];
  if (!issue) return null;
  return `The change is not valid${issue.path.length > 0 ? ` at "${issue.path.join('.')}"` : ''}: ${issue.message}.`;
}
