import { z } from 'zod';

export const number = z.number();
export const maybe = number.nullable();
export const estimate = z
  .object({ value: number, low: number, high: number })
  .describe('A value with its 95% interval');
export const rate = estimate
  .extend({
    count: number,
    total: number,
    effective: number
      .optional()
      .describe('How many independent samples the interval rests on, where clusters make that fewer than total'),
  })
  .describe('count / total, with its 95% Wilson interval');

export const measure = estimate
  .extend({ name: z.string(), unit: z.enum(['share', 'number']), samples: number })
  .describe("A figure of the task's or the domain's own, such as MRR@10: its mean over held-out samples");

export const metrics = z.object({ accuracy: number.optional() }).catchall(number);

export const changedMetrics = z
  .object({ samples: number, clean: metrics, changed: metrics })
  .describe("The task's metrics on the held-out samples whose change is valid, before and after it");

export const figures = z.object({
  flips: rate.nullable().describe('Flips over the samples that are right when clean'),
  flipsWithinSelection: rate.nullable().describe('Flips over those of them that the recipe selects'),
  coverage: rate.nullable().describe('The share of the samples that the recipe selects'),
  valid: rate.nullable().describe('Changes that pass the fidelity gate, over the selected samples'),
  meanFidelity: maybe.describe('Over the valid changes'),
  cleanAccuracy: rate.nullable(),
  accuracyUnderChange: rate.nullable().describe('The share of all samples that are right when clean and do not flip'),
  alreadyWrong: number.describe('Samples that are wrong when clean, and so cannot flip'),
});
