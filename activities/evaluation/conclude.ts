import type { Comparison } from '../../core/result/schema.js';
import { flipsOf } from '../../core/samples/outcomes.js';
import { clustersOf, passesClean, samplesOf } from '../../core/samples/target.js';
import { bootstrapMean, bootstrapRatioDifference, type Estimate } from '../../core/statistics/index.js';
import { sum } from '../../core/util/arrays.js';
import { kinds } from '../../db/kinds.js';
import type { RunContext } from '../context.js';
import { freshFlipRatesOf, type RunHeadline } from '../lifecycle.js';
import { confirmationSamples } from '../measuring.js';
import { suiteScores } from './suite.js';

/** Puts the models' figures together, and sets the hardened model against each other one on the same samples. */
export async function concludeEvaluation(context: RunContext): Promise<RunHeadline['freshFlipRates']> {
  const { results } = context;
  const { seed } = context.config;
  await results.once(kinds.evaluation, async () => {
    const models = await results.need(kinds.evaluatedModels);
    const baselines = await context.baselines(models.map(({ baseline }) => baseline));
    const scores = await results.series(kinds.modelScores, 0);
    const suite = await suiteScores(context);
    const samples = await confirmationSamples(context);
    const hardened = models.findIndex(({ group }) => group === 'hardened');

    const compare = (other: number): Comparison => {
      const paired = (perSample: (model: number) => number[]): Estimate | null => {
        const theirs = perSample(other);
        // Each figure is taken on the first of the held-out samples.
        const measured = samplesOf(baselines[0], 'held-out', 0).slice(0, theirs.length);
        return bootstrapMean(
          perSample(hardened).map((value, i) => value - theirs[i]),
          seed,
          clustersOf(baselines[0], measured),
        );
      };
      const [ours, theirs] = [hardened, other].map((model) => {
        const { worst } = scores[model];
        return worst && flipsOf(worst.heldOut, baselines[model]);
      });
      return {
        against: models[other].group,
        cleanAccuracy: paired((model) => samples.map((sample) => Number(passesClean(baselines[model], sample)))),
        freshFlipRate: ours && theirs && bootstrapRatioDifference(ours, theirs, seed),
        corruptionAccuracy: suite && paired((model) => suite[model].perSample),
        attackAccuracy: paired((model) => scores[model].survived),
      };
    };
    // Of several originals only the first was hardened.
    const rivals = hardened < 0 ? [] : [...models.keys()].filter((model) => model === 0 || model > hardened);
    return {
      models: scores.map(({ figures }, model) => ({ ...figures, corruptions: suite?.[model].figures ?? null })),
      comparisons: rivals.map(compare),
      queries: sum([...scores, ...(suite ?? [])].map(({ queries }) => queries)),
    };
  });
  return freshFlipRatesOf(context);
}
