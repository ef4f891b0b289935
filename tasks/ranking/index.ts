import { z } from 'zod';
import type { Row } from '../../core/samples/scores.js';
import { accuracyMetric } from '../../core/samples/target.js';
import { labelArrays, lossOptions, softmaxLoss } from '../cross-entropy.js';
import { gradeOf, marginOf, toProbabilities } from '../scores.js';
import type { Task } from '../task.js';
import { isRelevant, type JudgedList, ranksOf } from './lists.js';
import { rankingMeasures } from './metrics.js';

/** What is stored of a list: whether a relevant document leads it. The first of the two is every list's truth. */
export const OUTCOME_NAMES = ['relevant first', 'irrelevant first'];
const [RELEVANT_FIRST, IRRELEVANT_FIRST] = [0, 1];

export interface Ranking {
  list: JudgedList;
  /** Of each candidate, from 1. */
  ranks: number[];
  /** Of the two outcomes, by the best relevant score against the best irrelevant one. */
  chances: Float64Array;
}

function isRelevantFirst({ list, ranks }: Ranking): boolean {
  return isRelevant(list.candidates[ranks.indexOf(1)]);
}

/** A score for each document of a list. The grades of relevance are part of the sample, so they come with the answer. */
export const ranking: Task<number, number, Ranking> = {
  name: 'ranking',
  accepts: (domain) => domain === 'retrieval',
  options: {
    model: { scores: z.enum(['logits', 'probabilities']).default('logits') },
    harden: lossOptions.shape,
    defaults: { data: { minAccuracy: 0 }, harden: { distillation: 0 } },
  },

  classCount: () => OUTCOME_NAMES.length,
  mapLabels: ({ labels }) => ({
    outputOf: Object.fromEntries(labels.map((label) => [label, RELEVANT_FIRST])),
    classNames: OUTCOME_NAMES,
    note: 'A query passes where a relevant document ranks first.',
    hasWithheld: false,
  }),
  truthsOf: (labels) => labels.map(() => RELEVANT_FIRST),
  asTruth: () => RELEVANT_FIRST,

  decode(scores: Row, list: JudgedList, target) {
    const { candidates } = list;
    const best = (relevant: boolean): number =>
      Math.max(...scores.filter((_, place) => isRelevant(candidates[place]) === relevant));
    const chances = toProbabilities(Float64Array.of(best(true), best(false)), target.scores);
    return { list, ranks: ranksOf(candidates, scores), chances };
  },
  predict: (answer) => (isRelevantFirst(answer) ? RELEVANT_FIRST : IRRELEVANT_FIRST),
  confidence: ({ chances }) => marginOf(chances),
  judge: (answer) => ({ passed: isRelevantFirst(answer), ...gradeOf(answer.chances, RELEVANT_FIRST) }),
  describe: (outcome) => OUTCOME_NAMES[outcome],
  metrics: accuracyMetric,
  measures: (clean, changed) =>
    rankingMeasures(clean.map(({ list, ranks }, i) => ({ query: list, clean: ranks, attacked: changed?.[i].ranks }))),

  loss: softmaxLoss,
  // A training list starts with its relevant document.
  truthArrays: labelArrays,

  // Results and collections give the two outcomes in the fields that hold a classifier's classes.
  classes: { probabilities: ({ chances }) => chances },
};
