import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  continueAsNew,
  isCancellation,
} from '@temporalio/workflow';
import type { RunHeadline } from '../activities/lifecycle.js';
import type { RunPlan } from '../activities/prepare.js';
import type { Control } from '../core/config/schema.js';
import type { RunError, RunStatus } from '../core/run/run.js';
import { FAILURE_TYPES } from '../core/run/temporal-names.js';
import { range } from '../core/util/arrays.js';
import { together } from '../core/util/together.js';
import { activity, training } from './activities.js';
import { HistoryFull, RunControl, type RunInput } from './control.js';
import { perSample } from './per-sample.js';
import { search } from './search.js';

const WEBHOOK_ATTEMPTS = 5;

async function awaitReview(control: RunControl, round: number): Promise<void> {
  for (;;) {
    const { reviews } = control;
    const wait = await activity(`Look for undecided challenges of round ${round}`).reviewWait(control.runId, round);
    if (wait === 0) return;
    control.display.show({ phase: 'review' });
    await condition(() => control.reviews !== reviews, wait, { summary: 'Time allowed for the review' });
  }
}

function searchRound(control: RunControl, plan: RunPlan, round: number): Promise<void> {
  return control.stage(`search ${round}`, async () => {
    control.display.show({ phase: 'search', round });
    const start = await activity(`Begin round ${round}`).beginRound(control.runId, round, control.swap);
    if (control.swap?.id === start.swapId) control.swap = null;
    await search(control, 'search', start, Infinity);
    if (plan.review) await awaitReview(control, round);
  });
}

async function armsRace(control: RunControl, plan: RunPlan, controls: Control[]): Promise<void> {
  const { runId } = control;
  let round = 1;
  const retrain = async (): Promise<boolean> => {
    if (await activity('Decide whether the race goes on').isRaceOver(runId, round)) return false;
    control.display.show({ phase: 'train', round });
    await training(`Retrain against the challenges of round ${round}`).train(runId, 'hardened', round);
    await activity(`Keep or roll back round ${round}`).judgeRound(runId, round);
    return true;
  };
  while (await control.stage(`retrain ${round}`, retrain)) await searchRound(control, plan, ++round);
  await control.stage('matrix', () =>
    activity("Meet each round's model with each round's challenge").crossRounds(runId),
  );
  for (const each of controls.length > 0 ? range(round - 1, 1) : []) {
    control.display.show({ phase: 'controls', round: each });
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
        'evaluate',
        await activity(`Begin a fresh search against model ${model + 1}`).beginFreshSearch(runId, model),
        0,
      ),
    );
  }
  await control.stage('evaluate', async () => {
    control.display.show({ phase: 'evaluate' });
    await together(
      range(models).map((model) => activity(`Evaluate model ${model + 1} of ${models}`).evaluateModel(runId, model)),
    );
    await together(cases.map((name) => activity(`Outside suite: ${name}`).evaluateSuiteCase(runId, name)));
    await activity('Compare the models').concludeEvaluation(runId);
  });
}

async function outline(control: RunControl, input: RunInput): Promise<void> {
  const { runId } = control;
  control.display.show({ phase: 'prepare' });
  const plan = await control.stage('prepare', () =>
    activity('Read the data, split it and score it clean').prepareRun(runId),
  );
  control.display.use(plan);
  if (plan.harden)
    await control.stage('check', () => training('Check that the model can be trained').checkTrainer(runId));
  await searchRound(control, plan, 1);
  if (plan.perSample) await control.stage('hunt', () => perSample(runId));
  if (plan.control) {
    await control.stage('control', async () =>
      search(control, 'controls', await activity('Begin the random control').beginControl(runId), 1),
    );
  }
  if (plan.harden) await armsRace(control, plan, plan.harden.controls);
  if (plan.evaluation) await finalEvaluation(control);
  if (plan.signOff) {
    control.display.show({ phase: 'evaluate' });
    await control.stage('sign off', () => activity('Measure the curves and the worst case').signOff(runId));
  }
  if (input.schedule) await activity('Promote or refuse the candidate').judgeNight(runId);
}

function runErrorOf(error: unknown): RunError {
  if (error instanceof ApplicationFailure)
    return { message: error.message, isUserError: error.type === FAILURE_TYPES.user };
  if (error instanceof Error && error.cause) return runErrorOf(error.cause);
  return { message: error instanceof Error ? error.message : String(error), isUserError: false };
}

async function close(
  control: RunControl,
  input: RunInput,
  status: RunStatus,
  error: RunError | null = null,
): Promise<RunHeadline> {
  const { runId } = control;
  await control.end();
  control.display.show({ phase: status });
  if (control.swap)
    await activity('Note an unused model').warn(runId, 'A model was not swapped in: no round began after it came.');
  const headline = await activity(`Record the run as ${status}`).recordEnding(runId, status, error);
  if (!input.schedule) return headline;
  await activity('Call the webhook', { retry: { maximumAttempts: WEBHOOK_ATTEMPTS } })
    .reportNight(runId)
    .catch((failure: unknown) => activity('Note the failed webhook').warn(runId, runErrorOf(failure).message));
  return headline;
}

/** A whole run. Its id is the workflow's, and everything else about it is in Postgres. */
export async function run(input: RunInput = {}): Promise<RunHeadline> {
  const control = new RunControl(input);
  const { schedule } = input;
  try {
    if (schedule)
      await control.stage('open', () => activity('Start from the champion').openNight(schedule, control.runId));
    await control.steer(() => outline(control, input));
  } catch (error) {
    const next = error instanceof HistoryFull && (await control.handOver());
    // Looked at after the hand-over, since a cancel does not carry over into a new history.
    const wasCancelled = CancellationScope.current().consideredCancelled;
    if (next && !wasCancelled) await continueAsNew<typeof run>(next);
    const cause = wasCancelled ? null : runErrorOf(error);
    await CancellationScope.nonCancellable(() => close(control, input, cause ? 'failed' : 'cancelled', cause));
    if (cause)
      throw ApplicationFailure.nonRetryable(cause.message, FAILURE_TYPES[cause.isUserError ? 'user' : 'fault']);
    throw isCancellation(error) ? error : new CancelledFailure('The run was cancelled.');
  }
  return CancellationScope.nonCancellable(() => close(control, input, 'completed'));
}
