import type { ModelEvaluation } from '../../core/result/schema.js';
import { clustersOf, passesClean } from '../../core/samples/target.js';
import { bootstrapMean, mean } from '../../core/statistics/index.js';
import { range, sum } from '../../core/util/arrays.js';
import { kinds } from '../../db/kinds.js';
import type { StoredRun } from '../../db/stored-run.js';
import type { RunContext } from '../context.js';
import { inParts } from '../measure/clean-pass.js';
import { firstSamples } from '../measure/recipes.js';
import { evaluationOf, suiteOf } from './plan.js';

function suiteSamples(context: StoredRun): Promise<number[]> {
  return firstSamples(context, 'held-out', (usual) => evaluationOf(context).samples ?? usual.evaluationSamples);
}

/** One case of the outside suite at all its severities. Every model meets the very same changed samples. */
export async function evaluateSuiteCase(context: RunContext, name: string): Promise<void> {
  await context.results.once(kinds.suiteCase(name), async () => {
    const cases = (await suiteOf(context))?.cases ?? [];
    const place = cases.findIndex((each) => each.name === name);
    const baselines = (await context.results.need(kinds.evaluatedModels)).map(({ baseline }) => baseline);
    const [{ target }, all] = [await context.baseline(baselines[0]), await suiteSamples(context)];
    const order = { baselines, name, evaluation: evaluationOf(context), seed: context.config.seed };
    const bySeverity = await Promise.all(
      range(cases[place].severities, 1).map((severity) =>
        inParts(target, all, (samples) => context.job('scoreSuiteCase', { ...order, severity, samples })),
      ),
    );
    context.progress({ phase: 'evaluate', detail: `outside suite, ${name}`, fraction: (place + 1) / cases.length });
    return {
      right: baselines.map((_, model) => bySeverity.map((results) => results.flatMap((right) => right[model]))),
    };
  });
}

export interface SuiteScores {
  figures: NonNullable<ModelEvaluation['corruptions']>;
  /** Each sample's accuracy over the main cases, for paired differences. */
  perSample: number[];
  unseenPerSample: number[];
  queries: number;
}

/** One entry for each evaluated model, or null without a suite. */
export async function suiteScores(context: RunContext): Promise<SuiteScores[] | null> {
  const suite = await suiteOf(context);
  if (!suite) return null;
  const samples = await suiteSamples(context);
  const { operators } = await context.prepared();
  const scored = await Promise.all(suite.cases.map(({ name }) => context.results.need(kinds.suiteCase(name))));
  const baselines = await context.baselines(
    (await context.results.need(kinds.evaluatedModels)).map(({ baseline }) => baseline),
  );
  return baselines.map((baseline, model) => {
    const cases = suite.cases.map(({ name, main, resembledBy }, i) => ({
      name,
      main,
      ...(resembledBy && { own: true }),
      seen: operators.some((each) => each.resembles.includes(name) || resembledBy?.includes(each.name)),
      accuracy: scored[i].right[model].map((right) => sum(right) / right.length),
    }));
    const meanOver = (keep: (each: (typeof cases)[number]) => boolean): number | null =>
      mean(cases.filter(keep).flatMap(({ accuracy }) => accuracy));
    const perSampleOver = (keep: (each: (typeof cases)[number]) => boolean): number[] => {
      const rows = scored.filter((_, i) => keep(cases[i])).flatMap(({ right }) => right[model]);
      return rows.length > 0 ? samples.map((_, i) => sum(rows.map((right) => right[i])) / rows.length) : [];
    };
    const perSample = perSampleOver(({ main }) => main);
    const errors = Object.fromEntries(cases.map(({ name, accuracy }) => [name, 1 - sum(accuracy) / accuracy.length]));
    const cleanError = samples.filter((sample) => !passesClean(baseline, sample)).length / samples.length;
    const { unlabelled, classNames } = baseline.target;
    const normalised = unlabelled ? null : suite.normalise(errors, cleanError, classNames.length);
    return {
      perSample,
      unseenPerSample: perSampleOver(({ seen }) => !seen),
      queries: samples.length * sum(suite.cases.map(({ severities }) => severities)),
      figures: {
        source: suite.source,
        samples: samples.length,
        main: bootstrapMean(perSample, context.config.seed, clustersOf(baseline, samples.slice(0, perSample.length))),
        extra: meanOver(({ main, own }) => !main && !own),
        seen: meanOver(({ seen }) => seen),
        unseen: meanOver(({ seen }) => !seen),
        mce: normalised?.mce ?? null,
        relativeMce: normalised?.relativeMce ?? null,
        cases,
      },
    };
  });
}
