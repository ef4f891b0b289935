import { isMeasured } from '../core/recipes/gate.js';
import type { ModelResult } from '../core/result/schema.js';
import type { SliceFigures, WorstCase, WorstCombination } from '../core/result/sign-off.js';
import { figuresOf, flipsOf, outcomesAt } from '../core/samples/outcomes.js';
import type { Baseline } from '../core/samples/target.js';
import { rateTail } from '../core/statistics/binomial.js';
import { bootstrapRatioDifference, rateOf } from '../core/statistics/index.js';
import { ranked } from '../core/util/arrays.js';
import { type Case, robustShare, worstOf } from '../core/verdict/cases.js';
import { commonestConfusions } from '../tasks/classes.js';
import { changedMetrics } from '../tasks/metrics.js';
import { classSlices, groupSlices, sizeSlices } from '../tasks/slices.js';
import type { ModelEvidence } from './evidence.js';
import type { RunRecord } from './record.js';

const SLICES_LISTED = 50;
/** A smaller slice has no rate worth reading. */
const LEAST_SLICE = 5;
/** The chance that any slice of a model without a weak one stands out. */
const FALSE_ALARMS = 0.05;

function measured({ id, recipe, description, outcomes }: Case, baseline: Baseline): Omit<WorstCase, 'errors'> {
  const { flips, valid } = figuresOf(outcomes, baseline);
  return { id, recipe, description, flips, validShare: valid?.value ?? 0 };
}

function slicesOf({ outcomes }: Case, baseline: Baseline): SliceFigures[] {
  const all = rateOf(flipsOf(outcomes, baseline));
  const places = new Map(outcomes.samples.map((sample, place) => [sample, place]));
  const slices = [...groupSlices(baseline), ...classSlices(baseline), ...sizeSlices(baseline)].flatMap(
    ({ kind, name, samples, keep }) => {
      const own = outcomesAt(
        outcomes,
        samples.flatMap((sample) => places.get(sample) ?? []),
      );
      const flips = rateOf(flipsOf(own, baseline, keep));
      return all && flips && flips.total >= LEAST_SLICE && flips.total < all.total ? [{ kind, name, flips }] : [];
    },
  );
  const figures = slices
    .filter(({ flips }) => flips.count > 0)
    .map((slice) => ({ ...slice, standsOut: rateTail(slice.flips, all?.value ?? 0) < FALSE_ALARMS / slices.length }));
  return ranked(figures, ({ flips, standsOut }) => Number(standsOut) + flips.low).slice(0, SLICES_LISTED);
}

function combinationOf(record: RunRecord, place: number, { baseline, cases }: ModelEvidence): WorstCombination | null {
  const stored = record.models[place].extraCases?.combination;
  const whole = cases.find(({ id }) => id === stored?.id);
  const worstStep = worstOf(stored?.alone ?? [], baseline);
  if (!stored || !whole || !worstStep) return null;
  const [together, alone] = [whole, worstStep].map(({ outcomes }) => flipsOf(outcomes, baseline));
  return {
    ...measured(whole, baseline),
    alone: stored.alone.map((step) => ({ description: step.description, flips: measured(step, baseline).flips })),
    added: bootstrapRatioDifference(together, alone, record.run.request.config.seed),
  };
}

type WorstFigures = Pick<ModelResult, 'robustAccuracy' | 'robust' | 'worstCase' | 'worstCombination' | 'slices'>;

const NO_WORST_CASE: WorstFigures = {
  robustAccuracy: null,
  robust: null,
  worstCase: null,
  worstCombination: null,
  slices: [],
};

/** One model under all that the run has found. */
export function worstFiguresOf(record: RunRecord, place: number, evidence: ModelEvidence): WorstFigures {
  const { baseline, cases } = evidence;
  const { group, scores } = record.models[place];
  const worst = worstOf(cases, baseline);
  // A trained model's worst case is known only once it has met the challenges of all the models.
  if (!worst || (group !== 'original' && !scores?.pooled)) return NO_WORST_CASE;
  const challenges = cases.filter(({ isChallenge }) => isChallenge).map(({ outcomes }) => outcomes);
  const worstCase = {
    ...measured(worst, baseline),
    ...commonestConfusions(worst.outcomes, baseline),
    metrics: changedMetrics(worst.outcomes, baseline) ?? undefined,
  };
  const isUnknown = worstCase.flips?.count === 0 && !isMeasured({ value: worstCase.validShare });
  const robust = isUnknown ? null : robustShare(challenges, baseline, worst.outcomes.samples);
  return {
    robustAccuracy: robust?.value ?? null,
    robust,
    worstCase,
    worstCombination: combinationOf(record, place, evidence),
    slices: slicesOf(worst, baseline),
  };
}
