// What the result of every kind of run has. Each kind adds its own figures.

import { z } from 'zod';
import { recipeSchema } from '../recipes/recipe.js';
import { maybe, number, rate } from './parts.js';

export const RESULT_FORMAT_VERSION = 2;

export const commonChallenge = z.object({
  id: z.string(),
  recipe: recipeSchema,
  description: z.string(),
  family: z.string().describe('The family of the step that the recipe would miss most'),
  families: z.array(z.string()),
  flipRate: number.describe('On held-out samples, averaged over the targets'),
  interval: z.tuple([number, number]).describe('95%, of flipRate'),
  validShare: number.describe('On held-out samples, averaged over the targets'),
  searchFlipRate: number.describe('On the search split, which chose the recipe and so flatters it'),
});

export const commonModel = z.object({
  name: z.string(),
  group: z.string(),
  file: z.string(),
  sha256: z.string(),
  preprocessing: z.object({ description: z.string() }),
  cleanAccuracy: maybe,
  clean: rate.nullable(),
});

export const commonRound = z.object({
  round: number,
  generations: number,
  queries: number,
  challenges: z.array(commonChallenge),
});

const generation = z.object({
  generation: number,
  queries: number,
  bestFlipRate: number.describe('On the search split'),
  meanDiversity: number,
  niches: number,
  qdScore: number,
});

export const commonResultSchema = z.object({
  formatVersion: z.literal(RESULT_FORMAT_VERSION),
  runId: z.string(),
  name: z.string(),
  status: z.enum(['running', 'paused', 'completed', 'failed', 'cancelled']),
  error: z.object({ message: z.string(), isUserError: z.boolean() }).nullable(),
  startedAt: z.string(),
  endedAt: z.string().nullable(),
  verdict: z.object({ outcome: z.string().nullable(), summary: z.array(z.string()) }),
  generations: number.describe("Done, over all the rounds' searches"),
  queries: number.describe("Of the rounds' searches"),
  digest: z.string().describe('Of the recipes, predictions and counts, without times or ids'),
  models: z.array(commonModel),
  challenges: z.array(commonChallenge),
  history: z.array(generation).describe("The first round's search"),
  rounds: z.array(commonRound),
  stoppedBy: z.enum(['rounds', 'time', 'plateau', 'tokens']).nullable(),
  cost: z.object({
    queries: z.record(z.string(), number).describe('By purpose'),
    searchSeconds: number,
  }),
  reviews: z
    .array(z.object({ challenge: z.string(), decision: z.enum(['accept', 'reject']), description: z.string() }))
    .describe('Rejected challenges are listed here alone'),
  changes: z
    .array(z.object({ at: z.string(), kind: z.string(), description: z.string() }))
    .describe('Each pause, resume, update, review and swap, in order'),
  notes: z.array(z.object({ level: z.enum(['info', 'warning']), text: z.string() })),
  seed: number,
  config: z.unknown().describe('With the defaults filled in'),
  versions: z.record(z.string(), z.string()),
});

export type CommonResult = z.output<typeof commonResultSchema>;
export type CommonChallenge = z.output<typeof commonChallenge>;
