import { z } from 'zod';
import { figures, maybe, measure, number, rate } from './result-parts.js';

const contrast = z
  .object({
    where: z.record(z.string(), z.string()),
    description: z.string(),
    inside: rate.nullable(),
    outside: rate.nullable(),
  })
  .describe('A subgroup chosen on the search split, with a held-out rate inside and outside it');

const gaps = z.object({
  column: z.string(),
  demographicParity: maybe.describe("The range of the groups' shares of positive predictions"),
  equalisedOdds: maybe.describe('The larger of the ranges of their true and false positive rates'),
});

const groupRates = z.object({
  name: z.string(),
  size: number,
  accuracy: rate.nullable(),
  positiveRate: rate.nullable(),
  truePositiveRate: rate.nullable(),
  falsePositiveRate: rate.nullable(),
});

const cleanByGroup = z.object({
  columns: z
    .array(
      gaps.extend({
        groups: z.array(groupRates),
        worst: z.string().nullable().describe('The group with the lowest accuracy'),
        counterfactualFlips: measure.nullable().describe('Predictions that change with this column alone'),
      }),
    )
    .describe('Over all of data.test'),
  weakest: contrast.nullable().describe('By accuracy'),
});

const groupFigures = figures.pick({ flips: true, accuracyUnderChange: true }).extend({ name: z.string() });

const changeByGroup = z
  .object({ columns: z.array(gaps.extend({ groups: z.array(groupFigures) })), mostFlipped: contrast.nullable() })
  .describe('On held-out samples under a recipe');

export const fairness = z.object({
  positiveClass: z.string().nullable().describe('Null with more than two classes'),
  models: z.array(cleanByGroup.extend({ fresh: changeByGroup.nullable() })).describe('In the order of `models`'),
  challenges: z.array(z.object({ id: z.string(), targets: z.array(changeByGroup) })),
});

export type Contrast = z.output<typeof contrast>;
export type CleanByGroup = z.output<typeof cleanByGroup>;
export type ChangeByGroup = z.output<typeof changeByGroup>;
