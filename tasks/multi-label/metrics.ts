// As scikit-learn defines them, with `zero_division=0`.
import type { CleanResults } from '../../core/samples/target.js';
import { mean } from '../../core/statistics/index.js';
import { range, ranked, sum } from '../../core/util/arrays.js';
import type { Metrics, Task } from '../task.js';
import { type GivenLabels, judgedLabels, type LabelSet } from './judge.js';
import type { MultiLabelSettings } from './settings.js';

type Results = CleanResults<LabelSet, GivenLabels>;

export const METRIC_NAMES: Task['metricNames'] = {
  microF1: ['micro F1', 'share'],
  macroF1: ['macro F1', 'share'],
  f1: ['F1', 'share'],
  precision: ['precision', 'share'],
  recall: ['recall', 'share'],
  hammingLoss: ['Hamming loss', 'share'],
  exactMatch: ['exact match', 'share'],
  macroAp: ['macro AP', 'share'],
  ap: ['AP', 'share'],
};

interface Counts {
  /** The samples that have the label, those that are given it, and those that are both. */
  real: number;
  given: number;
  hits: number;
}

function countsByLabel({ target, labels, predictions }: Results): Counts[] {
  const counts = target.classNames.map(() => ({ real: 0, given: 0, hits: 0 }));
  for (const [sample, { labels: real }] of labels.entries()) {
    for (const label of real) counts[label].real++;
    for (const label of predictions[sample].labels) {
      counts[label].given++;
      counts[label].hits += Number(real.includes(label));
    }
  }
  return counts;
}

const f1Of = ({ real, given, hits }: Counts): number => (2 * hits) / (real + given) || 0;
const sharesOf = ({ real, given, hits }: Counts): Metrics => ({
  precision: hits / given || 0,
  recall: hits / real || 0,
});

/** Samples with equal scores enter together. 0 for a label that no sample has. */
export function averagePrecision({ labels, predictions }: Results, label: number): number {
  const scoreOf = (sample: number): number => predictions[sample].scores?.[label] ?? 0;
  const order = ranked(range(labels.length), scoreOf);
  let [total, hits, counted] = [0, 0, 0];
  for (const [place, sample] of order.entries()) {
    hits += Number(labels[sample].labels.includes(label));
    if (place + 1 < order.length && scoreOf(order[place + 1]) === scoreOf(sample)) continue;
    total += ((hits - counted) * hits) / (place + 1);
    counted = hits;
  }
  return total / hits || 0;
}

export function metrics(results: Results, settings: MultiLabelSettings): Metrics {
  const { target, labels, predictions } = results;
  if (labels.length === 0) return {};
  const judged = judgedLabels(target.classNames.length, settings);
  const counts = countsByLabel(results);
  const totalOf = (key: keyof Counts): number => sum(counts.map((each) => each[key]));
  const all = { real: totalOf('real'), given: totalOf('given'), hits: totalOf('hits') };
  const isRanked = !target.unlabelled && predictions.every(({ scores }) => scores);
  return {
    microF1: f1Of(all),
    macroF1: mean(judged.map((label) => f1Of(counts[label]))) ?? 0,
    ...sharesOf(all),
    hammingLoss: (all.real + all.given - 2 * all.hits) / (labels.length * judged.length),
    exactMatch: mean(labels.map((truth, i) => Number(String(truth.labels) === String(predictions[i].labels)))) ?? 0,
    ...(isRanked && { macroAp: mean(judged.map((label) => averagePrecision(results, label))) ?? 0 }),
  };
}

export function classMetrics(results: Results): ReturnType<NonNullable<Task['byClass']>> {
  return countsByLabel(results).flatMap((counts, label) => {
    if (counts.real === 0) return [];
    const own = { f1: f1Of(counts), ...sharesOf(counts), ap: averagePrecision(results, label) };
    return { name: results.target.classNames[label], count: counts.real, metrics: own };
  });
}
