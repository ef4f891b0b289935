import { sum } from '../../core/util/arrays.js';
import { compareModels } from '../../core/verdict/comparison.js';
import { kinds } from '../../db/kinds.js';
import type { RunContext } from '../context.js';
import { confirmationSamples } from '../measure/recipes.js';
import { freshFlipRatesOf, type RunHeadline } from '../run/lifecycle.js';
import { suiteScores } from './suite.js';

/** Puts the models' figures together, and compares them. */
export async function concludeEvaluation(context: RunContext): Promise<RunHeadline['freshFlipRates']> {
  const { results, config } = context;
  await results.once(kinds.evaluation, async () => {
    const models = await results.need(kinds.evaluatedModels);
    const baselines = await context.baselines(models.map(({ baseline }) => baseline));
    const scores = await results.series(kinds.modelScores, 0);
    const suite = await suiteScores(context);
    const compared = models.map(({ group }, model) => ({
      group,
      baseline: baselines[model],
      worst: scores[model].worst?.heldOut ?? null,
      underSuite: suite?.[model].perSample ?? null,
      underUnseen: suite?.[model].unseenPerSample ?? [],
      underAttack: scores[model].survived,
    }));
    return {
      models: scores.map(({ figures }, model) => ({ ...figures, corruptions: suite?.[model].figures ?? null })),
      comparisons: compareModels(compared, await confirmationSamples(context), config.seed),
      queries: sum([...scores, ...(suite ?? [])].map(({ queries }) => queries)),
    };
  });
  return freshFlipRatesOf(context);
}
