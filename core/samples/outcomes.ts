import type { Figures } from '../result/schema.js';
import { clusteredRate, mean, shareOf } from '../statistics/index.js';
import { sum } from '../util/arrays.js';
import { type Baseline, clustersOf, hasPassed, passesClean } from './target.js';

/** What one recipe did to one target, sample by sample. The lists line up with `samples`. */
export interface Outcomes {
  samples: number[];
  /** Null where the recipe did not select the sample. */
  fidelities: (number | null)[];
  /** Null where the target was not queried: the sample was not selected, or its change was invalid. */
  predictions: unknown[];
  /** The task's judgements, each against the truth as its change has moved it. Absent in runs that were stored without them. */
  passed?: (boolean | null)[];
  /** How many predictions are the clean ones, and cost no query, since the recipe left their samples as they were. */
  untouched?: number;
}

export function queriesOf(outcomes: Outcomes): number {
  return outcomes.predictions.filter((prediction) => prediction !== null).length - (outcomes.untouched ?? 0);
}

/** Whether the change at this place passed. Null where the target was not queried. */
export function passedAt(
  { samples, predictions, passed }: Outcomes,
  { labels }: Baseline,
  place: number,
): boolean | null {
  return predictions[place] === null ? null : hasPassed(predictions[place], labels[samples[place]], passed?.[place]);
}

/** Per sample, 1 or 0: whether it could flip, and whether it did; and its cluster. */
export function flipsOf(
  outcomes: Outcomes,
  baseline: Baseline,
): { eligible: number[]; hits: number[]; clusters?: number[] } {
  const eligible = outcomes.samples.map((sample) => Number(passesClean(baseline, sample)));
  const hits = eligible.map((couldFlip, i) => (passedAt(outcomes, baseline, i) === false ? couldFlip : 0));
  return { eligible, hits, clusters: clustersOf(baseline, outcomes.samples) };
}

export function figuresOf(outcomes: Outcomes, baseline: Baseline): Figures {
  const { eligible, hits, clusters } = flipsOf(outcomes, baseline);
  const selected = outcomes.fidelities.map((fidelity) => Number(fidelity !== null));
  const valid = selected.map((isSelected, i) => (outcomes.predictions[i] === null ? 0 : isSelected));
  const selectedEligible = eligible.map((right, i) => right * selected[i]);
  const unflipped = eligible.map((right, i) => right - hits[i]);
  return {
    flips: clusteredRate(hits, eligible, clusters),
    flipsWithinSelection: clusteredRate(hits, selectedEligible, clusters),
    coverage: shareOf(selected, clusters),
    valid: clusteredRate(valid, selected, clusters),
    meanFidelity: mean(
      outcomes.fidelities.filter((fidelity, i): fidelity is number => fidelity !== null && valid[i] > 0),
    ),
    cleanAccuracy: baseline.target.unlabelled ? null : shareOf(eligible, clusters),
    accuracyUnderChange: baseline.target.unlabelled ? null : shareOf(unflipped, clusters),
    alreadyWrong: eligible.length - sum(eligible),
  };
}

/** The flip rate averaged over the targets; a target that gets nothing right has none. */
export function meanFlipRate(outcomes: Outcomes[], baselines: Baseline[]): number {
  const rates = outcomes.flatMap((each, target) => figuresOf(each, baselines[target]).flips?.value ?? []);
  return rates.reduce((total, value) => total + value / rates.length, 0);
}

export function joinOutcomes(parts: Outcomes[]): Outcomes {
  const untouched = parts.reduce((total, part) => total + (part.untouched ?? 0), 0);
  return {
    ...(untouched > 0 && { untouched }),
    samples: parts.flatMap(({ samples }) => samples),
    fidelities: parts.flatMap(({ fidelities }) => fidelities),
    predictions: parts.flatMap(({ predictions }) => predictions),
    ...(parts.every(({ passed }) => passed) && { passed: parts.flatMap(({ passed = [] }) => passed) }),
  };
}
