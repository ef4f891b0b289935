// A challenge can be rejected after the figures that rest on it were stored. These join them by its id.
import { isDeepStrictEqual } from 'node:util';
import { recipeId } from '../core/recipes/recipe.js';
import type { Comparison, RoundTraining, RunResult } from '../core/result/schema.js';
import { figuresOf, flipsOf } from '../core/samples/outcomes.js';
import { bootstrapRatioDifference } from '../core/statistics/index.js';
import { worstOf } from '../core/verdict/cases.js';
import type { StoredComparison } from '../core/verdict/comparison.js';
import { robustDifference, toughnessOf } from '../core/verdict/toughness.js';
import type { Evaluation } from '../db/kinds.js';
import type { ModelEvidence } from './evidence.js';
import type { RunRecord } from './record.js';

/** Its `before` and `after` belong to one challenge, and are shown only beside that one. */
export function trainingOf({ search, end }: RunRecord['rounds'][number]): RoundTraining | null {
  if (!end) return null;
  const { training } = end;
  const first = search.collection[0]?.challenge;
  const isOwn =
    training.challenge === undefined
      ? isDeepStrictEqual(training.before, first?.targets[0])
      : training.challenge === first?.id;
  return isOwn ? training : { ...training, before: null, after: null };
}

/** A column is empty once its challenge is no longer its round's first. */
export function matrixOf({ roundMatrix, rounds }: RunRecord): RunResult['matrix'] {
  if (!roundMatrix?.matrix) return null;
  const stands = roundMatrix.matrix.rounds.map((round, column) => {
    const { collection, confirmations } = rounds[round - 1].search;
    return collection[0]?.challenge.id === (roundMatrix.challenges[column] ?? confirmations[0]?.challenge.id);
  });
  const flipRates = roundMatrix.matrix.flipRates.map((row) =>
    row.map((rate, column) => (stands[column] ? rate : null)),
  );
  return { ...roundMatrix.matrix, flipRates };
}

/** Where a model's worst recipe has been rejected since, its next worst stands in. */
export function evaluationOf(record: RunRecord, evidence: ModelEvidence[]): Evaluation | null {
  const { evaluation, models, reviews, run } = record;
  const rejected = new Set(reviews.filter(({ decision }) => decision === 'reject').map(({ challenge }) => challenge));
  const isStale = (evaluation?.models ?? []).map(({ fresh }) => fresh !== null && rejected.has(recipeId(fresh.recipe)));
  if (!evaluation || !isStale.includes(true)) return evaluation;
  const next = evidence.map(({ cases, baseline }) => worstOf(cases, baseline));
  const flipsFor = (place: number): ReturnType<typeof flipsOf> | undefined => {
    const outcomes = isStale[place] ? next[place]?.outcomes : models[place].scores?.worst?.heldOut;
    return outcomes && flipsOf(outcomes, models[place].baseline);
  };
  const placeOf = (wanted: string): number => models.findIndex(({ group }) => group === wanted);
  return {
    ...evaluation,
    models: evaluation.models.map((figures, place) => {
      const worst = next[place];
      if (!isStale[place] || !worst) return isStale[place] ? { ...figures, fresh: null } : figures;
      const { flips, valid } = figuresOf(worst.outcomes, models[place].baseline);
      const { description, recipe } = worst;
      const foundAgainst = models[place].scores?.met.find(({ id }) => id === worst.id)?.foundAgainst;
      const fresh = { description, recipe, flips, validShare: valid?.value ?? 0, measures: [] };
      return { ...figures, fresh: { ...fresh, foundAgainst: foundAgainst ?? models[place].group } };
    }),
    comparisons: evaluation.comparisons.map((comparison) => {
      const [ours, theirs] = [flipsFor(placeOf('hardened')), flipsFor(placeOf(comparison.against))];
      const freshFlipRate = ours && theirs ? bootstrapRatioDifference(ours, theirs, run.request.config.seed) : null;
      return { ...comparison, freshFlipRate };
    }),
  };
}

/** Adds the difference in robust accuracy under the challenges that stand, and the judgement. */
export function judged(stored: StoredComparison, { models, run }: RunRecord, evidence: ModelEvidence[]): Comparison {
  const places = ['hardened', stored.against].map((wanted) => models.findIndex(({ group }) => group === wanted));
  const pair = places.map((place) => ({
    baseline: evidence[place].baseline,
    outcomes: evidence[place].cases.filter(({ isChallenge }) => isChallenge).map(({ outcomes }) => outcomes),
  }));
  const robustAccuracy = robustDifference(pair, pair[0].outcomes[0]?.samples ?? [], run.request.config.seed);
  return { ...stored, robustAccuracy, outcome: toughnessOf({ ...stored, robustAccuracy }) };
}
