import type { RunConfig } from '../../core/config/schema.js';
import { NO_GATE } from '../../core/recipes/gate.js';
import { searchNames } from '../../core/run/search-names.js';
import { figuresOf, queriesOf } from '../../core/samples/outcomes.js';
import type { Hash } from '../../core/samples/target.js';
import { expectedQueries } from '../../core/search/scheduler.js';
import type { SearchSpace } from '../../core/search/space.js';
import { sum } from '../../core/util/arrays.js';
import { planCurves, type Sweep } from '../../core/verdict/curves.js';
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

/** Each operator alone along each of its strengths, for these models, with no gate. */
export async function measureCurves(context: RunContext, hashes: Hash[]): Promise<MeasuredSweep[]> {
  const { space } = await context.results.need(kinds.searchPlan(searchNames.round(1)));
  const { sweeps, samples: size } = curvePlan(context.config, await context.prepared(), space);
  const samples = (await confirmationSamples(context)).slice(0, size);
  const baselines = await context.baselines(hashes);
  const measure = async (sweep: Sweep): Promise<MeasuredSweep> => {
    const outcomes = await Promise.all(
      sweep.points.map(({ step }) => measureRecipe(context, hashes, { steps: [step] }, samples, { gate: NO_GATE })),
    );
    const figures = baselines.map((baseline, model) =>
      outcomes.map((each) => {
        const { flips, valid } = figuresOf(each[model], baseline);
        return { flips, valid };
      }),
    );
    return { ...sweep, figures, queries: sum(outcomes.flat().map(queriesOf)) };
  };
  const measured: MeasuredSweep[] = [];
  for (const [place, sweep] of sweeps.entries()) {
    context.progress({ phase: 'evaluate', detail: `the curve of ${sweep.operator}`, fraction: place / sweeps.length });
    measured.push(await context.results.once(kinds.curve(place), () => measure(sweep)));
  }
  return measured;
}
