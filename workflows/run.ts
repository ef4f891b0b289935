import {
  ApplicationFailure,
  allHandlersFinished,
  CancellationScope,
  CancelledFailure,
  condition,
  continueAsNew,
  isCancellation,
} from '@temporalio/workflow';
import { range } from '../core/collections.js';
import type { Control } from '../core/config.js';
import type { RunError, RunStatus } from '../core/run.js';
import { activity, together, training } from './activities.js';
import { HistoryFull, RunControl, type RunInput } from './control.js';
import { search } from './search.js';

const WEBHOOK_ATTEMPTS = 5;

function searchRound(control: RunControl, round: number): Promise<void> {
  return control.stage(`search ${round}`, async () => {
    const start = await activity(`Begin round ${round}`).beginRound(control.runId, round, control.swap);
    if (control.swap?.id === start.swapId) control.swap = null;
    await search(control, start, Infinity);
  });
}

async function armsRace(control: RunControl, controls: Control[]): Promise<void> {
  const { runId } = control;
  let round = 1;
  const retrain = async (): Promise<boolean> => {
    if (await activity('Decide whether the race goes on').isRaceOver(runId, round)) return false;
    await training(`Retrain against the challenges of round ${round}`).train(runId, 'hardened', round);
    await activity(`Keep or roll back round ${round}`).judgeRound(runId, round);
    return true;
  };
  while (await control.stage(`retrain ${round}`, retrain)) await searchRound(control, ++round);
  for (const each of controls.length > 0 ? range(round - 1, 1) : []) {
    await control.stage(`controls ${each}`, () =>
      together(controls.map((arm) => training(`Train the ${arm} control, round ${each}`).train(runId, arm, each))),
    );
  }
}

async function finalEvaluation(control: RunControl): Promise<void> {
  const { runId } = control;
  const { models, cases } = await control.stage('plan evaluation', () =>
    activity('Plan the final evaluation').planEvaluation(runId),
  );
  for (const model of range(models)) {
    await control.stage(`fresh ${model}`, async () =>
      search(
        control,
        await activity(`Begin a fresh search against model ${model + 1}`).beginFreshSearch(runId, model),
        0,
      ),
    );
  }
  await control.stage('evaluate', async () => {
    await together(
      range(models).map((model) => activity(`Evaluate model ${model + 1} of ${models}`).evaluateModel(runId, model)),
    );
    await together(cases.map((name) => activity(`Outside suite: ${name}`).evaluateSuiteCase(runId, name)));
    await activity('Compare the models').concludeEvaluation(runId);
  });
}

async function outline(control: RunControl, input: RunInput): Promise<void> {
  const { runId } = control;
  const plan = await control.stage('prepare', () =>
    activity('Read the data, split it and score it clean').prepareRun(runId),
  );
  if (plan.harden)
    await control.stage('check', () => training('Check that the model can be trained').checkTrainer(runId));
  await searchRound(control, 1);
  if (plan.control) {
    await control.stage('control', async () =>
      search(control, await activity('Begin the random control').beginControl(runId), 1),
    );
  }
  if (plan.harden) await armsRace(control, plan.harden.controls);
  if (plan.evaluation) await finalEvaluation(control);
  if (input.schedule) await activity('Promote or refuse the candidate').judgeNight(runId);
}

function runErrorOf(error: unknown): RunError {
  if (error instanceof ApplicationFailure) return { message: error.message, isUserError: error.type === 'UserError' };
  if (error instanceof Error && error.cause) return runErrorOf(error.cause);
  return { message: error instanceof Error ? error.message : String(error), isUserError: false };
}

async function close(
  control: RunControl,
  input: RunInput,
  status: RunStatus,
  error: RunError | null = null,
): Promise<void> {
  const { runId } = control;
  if (control.swap)
    await activity('Note an unused model').warn(runId, 'A model was not swapped in: no round began after it came.');
  await activity(`Record the run as ${status}`).recordStatus(runId, status, error);
  if (!input.schedule) return;
  await activity('Call the webhook', { retry: { maximumAttempts: WEBHOOK_ATTEMPTS } })
    .reportNight(runId)
    .catch((failure: unknown) => activity('Note the failed webhook').warn(runId, runErrorOf(failure).message));
}

/** A whole run. Its id is the workflow's, and everything else about it is in Postgres. */
export async function run(input: RunInput = {}): Promise<void> {
  const control = new RunControl(input);
  const { schedule } = input;
  try {
    if (schedule)
      await control.stage('open', () => activity('Start from the champion').openNight(schedule, control.runId));
    await control.pausable(() => outline(control, input));
  } catch (error) {
    const wasCancelled = CancellationScope.current().consideredCancelled;
    if (error instanceof HistoryFull && !wasCancelled) {
      await condition(allHandlersFinished);
      await continueAsNew<typeof run>(control.carried);
    }
    const cause = wasCancelled ? null : runErrorOf(error);
    await CancellationScope.nonCancellable(() => close(control, input, cause ? 'failed' : 'cancelled', cause));
    if (cause) throw ApplicationFailure.nonRetryable(cause.message, cause.isUserError ? 'UserError' : 'Fault');
    throw isCancellation(error) ? error : new CancelledFailure('The run was cancelled.');
  }
  await CancellationScope.nonCancellable(() => close(control, input, 'completed'));
}
