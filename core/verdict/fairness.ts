import type { ChangeByGroup, CleanByGroup, Contrast, Measure } from '../result/schema.js';
import { changedParts, figuresOf, flipsOf, type Outcomes, outcomesAt, robustPasses } from '../samples/outcomes.js';
import { passCount } from '../samples/parts.js';
import {
  counterfactualName,
  describeWhere,
  isMember,
  mostAffected,
  subgroupsOf,
  type Where,
} from '../samples/subgroups.js';
import { type Baseline, type CleanResults, type Counted, cleanParts, cleanPasses, counted } from '../samples/target.js';
import { type Decisions, groupMetrics } from '../statistics/fairness.js';
import { differenceOf } from '../statistics/gaps.js';
import { rateOf } from '../statistics/index.js';
import { range } from '../util/arrays.js';

/** `positive` is the class that counts as a positive prediction, if there is one. */
function decisionsOf(
  { target, labels, predictions }: CleanResults,
  passes: Pick<Counted, 'hits' | 'eligible'>,
  positive: number | null,
): Decisions {
  const arePositive = (values: unknown[]): boolean[] | undefined =>
    positive === null ? undefined : values.map((value) => value === positive);
  return {
    predictedPositive: arePositive(predictions),
    ...(!target.unlabelled && { passed: passes.hits, judged: passes.eligible, trulyPositive: arePositive(labels) }),
  };
}

/** A rate on `samples`, inside a subgroup and outside it. Null where the subgroup fares no worse than the rest. */
function contrastOf(
  where: Where,
  baseline: Baseline,
  samples: number[],
  { hits, eligible, clusters }: Counted,
  worse: 'higher' | 'lower',
): Contrast | null {
  const [inside, outside] = [true, false].map((side) => {
    const own = (list: number[]): number[] =>
      list.filter((_, i) => isMember(where, baseline.groups, samples[i]) === side);
    return rateOf({ hits: own(hits), eligible: own(eligible), clusters: clusters && own(clusters) });
  });
  if (!inside || !outside) return null;
  const difference = differenceOf(inside, outside);
  const isWorse = worse === 'higher' ? difference.value > 0 : difference.value < 0;
  return isWorse ? { where, description: describeWhere(where), inside, outside, difference } : null;
}

/** The subgroup with the highest rate. A sample stands once for each of its parts. */
function highest(baseline: Baseline, samples: number[], { hits, eligible }: Counted): Where | null {
  const repeated = (times: number[]): number[] => samples.flatMap((sample, i) => Array(times[i]).fill(sample));
  return mostAffected(subgroupsOf(baseline.groups), repeated(eligible), repeated(hits))?.where ?? null;
}

/** The subgroup is chosen on the search split, so that its held-out accuracy is no lucky draw. */
function weakestOf(baseline: Baseline): Contrast | null {
  const [search, heldOut] = [false, true].map((side) =>
    range(baseline.keys.length).filter((sample) => baseline.heldOut[sample] === side),
  );
  const { hits, eligible } = cleanPasses(baseline, search);
  const where = highest(baseline, search, { hits: hits.map((passed, i) => eligible[i] - passed), eligible });
  return where && contrastOf(where, baseline, heldOut, cleanPasses(baseline, heldOut), 'lower');
}

export function cleanByGroup(baseline: Baseline, measures: Measure[], positive: number | null): CleanByGroup {
  const { target, groups = {} } = baseline;
  const passes = cleanPasses(baseline, range(baseline.keys.length));
  return {
    columns: Object.entries(groups).map(([column, values]) => ({
      column,
      ...groupMetrics(decisionsOf(baseline, passes, positive), values, passes.clusters),
      counterfactualFlips: measures.find(({ name }) => name === counterfactualName(column)) ?? null,
    })),
    weakest: target.unlabelled ? null : weakestOf(baseline),
  };
}

/** The subgroup that a recipe flips most, by its outcomes on search samples. */
export function mostFlipped(outcomes: Outcomes, baseline: Baseline): Where | null {
  return highest(baseline, outcomes.samples, flipsOf(outcomes, baseline));
}

/** A sample that a recipe skips, or changes too much, keeps its clean prediction. */
export function changeByGroup(
  outcomes: Outcomes,
  baseline: Baseline,
  subgroup: Where | null,
  positive: number | null,
): ChangeByGroup {
  const { samples } = outcomes;
  const changed = {
    target: baseline.target,
    labels: samples.map((sample) => baseline.labels[sample]),
    predictions: samples.map((sample, i) => outcomes.predictions[i] ?? baseline.predictions[sample]),
  };
  // A change's parts leave out the false alarms that it shares with the clean sample, which this count keeps.
  const passes = baseline.parts
    ? robustPasses([outcomes], baseline, samples)
    : counted(
        baseline,
        samples,
        samples.map((sample, i) => passCount(changedParts(outcomes, baseline, i) ?? cleanParts(baseline, sample))),
      );
  const decisions = decisionsOf(changed, passes, positive);
  const columns = Object.entries(baseline.groups ?? {}).map(([column, all]) => {
    const values = samples.map((sample) => all[sample]);
    const { groups, worst: _worst, ...gaps } = groupMetrics(decisions, values, passes.clusters);
    const figures = groups.map(({ name }) => {
      const places = range(samples.length).filter((i) => values[i] === name);
      const { flips, accuracyUnderChange } = figuresOf(outcomesAt(outcomes, places), baseline);
      return { name, flips, accuracyUnderChange };
    });
    return { column, groups: figures, ...gaps };
  });
  return {
    columns,
    mostFlipped: subgroup && contrastOf(subgroup, baseline, samples, flipsOf(outcomes, baseline), 'higher'),
  };
}
