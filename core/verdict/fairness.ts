import type { ChangeByGroup, CleanByGroup, Contrast, Measure } from '../result/schema.js';
import { figuresOf, flipsOf, type Outcomes, passedAt } from '../samples/outcomes.js';
import {
  counterfactualName,
  describeWhere,
  isMember,
  mostAffected,
  subgroupsOf,
  type Where,
} from '../samples/subgroups.js';
import { type Baseline, type CleanResults, clustersOf, passesClean } from '../samples/target.js';
import { type Decisions, groupMetrics } from '../statistics/fairness.js';
import { differenceOf } from '../statistics/gaps.js';
import { shareOf } from '../statistics/index.js';
import { range } from '../util/arrays.js';

/** `positive` is the class that counts as a positive prediction, if there is one. */
function decisionsOf(results: CleanResults, positive: number | null): Decisions {
  const { target, labels, predictions } = results;
  const arePositive = (values: unknown[]): boolean[] | undefined =>
    positive === null ? undefined : values.map((value) => value === positive);
  return {
    predictedPositive: arePositive(predictions),
    ...(!target.unlabelled && {
      passed: labels.map((_, sample) => passesClean(results, sample)),
      trulyPositive: arePositive(labels),
    }),
  };
}

/**
 * The share of the `eligible` samples that are among the `hits`, inside a subgroup and outside it. Null where the
 * subgroup fares no worse than the rest on these samples.
 */
function contrastOf(
  where: Where,
  baseline: Baseline,
  [eligible, hits]: [eligible: number[], hits: number[]],
  worse: 'higher' | 'lower',
): Contrast | null {
  const isHit = new Set(hits);
  const [inside, outside] = [true, false].map((side) => {
    const own = eligible.filter((sample) => isMember(where, baseline.groups, sample) === side);
    return shareOf(
      own.map((sample) => isHit.has(sample)),
      clustersOf(baseline, own),
    );
  });
  if (!inside || !outside) return null;
  const difference = differenceOf(inside, outside);
  const isWorse = worse === 'higher' ? difference.value > 0 : difference.value < 0;
  return isWorse ? { where, description: describeWhere(where), inside, outside, difference } : null;
}

/** The subgroup is chosen on the search split, so that its held-out accuracy is no lucky draw. */
function weakestOf(baseline: Baseline): Contrast | null {
  const [search, heldOut] = [false, true].map((side) =>
    range(baseline.keys.length).filter((sample) => baseline.heldOut[sample] === side),
  );
  const wrong = search.filter((sample) => !passesClean(baseline, sample));
  const chosen = mostAffected(subgroupsOf(baseline.groups), search, wrong);
  const right = heldOut.filter((sample) => passesClean(baseline, sample));
  return chosen && contrastOf(chosen.where, baseline, [heldOut, right], 'lower');
}

export function cleanByGroup(baseline: Baseline, measures: Measure[], positive: number | null): CleanByGroup {
  const { target, groups = {}, clusters } = baseline;
  return {
    columns: Object.entries(groups).map(([column, values]) => ({
      column,
      ...groupMetrics(decisionsOf(baseline, positive), values, clusters),
      counterfactualFlips: measures.find(({ name }) => name === counterfactualName(column)) ?? null,
    })),
    weakest: target.unlabelled ? null : weakestOf(baseline),
  };
}

function eligibleAndFlipped(outcomes: Outcomes, baseline: Baseline): [eligible: number[], hits: number[]] {
  const { eligible, hits } = flipsOf(outcomes, baseline);
  return [outcomes.samples.filter((_, i) => eligible[i]), outcomes.samples.filter((_, i) => hits[i])];
}

/** The subgroup that a recipe flips most, by its outcomes on search samples. */
export function mostFlipped(outcomes: Outcomes, baseline: Baseline): Where | null {
  return mostAffected(subgroupsOf(baseline.groups), ...eligibleAndFlipped(outcomes, baseline))?.where ?? null;
}

/** A sample that a recipe skips, or changes too much, keeps its clean prediction. */
export function changeByGroup(
  outcomes: Outcomes,
  baseline: Baseline,
  subgroup: Where | null,
  positive: number | null,
): ChangeByGroup {
  const { samples } = outcomes;
  const clusters = clustersOf(baseline, samples);
  const changed = {
    target: baseline.target,
    labels: samples.map((sample) => baseline.labels[sample]),
    predictions: samples.map((sample, i) => outcomes.predictions[i] ?? baseline.predictions[sample]),
    passed: samples.map((sample, i) => passedAt(outcomes, baseline, i) ?? passesClean(baseline, sample)),
  };
  const columns = Object.entries(baseline.groups ?? {}).map(([column, all]) => {
    const values = samples.map((sample) => all[sample]);
    const { groups, worst: _worst, ...gaps } = groupMetrics(decisionsOf(changed, positive), values, clusters);
    const figures = groups.map(({ name }) => {
      const own = <T>(list: T[]): T[] => list.filter((_, i) => values[i] === name);
      const part = {
        samples: own(samples),
        fidelities: own(outcomes.fidelities),
        predictions: own(outcomes.predictions),
        passed: own(changed.passed),
      };
      const { flips, accuracyUnderChange } = figuresOf(part, baseline);
      return { name, flips, accuracyUnderChange };
    });
    return { column, groups: figures, ...gaps };
  });
  return {
    columns,
    mostFlipped: subgroup && contrastOf(subgroup, baseline, eligibleAndFlipped(outcomes, baseline), 'higher'),
  };
}
