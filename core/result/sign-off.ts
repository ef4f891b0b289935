import { z } from 'zod';
import { LIMIT_NAMES } from '../config/requirements.js';
import { GATE_SCOPES } from '../config/schema.js';
import { recipeSchema } from '../run/changes.js';
import { OUTCOMES } from '../verdict/outcome.js';
import { changedMetrics, estimate, maybe, number, rate } from './parts.js';

const outcome = z.enum(OUTCOMES);

export const conditions = z
  .object({
    preset: z.string().nullable().describe("Null where the conditions are the user's own"),
    operators: z.array(
      z.object({
        name: z.string(),
        family: z.string(),
        synthetic: z.boolean(),
        ranges: z.array(z.object({ parameter: z.string(), unit: z.string(), min: number, max: number })),
      }),
    ),
    maxSteps: number.describe('The most operators in one recipe'),
    gate: z.enum(GATE_SCOPES).describe('Which recipes had to reach minFidelity'),
    minFidelity: number,
  })
  .describe('What the run searched');

export const curve = z
  .object({
    model: z.string(),
    operator: z.string(),
    parameter: z.string().nullable().describe('Null for an operator with nothing to vary'),
    unit: z.string().nullable(),
    synthetic: z.boolean(),
    points: z.array(
      z.object({
        value: number,
        flipRate: number,
        interval: z.tuple([number, number]).describe('95%, of flipRate'),
        samples: number.describe('Those that could flip'),
        validShare: number.describe("Under 1 only where a change broke one of the domain's hard rules"),
      }),
    ),
    limit: number.describe('require.maxFlipRate, or else 0.1'),
    breakingPoint: maybe.describe('The mildest value at which flipRate passes the limit; null if it never does'),
  })
  .describe('One operator alone against its strength, on held-out samples and with no fidelity gate');

const measuredRecipe = z.object({
  id: z.string(),
  recipe: recipeSchema,
  description: z.string(),
  flips: rate.nullable(),
  validShare: number,
});

export const worstCase = measuredRecipe
  .extend({
    errors: z
      .array(z.object({ from: z.string(), to: z.string(), count: number }))
      .describe('The commonest ways in which its flips go, most first'),
    commonestAnswer: z
      .object({ to: z.string(), count: number })
      .nullish()
      .describe('What the most flips turn into, whatever they were'),
    metrics: changedMetrics.nullish().describe('In a task without one class a sample'),
  })
  .describe('The highest held-out flip rate of all the recipes that the run measured on this model');

export const worstCombination = measuredRecipe
  .extend({
    alone: z.array(z.object({ description: z.string(), flips: rate.nullable() })).describe('Each step on its own'),
    added: estimate.nullable().describe('Its flip rate less that of its worst step, with a paired interval'),
  })
  .describe('The worst challenge of several steps');

export const slice = z
  .object({
    kind: z.enum(['class', 'size', 'group']),
    name: z.string(),
    flips: rate,
    standsOut: z.boolean().describe('Whether it flips more than the other samples do, beyond noise'),
  })
  .describe('A part of the held-out samples under the worst case');

const check = z.object({
  model: z.string(),
  slice: z.string().nullable().describe('Null for all the samples'),
  name: z.enum(LIMIT_NAMES),
  limit: number,
  outcome,
  measured: rate.nullable().describe('On held-out samples; null if the slice has none'),
  challenge: z.string().nullable().describe('The id of the recipe that decides a maxFlipRate'),
  validShare: maybe,
  samplesNeeded: maybe.describe('Held-out samples that would settle an inconclusive check; null where none would'),
  stoppedEarly: z.literal(true).optional().describe('It would pass, but the run stopped early on a failure'),
  message: z.string(),
});

export const verdict = z.object({
  outcome: outcome.nullable().describe('Null without require'),
  model: z.string().nullable().describe('The model that the summary leads with'),
  summary: z.array(z.string()).describe('The findings, in a few sentences'),
  checks: z.array(check),
  samplesNeeded: maybe.describe('Held-out samples that would settle an inconclusive outcome; null where none would'),
  nextStep: z.string().nullable(),
  notProven: z.array(z.string()).describe('What a pass does not prove; empty for any other outcome'),
});

export type Conditions = z.output<typeof conditions>;
export type Curve = z.output<typeof curve>;
export type WorstCase = z.output<typeof worstCase>;
export type WorstCombination = z.output<typeof worstCombination>;
export type SliceFigures = z.output<typeof slice>;
export type Check = z.output<typeof check>;
export type Verdict = z.output<typeof verdict>;

export const NO_VERDICT: Verdict = {
  outcome: null,
  model: null,
  summary: [],
  checks: [],
  samplesNeeded: null,
  nextStep: null,
  notProven: [],
};
