import type { RunConfig } from '../../core/config/schema.js';
import { NO_GATE } from '../../core/recipes/gate.js';
import type { Step } from '../../core/recipes/operator.js';
import type { Figures } from '../../core/result/schema.js';
import { searchNames } from '../../core/run/search-names.js';
import { figuresOf, joinOutcomes, type Outcomes, queriesOf } from '../../core/samples/outcomes.js';
import type { Hash } from '../../core/samples/target.js';
import { expectedQueries } from '../../core/search/scheduler.js';
import type { SearchSpace } from '../../core/search/space.js';
import { rate } from '../../core/statistics/intervals.js';
import { sum } from '../../core/util/arrays.js';
import { planCurves, type Sweep, USUAL_LIMIT } from '../../core/verdict/curves.js';
import { atLook, isSettledUnder, looksOf } from '../../core/verdict/sequential.js';
import { kinds, type MeasuredSweep, type Prepared } from '../../db/kinds.js';
import type { RunContext } from '../context.js';
import { confirmationSamples, measureRecipe } from '../measure/recipes.js';

/** A point's interval is then about 3.5 points wide on each side of 10%. */
const USUAL_SAMPLES = 300;

/** By default, one model's curves take at most as many queries as its search. */
export function curvePlan(
  { search }: RunConfig,
  { operators, data, budget }: Prepared,
  space: SearchSpace,
): { sweeps: Sweep[]; samples: number } {
  const confirmed = Math.min(data.heldOut, search.confirmSamples ?? budget.confirmSamples);
  if (search.curveQueries === 0) return { sweeps: [], samples: 0 };
  if (search.curveQueries) return planCurves(operators, search.curveQueries, confirmed);
  return planCurves(operators, expectedQueries(space) / space.targets, Math.min(confirmed, USUAL_SAMPLES));
}

interface MeasuredPoint {
  /** For each model. */
  figures: Pick<Figures, 'flips' | 'valid'>[];
  queries: number;
}

/** It ends at a look that shows every model to be under the limit. */
async function measurePoint(
  context: RunContext,
  hashes: Hash[],
  step: Step,
  samples: number[],
): Promise<MeasuredPoint> {
  const { harden, search, require: required } = context.config;
  const limit = required?.maxFlipRate ?? USUAL_LIMIT;
  const baselines = await context.baselines(hashes);
  // Curves before and after a retraining are compared, which takes all their samples.
  const looks =
    harden || search.curveQueries ? [] : looksOf(samples.length).filter((size) => isSettledUnder(rate(0, size), limit));
  const parts: Outcomes[][] = [];
  for (let look = 0; ; look++) {
    const some = samples.slice(looks[look - 1], looks[look]);
    parts.push(await measureRecipe(context, hashes, { steps: [step] }, some, { gate: NO_GATE, skipsUnchanged: true }));
    const queries = sum(parts.flat().map(queriesOf));
    const figures = baselines.map((baseline, model) => {
      const { flips, valid } = figuresOf(joinOutcomes(parts.map((part) => part[model])), baseline);
      return { flips, valid };
    });
    if (look === looks.length) return { figures, queries };
    if (figures.every(({ flips, valid }) => valid?.value === 1 && isSettledUnder(flips, limit)))
      return { figures: figures.map(({ flips, valid }) => ({ flips: flips && atLook(flips), valid })), queries };
  }
}

/** Each operator alone along each of its strengths, for these models, with no gate. */
export async function measureCurves(context: RunContext, hashes: Hash[]): Promise<MeasuredSweep[]> {
  const { space } = await context.results.need(kinds.searchPlan(searchNames.round(1)));
  const { sweeps, samples: size } = curvePlan(context.config, await context.prepared(), space);
  const samples = (await confirmationSamples(context)).slice(0, size);
  const measure = async (sweep: Sweep): Promise<MeasuredSweep> => {
    const points = await Promise.all(sweep.points.map(({ step }) => measurePoint(context, hashes, step, samples)));
    const figures = hashes.map((_, model) => points.map((point) => point.figures[model]));
    return { ...sweep, figures, queries: sum(points.map(({ queries }) => queries)) };
  };
  const measured: MeasuredSweep[] = [];
  for (const [place, sweep] of sweeps.entries()) {
    context.progress({ phase: 'evaluate', detail: `the curve of ${sweep.operator}`, fraction: place / sweeps.length });
    measured.push(await context.results.once(kinds.curve(place), () => measure(sweep)));
  }
  return measured;
}
