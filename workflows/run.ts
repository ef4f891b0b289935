import type { RunPlan } from '../activities/run/prepare.js';
import type { Control } from '../core/config/schema.js';
import { range } from '../core/util/arrays.js';
import { together } from '../core/util/together.js';
import { activity, training } from './activities.js';
import { evaluation } from './evaluation.js';
import { type OpenRun, type RunEnding, type RunInput, runLifecycle } from './lifecycle/index.js';
import { type RoundResult, round } from './round.js';

/** Finds what breaks a model, retrains it against that if the config asks, and evaluates the outcome. */
export function run(input: RunInput = {}): Promise<RunEnding> {
  return runLifecycle(input, { outline });
}

export async function outline(run: OpenRun): Promise<void> {
  const plan = await run.prepare(() => activity('Read the data, split it and score it clean').prepareRun(run.id));
  if (plan.harden) {
    await run.stage('trainer', { progress: { phase: 'prepare' }, isFinal: () => true }, () =>
      training('Check that the model can be trained').checkTrainer(run.id),
    );
  }

  let rounds = 1;
  while ((await runRound(run, plan, rounds)).retraining) rounds++;

  if (plan.harden) {
    await run.stage('matrix', { progress: { phase: 'evaluate' } }, () =>
      activity("Meet each round's model with each round's challenge").measureRoundMatrix(run.id),
    );
    const { controls } = plan.harden;
    if (controls.length > 0) for (const number of range(rounds - 1, 1)) await trainControls(run, controls, number);
  }

  await run.child(
    evaluation,
    { name: 'evaluation', summary: 'Final evaluation', progress: { phase: 'evaluate' } },
    { compareModels: plan.evaluation },
  );
}

function runRound(run: OpenRun, plan: RunPlan, number: number): Promise<RoundResult> {
  return run.child(
    round,
    {
      name: `round-${number}`,
      summary: `Round ${number}`,
      progress: { phase: 'search', round: number },
      isFinal: ({ retraining }) => retraining !== undefined,
    },
    {
      round: number,
      swap: run.swap,
      review: plan.review,
      perSample: plan.perSample && number === 1,
      randomControl: plan.control && number === 1,
      retrain: plan.harden !== null,
    },
  );
}

function trainControls(run: OpenRun, arms: Control[], number: number): Promise<void> {
  return run.stage(`controls-${number}`, { progress: { phase: 'controls', round: number } }, async () => {
    await together(arms.map((arm) => training(`Train the ${arm} control, round ${number}`).train(run.id, arm, number)));
  });
}
