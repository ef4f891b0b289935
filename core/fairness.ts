import { range } from './collections.js';
import { figuresOf, flipsOf, type Outcomes } from './outcomes.js';
import type { ChangeByGroup, CleanByGroup, Contrast, Measure } from './result.js';
import { groupMetrics } from './statistics/fairness.js';
import { rate } from './statistics/index.js';
import { counterfactualName, describeWhere, isMember, mostAffected, subgroupsOf, type Where } from './subgroups.js';
import { type Baseline, isRight } from './target.js';

/** Between two classes the gaps are the same whichever is called positive. */
export function positiveOf({ target }: Baseline): number | null {
  return target.classNames.length === 2 ? 1 : null;
}

/** The share of the `eligible` samples that are among the `hits`, inside a subgroup and outside it. */
function contrastOf(where: Where, { groups }: Baseline, eligible: number[], hits: number[]): Contrast {
  const [inside, outside] = [true, false].map((side) => {
    const within = (samples: number[]): number => samples.filter((i) => isMember(where, groups, i) === side).length;
    return rate(within(hits), within(eligible));
  });
  return { where, description: describeWhere(where), inside, outside };
}

/** The subgroup is chosen on the search split, so that its held-out accuracy is no lucky draw. */
function weakestOf(baseline: Baseline): Contrast | null {
  const [search, heldOut] = [false, true].map((side) =>
    range(baseline.keys.length).filter((sample) => baseline.heldOut[sample] === side),
  );
  const wrong = search.filter((sample) => !isRight(baseline, sample));
  const chosen = mostAffected(subgroupsOf(baseline.groups), search, wrong);
  const right = heldOut.filter((sample) => isRight(baseline, sample));
  return chosen && contrastOf(chosen.where, baseline, heldOut, right);
}

export function cleanByGroup(baseline: Baseline, measures: Measure[]): CleanByGroup {
  const { labels, predictions, groups = {} } = baseline;
  return {
    columns: Object.entries(groups).map(([column, values]) => ({
      column,
      ...groupMetrics(labels, predictions, values, positiveOf(baseline)),
      counterfactualFlips: measures.find(({ name }) => name === counterfactualName(column)) ?? null,
    })),
    weakest: weakestOf(baseline),
  };
}

function flippedSamples(outcomes: Outcomes, baseline: Baseline): [eligible: number[], hits: number[]] {
  const { eligible, hits } = flipsOf(outcomes, baseline);
  return [outcomes.samples.filter((_, i) => eligible[i]), outcomes.samples.filter((_, i) => hits[i])];
}

/** The subgroup that a recipe flips most, by its outcomes on search samples. */
export function mostFlipped(outcomes: Outcomes, baseline: Baseline): Where | null {
  return mostAffected(subgroupsOf(baseline.groups), ...flippedSamples(outcomes, baseline))?.where ?? null;
}

/** A sample that a recipe skips, or changes too much, keeps its clean prediction. */
export function changeByGroup(outcomes: Outcomes, baseline: Baseline, subgroup: Where | null): ChangeByGroup {
  const { samples } = outcomes;
  const truth = samples.map((sample) => baseline.labels[sample]);
  const predictions = samples.map((sample, i) => outcomes.predictions[i] ?? baseline.predictions[sample]);
  const columns = Object.entries(baseline.groups ?? {}).map(([column, all]) => {
    const values = samples.map((sample) => all[sample]);
    const { groups, demographicParity, equalisedOdds } = groupMetrics(truth, predictions, values, positiveOf(baseline));
    const figures = groups.map(({ name }) => {
      const own = <T>(list: T[]): T[] => list.filter((_, i) => values[i] === name);
      const part = {
        samples: own(samples),
        fidelities: own(outcomes.fidelities),
        predictions: own(outcomes.predictions),
      };
      const { flips, accuracyUnderChange } = figuresOf(part, baseline);
      return { name, flips, accuracyUnderChange };
    });
    return { column, groups: figures, demographicParity, equalisedOdds };
  });
  return { columns, mostFlipped: subgroup && contrastOf(subgroup, baseline, ...flippedSamples(outcomes, baseline)) };
}
