import { z } from 'zod';
import { GAP_FIGURES } from '../statistics/fairness.js';
import { estimate, figures, maybe, measure, number, rate } from './parts.js';

const contrast = z
  .object({
    where: z.record(z.string(), z.string()),
    description: z.string(),
    inside: rate.nullable(),
    outside: rate.nullable(),
    difference: estimate.describe('Inside less outside'),
  })
  .describe('A subgroup chosen on the search split, with a held-out rate that is worse inside it than outside');

const groupRate = z.object({ name: z.string(), rate });

const supportedGap = z.object({
  figure: z.enum(GAP_FIGURES),
  lower: groupRate,
  higher: groupRate,
  difference: estimate.describe('Higher less lower'),
});

const gaps = z.object({
  column: z.string(),
  demographicParity: maybe.describe("The range of the groups' shares of positive predictions"),
  equalisedOdds: maybe.describe('The larger of the ranges of their true and false positive rates'),
  gaps: z
    .object({
      demographicParity: estimate.nullable(),
      equalisedOdds: estimate.nullable(),
      selectionRatio: estimate.nullable().describe('The lowest share of positive predictions over the highest'),
      accuracy: estimate.nullable().describe("The range of the groups' accuracies"),
    })
    .describe('With intervals that hold for all pairs of groups at once'),
  supported: z
    .array(supportedGap)
    .describe(
      'For each figure, the two groups whose gap has the highest lower end, if that is above 0; the highest first',
    ),
});

const groupRates = z.object({
  name: z.string(),
  size: number,
  accuracy: rate.nullable(),
  positiveRate: rate.nullable(),
  baseRate: rate.nullable().describe('The share whose label is the positive class'),
  truePositiveRate: rate.nullable(),
  falsePositiveRate: rate.nullable(),
});

const cleanByGroup = z.object({
  columns: z
    .array(
      gaps.extend({
        groups: z.array(groupRates),
        worst: z.string().nullable().describe('The group with the lowest accuracy; null if none has an error'),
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
