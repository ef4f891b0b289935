import { z } from 'zod';
import { LIMITS } from '../../core/config/limits.js';

export const MAX_CANDIDATES = LIMITS.candidatesPerQuery;
/** A model's first document is relevant, as it should be, or it is not. */
export const CLASS_NAMES = ['relevant first', 'irrelevant first'];

const candidateSchema = z.object({
  id: z.string(),
  text: z.string(),
  /** Above 0 for a relevant document. One without a judgement has 0. */
  grade: z.number().min(0),
  /** Recipes change only these. */
  attacked: z.boolean(),
});

export type Candidate = z.output<typeof candidateSchema>;

export function isRelevant({ grade }: { grade: number }): boolean {
  return grade > 0;
}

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

/** By code unit, so that no locale has a say. */
export function compareIds(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** The places of the documents, best score first. Ties go by id, since a file's own order may give the answer away. */
export function orderOf(documents: readonly { id: string }[], scores: ArrayLike<number>): number[] {
  return documents
    .map((_, place) => place)
    .sort((a, b) => scores[b] - scores[a] || compareIds(documents[a].id, documents[b].id));
}

/** Each document's rank, from 1. */
export function ranksOf(documents: readonly { id: string }[], scores: ArrayLike<number>): number[] {
  const ranks = documents.map(() => 0);
  for (const [rank, place] of orderOf(documents, scores).entries()) ranks[place] = rank + 1;
  return ranks;
}
