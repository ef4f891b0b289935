import { z } from 'zod';

export const number = z.number();
export const maybe = number.nullable();
export const estimate = z
  .object({ value: number, low: number, high: number })
  .describe('A value with its 95% interval');
export const rate = estimate
  .extend({ count: number, total: number })
  .describe('count / total, with its 95% Wilson interval');

export const measure = estimate
  .extend({ name: z.string(), unit: z.enum(['share', 'number']), samples: number })
  .describe("A figure of the domain's own, such as MRR@10: its mean over held-out samples");
