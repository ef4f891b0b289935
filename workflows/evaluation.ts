import type { RunHeadline } from '../activities/run/lifecycle.js';
import { range } from '../core/util/arrays.js';
import { together } from '../core/util/together.js';
import { activity } from './activities.js';
import { type ChildInput, RunLink } from './lifecycle/index.js';
import { runSearch } from './search.js';

export interface EvaluationInput extends ChildInput {
  /** Whether the config has an `evaluation` section. */
  compareModels: boolean;
}

export interface EvaluationResult extends Pick<RunHeadline, 'freshFlipRates'> {
  /** How many were measured, for each model. */
  curves: number;
}

/** The measurements on held-out samples that the verdict rests on. */
export function evaluation(input: EvaluationInput): Promise<EvaluationResult> {
  const { runId } = input;
  return RunLink.during(input, async (run) => {
    const freshFlipRates = input.compareModels ? await compareModels(run, runId) : undefined;
    const { curves } = await activity('Measure the curves and the worst case').signOff(runId);
    return { freshFlipRates, curves };
  });
}

/** Every model meets a fresh search of its own, all that the searches have found, an attack and the outside suite. */
async function compareModels(run: RunLink, runId: string): Promise<EvaluationResult['freshFlipRates']> {
  const { models, cases } = await activity('Choose the models and the suite').planEvaluation(runId);
  for (const model of range(models)) {
    await run.stage(`fresh-${model}`, async () => {
      const position = await activity(`Begin a fresh search against model ${model + 1}`).beginFreshSearch(runId, model);
      return runSearch(`Fresh search against model ${model + 1} of ${models}`, { runId, position, purpose: 'fresh' });
    });
  }
  run.show({ phase: 'evaluate' });
  await activity('Choose the model to hand over').chooseModel(runId);
  await together(
    range(models).map((model) => activity(`Evaluate model ${model + 1} of ${models}`).evaluateModel(runId, model)),
  );
  await together(cases.map((name) => activity(`Outside suite: ${name}`).evaluateSuiteCase(runId, name)));
  return activity('Compare the models').concludeEvaluation(runId);
}
