import { z } from 'zod';
import { recipeSchema } from '../run/changes.js';
import { estimate, maybe, number, rate } from './parts.js';

const incident = z.object({ operator: z.string(), recipe: recipeSchema, description: z.string() });

const rowSlice = z.object({
  description: z.string().describe('The rule that selects its rows'),
  columns: z.array(z.string()),
  share: rate.describe('Of the held-out rows'),
  inside: rate.describe('The share of its held-out rows that fail'),
  outside: rate,
  expected: number.describe('What inside would be if the slice were not weak'),
});

export const diagnosis = z
  .object({
    columns: z
      .array(
        incident.extend({
          column: z.string(),
          flips: rate.describe('On held-out rows, with every row hit'),
          accuracy: rate.nullable().describe('On the same rows; null without labels, and where rates count parts'),
          breakingShare: maybe.describe("The share of rows hit at which the flips reach the curves' limit"),
        }),
      )
      .describe('The most harmful first, each under the incident that silently flipped most on the search split'),
    incidents: z
      .array(
        incident.extend({
          columns: z.array(z.string()),
          flipRate: number,
          refused: z.boolean().describe('Whether most of its flips are errors or NaN, and so would be noticed'),
        }),
      )
      .describe('Each incident at its worst, with every row hit, on the search split'),
    weakSlices: z
      .array(rowSlice)
      .describe('Clean rows with more errors than the confidence or a fixed answer explains'),
    exposedSlices: z
      .array(rowSlice.extend({ challenge: z.string(), change: z.string() }))
      .describe('Rows that a challenge flips more often than other rows of their confidence'),
    populationShift: rowSlice
      .extend({ points: z.array(z.object({ share: number, accuracy: estimate })) })
      .nullable()
      .describe('The hardest slice, and the clean accuracy if it made up each share of the rows'),
    smallestChanges: z
      .object({
        flips: rate.describe('Held-out rows that a valid change of their own flips'),
        oneColumn: rate.describe('Those that a change to one column flips'),
        columns: z.array(z.object({ column: z.string(), rows: number })).describe('How often each is in such a change'),
        examples: z.array(z.object({ row: z.string(), change: z.string(), from: z.string(), to: z.string() })),
      })
      .nullable(),
  })
  .describe('Only for a table. No check of the verdict rests on it');

export type Diagnosis = z.output<typeof diagnosis>;
export type RowSlice = z.output<typeof rowSlice>;
