import type { Figures } from './result.js';
import { rate } from './statistics/index.js';
import { type Baseline, isRight } from './target.js';

/** What one recipe did to one target, sample by sample. The lists line up with `samples`. */
export interface Outcomes {
  samples: number[];
  /** Null where the recipe did not select the sample. */
  fidelities: (number | null)[];
  /** Null where the target was not queried: the sample was not selected, or its change was invalid. */
  predictions: (number | null)[];
  /** How many predictions are the clean ones, and cost no query, since the recipe left their samples as they were. */
  untouched?: number;
}

export function queriesOf(outcomes: Outcomes): number {
  return outcomes.predictions.filter((prediction) => prediction !== null).length - (outcomes.untouched ?? 0);
}

/** Per sample, 1 or 0: whether it could flip, and whether it did. */
export function flipsOf(outcomes: Outcomes, baseline: Baseline): { eligible: number[]; hits: number[] } {
  const eligible = outcomes.samples.map((sample) => Number(isRight(baseline, sample)));
  const hits = outcomes.predictions.map((prediction, i) =>
    prediction !== null && prediction !== baseline.labels[outcomes.samples[i]] ? eligible[i] : 0,
  );
  return { eligible, hits };
}

export function figuresOf(outcomes: Outcomes, baseline: Baseline): Figures {
  const { eligible, hits } = flipsOf(outcomes, baseline);
  const total = outcomes.samples.length;
  let [right, flips, selected, selectedRight, valid, fidelitySum] = [0, 0, 0, 0, 0, 0];
  outcomes.fidelities.forEach((fidelity, i) => {
    right += eligible[i];
    flips += hits[i];
    if (fidelity === null) return;
    selected++;
    selectedRight += eligible[i];
    if (outcomes.predictions[i] === null) return;
    valid++;
    fidelitySum += fidelity;
  });
  return {
    flips: rate(flips, right),
    flipsWithinSelection: rate(flips, selectedRight),
    coverage: rate(selected, total),
    valid: rate(valid, selected),
    meanFidelity: valid > 0 ? fidelitySum / valid : null,
    cleanAccuracy: rate(right, total),
    accuracyUnderChange: rate(right - flips, total),
    alreadyWrong: total - right,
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
  };
}
