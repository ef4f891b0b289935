import { z } from 'zod';
import { LIMITS } from '../../core/config/limits.js';
import { isRelevant } from '../../tasks/ranking/lists.js';

export const MAX_CANDIDATES = LIMITS.candidatesPerQuery;

const candidateSchema = z.object({
  id: z.string(),
  text: z.string(),
  /** Above 0 for a relevant document. One without a judgement has 0. */
  grade: z.number().min(0),
  /** Recipes change only these. */
  attacked: z.boolean(),
});

export type Candidate = z.output<typeof candidateSchema>;

/** The sample of this domain: a query with the documents that a ranker puts in order. */
export const querySchema = z.object({
  id: z.string(),
  text: z.string(),
  /** In the first stage's order. */
  candidates: z
    .array(candidateSchema)
    .max(MAX_CANDIDATES)
    .refine((all) => all.some(isRelevant) && !all.every(isRelevant), 'needs a relevant and an irrelevant document')
    .refine((all) => !all.some((each) => each.attacked && isRelevant(each)), 'has a relevant document under attack'),
  /** The highest grades that the query has, among its candidates or not, best first. */
  idealGrades: z.array(z.number().min(0)),
});

export type Query = z.output<typeof querySchema>;
