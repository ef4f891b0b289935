import type { Figures } from '../result/schema.js';
import { clusteredRate, mean, rateOf, shareOf } from '../statistics/index.js';
import { sum } from '../util/arrays.js';
import { asOnePart, flipCount, type Part, type PartFilter, robustCount } from './parts.js';
import { type Baseline, type Counted, cleanParts, cleanPasses, clustersOf, counted, hasPassed } from './target.js';

/** What one recipe did to one target, sample by sample. The lists line up with `samples`. */
export interface Outcomes {
  samples: number[];
  /** Null where the recipe did not select the sample. */
  fidelities: (number | null)[];
  /** Null where the target was not queried: the sample was not selected, or its change was invalid. */
  predictions: unknown[];
  /** The task's judgements, each against the truth as its change has moved it. Absent in runs that were stored without them. */
  passed?: (boolean | null)[];
  /** Only where the baseline has parts. Null also where the recipe left the sample as it was. */
  parts?: (Part[] | null)[];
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

/** The judgement of the change at this place. Null where there is none. */
export function changedParts(outcomes: Outcomes, baseline: Baseline, place: number): Part[] | null {
  if (outcomes.parts) return outcomes.parts[place];
  const passed = passedAt(outcomes, baseline, place);
  return passed === null ? null : asOnePart(passed);
}

/** For each sample, what flipped and what could have. */
export function flipsOf(outcomes: Outcomes, baseline: Baseline, keep?: PartFilter): Counted {
  const counts = outcomes.samples.map((sample, place) =>
    flipCount(cleanParts(baseline, sample), changedParts(outcomes, baseline, place), keep),
  );
  return counted(baseline, outcomes.samples, counts);
}

/** For each of `samples`, what passes when clean and flips under none of the recipes, of all that is judged. */
export function robustPasses(all: Outcomes[], baseline: Baseline, samples: number[], keep?: PartFilter): Counted {
  const places = all.map((outcomes) => new Map(outcomes.samples.map((sample, place) => [sample, place])));
  const counts = samples.map((sample) => {
    const changes = all.map((outcomes, i) => {
      const place = places[i].get(sample);
      return place === undefined ? null : changedParts(outcomes, baseline, place);
    });
    return robustCount(cleanParts(baseline, sample), changes, keep);
  });
  return counted(baseline, samples, counts);
}

/** The outcomes at some places. */
export function outcomesAt({ samples, fidelities, predictions, passed, parts }: Outcomes, places: number[]): Outcomes {
  const picked = <T>(list: T[]): T[] => places.map((place) => list[place]);
  return {
    samples: picked(samples),
    fidelities: picked(fidelities),
    predictions: picked(predictions),
    passed: passed && picked(passed),
    parts: parts && picked(parts),
  };
}

export function figuresOf(outcomes: Outcomes, baseline: Baseline): Figures {
  const { samples } = outcomes;
  const [flips, clean] = [flipsOf(outcomes, baseline), cleanPasses(baseline, samples)];
  const clusters = clustersOf(baseline, samples);
  const selected = outcomes.fidelities.map((fidelity) => Number(fidelity !== null));
  const valid = selected.map((isSelected, i) => (outcomes.predictions[i] === null ? 0 : isSelected));
  const { unlabelled } = baseline.target;
  return {
    flips: rateOf(flips),
    flipsWithinSelection: rateOf({ ...flips, eligible: flips.eligible.map((each, i) => each * selected[i]) }),
    coverage: shareOf(selected, clusters),
    valid: clusteredRate(valid, selected, clusters),
    meanFidelity: mean(
      outcomes.fidelities.filter((fidelity, i): fidelity is number => fidelity !== null && valid[i] > 0),
    ),
    cleanAccuracy: unlabelled ? null : rateOf(clean),
    accuracyUnderChange: unlabelled ? null : rateOf(robustPasses([outcomes], baseline, samples)),
    alreadyWrong: sum(clean.eligible) - sum(clean.hits),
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
    ...(parts.some((each) => each.parts) && { parts: parts.flatMap((each) => each.parts ?? []) }),
  };
}
