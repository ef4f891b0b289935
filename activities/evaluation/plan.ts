import type { EvaluationConfig } from '../../core/config/schema.js';
import { searchNames } from '../../core/run/search-names.js';
import { deriveSeed } from '../../core/util/random.js';
import { type EvaluatedModel, kinds } from '../../db/kinds.js';
import type { StoredRun } from '../../db/stored-run.js';
import type { OutsideSuite } from '../../domains/domain.js';
import { domainNamed } from '../../domains/index.js';
import { createEngine } from '../../engine/engine.js';
import type { RunContext } from '../context.js';
import { runCleanPass } from '../measure/clean-pass.js';
import { trainedTarget } from '../round/index.js';
import { openSearch, type SearchPosition, spaceFor } from '../search/begin.js';

export function evaluationOf({ config }: StoredRun): EvaluationConfig {
  if (!config.evaluation) throw new Error('The run has no "evaluation" section.');
  return config.evaluation;
}

/** The outside suite, but for making its samples, which is a compute process's work. */
export async function suiteOf(context: RunContext): Promise<Omit<OutsideSuite<unknown>, 'apply'> | null> {
  const [{ domain, view }] = (await context.prepared()).targets;
  const evaluation = evaluationOf(context);
  if (!evaluation.corruptions) return null;
  const { resources } = createEngine(context.store, context.services.settings);
  return domainNamed(domain).change.outsideSuite?.(view, evaluation, resources) ?? null;
}

async function modelsOf(context: RunContext): Promise<EvaluatedModel[]> {
  const { results, config } = context;
  const models = (await results.need(kinds.originals)).map(
    (baseline): EvaluatedModel => ({ group: 'original', baseline }),
  );
  if (!config.harden) return models;
  const starts = await results.series(kinds.roundStart, 1);
  models.push({ group: 'hardened', baseline: starts[starts.length - 1].baseline });
  for (const group of new Set(config.harden.controls)) {
    context.progress({ phase: 'evaluate', detail: `scoring the ${group} control` });
    models.push({
      group,
      baseline: await runCleanPass(context, await trainedTarget(context, group, starts.length - 1)),
    });
  }
  return models;
}

/** Returns how many models the final evaluation has, and the names of its suite's cases. */
export async function planEvaluation(context: RunContext): Promise<{ models: number; cases: string[] }> {
  const models = await context.results.once(kinds.searchedModels, () => modelsOf(context));
  return { models: models.length, cases: (await suiteOf(context))?.cases.map(({ name }) => name) ?? [] };
}

/** An evolver that knows nothing of the rounds, with one new seed and one budget for all the models. */
export async function beginFreshSearch(context: StoredRun, model: number): Promise<SearchPosition> {
  return openSearch(context, searchNames.fresh(model), async () => {
    const baselines = [(await context.results.need(kinds.searchedModels))[model].baseline];
    const seed = deriveSeed(context.config.seed, 'fresh');
    return { baselines, space: await spaceFor(context, baselines, seed, { strategy: 'genetic' }) };
  });
}
