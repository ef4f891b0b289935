import { join } from 'node:path';
import { type Arm, stepsOf, stepsPerRound } from '../../../core/hardening/arms.js';
import { seedPopulation } from '../../../core/hardening/population.js';
import { anchorsOf, type StepSize, stepSizeAfter } from '../../../core/hardening/rounds.js';
import type { Hash, Target } from '../../../core/samples/target.js';
import { messageOf, UserError } from '../../../core/util/errors.js';
import { count } from '../../../core/util/format.js';
import { deriveSeed } from '../../../core/util/random.js';
import { kinds, type Trained } from '../../../db/kinds.js';
import { damagedArtifactIn } from '../../../db/store-errors.js';
import type { StoredRun } from '../../../db/stored-run.js';
import { domainNamed } from '../../../domains/index.js';
import { batchLayout, checkArm } from '../../../engine/jobs/training-frames.js';
import { usableCores } from '../../../system/cores.js';
import { featureDistillation } from '../../../tasks/cross-entropy.js';
import { taskOf } from '../../../tasks/index.js';
import type { RunContext } from '../../context.js';
import { finalistsUpTo, hardenOf, trainedTarget } from '../index.js';
import { type Blend, chooseBlend } from './blend.js';
import { type FeedPlan, framesOf, SCORE_LAG } from './feed.js';
import { onceInFolders, type TrainingFolders } from './folders.js';
import { SharedCheckpoints } from './shared-checkpoints.js';
import {
  runTrainer,
  type TrainerDone,
  type TrainerEvent,
  type TrainerOrder,
  type TrainerState,
} from './trainer-process.js';

const NO_SCORES =
  "The trainer reports no scores, so recipes do not evolve while it trains: they are mutations of the searches' finalists.";

interface TrainerTask {
  task: 'check' | 'train';
  target: Target;
  teacher: Target;
  folders: TrainingFolders;
  steps: number;
  seed: number;
  stepSize: StepSize;
}

/** Writes the job of docs/reference/trainer.md, and runs the trainer on it. */
async function runTask(
  context: RunContext,
  { task, target, teacher, folders, steps, seed, stepSize }: TrainerTask,
  hooks: Pick<TrainerOrder, 'frames' | 'onEvent'>,
  log: (detail: string) => void,
): Promise<TrainerDone & { blends: Blend[] }> {
  const harden = hardenOf(context);
  const blends = anchorsOf(harden).map((anchor, place) => ({
    anchor,
    output: join(folders.own, place > 0 ? `blend-${place}` : '', 'model.onnx'),
  }));
  const loss = taskOf(target).loss(harden, target);
  const { store, services } = context;
  const { change } = domainNamed(target.domain);
  const { data } = await context.prepared();
  const job = {
    formatVersion: 1,
    task,
    model: await store.modelPath(target.model),
    teacher: loss.distillation > 0 || harden.anchor !== 0 ? await store.modelPath(teacher.model) : null,
    ...blends[0],
    blends: blends.slice(1),
    checkpointFolder: folders.checkpoints,
    checkpointSeconds: harden.checkpointSeconds,
    steps,
    seed,
    device: services.settings.trainDevice,
    precision: 'auto',
    threads: Math.min(usableCores(), services.settings.processes),
    outputName: target.output,
    outputNames: target.outputs,
    scores: target.scores,
    ...stepSize,
    ...loss,
    ...(change.keepsPlaces?.(target.view) && { featureDistillation: featureDistillation(loss, data.train) }),
    keepViews: 1,
    scoreLag: SCORE_LAG,
    ...change.trainerJob?.(context.config, target.view),
  };
  const probe = await context.job('probeFrame', target);
  const order = {
    ...hooks,
    job,
    folder: folders.own,
    probe,
    signal: context.signal,
    hangFactor: context.hangLimit.factor,
  };
  return { ...(await runTrainer(services.settings, order, log)), blends };
}

/** Proves before the first search that the trainer can read and train this graph. */
export async function checkTrainer(context: RunContext): Promise<void> {
  await onceInFolders(context, kinds.trainerCheck, 'check', async (folders) => {
    const log = (detail: string): void => context.progress({ phase: 'prepare', detail });
    log('checking that the model can be trained');
    const [target] = (await context.prepared()).targets;
    const harden = hardenOf(context);
    for (const arm of harden.controls) checkArm(arm, taskOf(target));
    let device = 'its own device';
    const onEvent = (event: TrainerEvent): void => {
      if (event.event === 'ready') device = [event.device ?? device, event.precision].filter(Boolean).join(' in ');
    };
    async function* frames(): AsyncGenerator<Uint8Array> {}
    const task = { target, teacher: target, folders, steps: 1, seed: 0, stepSize: stepSizeAfter(harden, [], 1) };
    await runTask(context, { task: 'check', ...task }, { frames, onEvent }, log);
    await context.note(`The trainer can train ${target.name}, on ${device}.`);
    return { device };
  });
}

/** The hardened arm follows the rounds. A control goes on from its own last round, with that round's steps and rate. */
async function startOf(
  context: StoredRun,
  arm: Arm,
  round: number,
): Promise<Pick<TrainerTask, 'target' | 'teacher' | 'stepSize'> & { reference: Hash }> {
  const { results } = context;
  const earlier = (await results.series(kinds.roundEnd, 1)).slice(0, round - 1);
  const harden = hardenOf(context);
  const stepSize = stepSizeAfter(
    harden,
    earlier.map(({ training }) => training),
    stepsPerRound(harden, (await context.prepared()).data.train),
  );
  if (arm === 'hardened') {
    const start = await results.need(kinds.roundStart(round));
    const [current, reference] = await context.baselines([start.baseline, start.reference]);
    return { target: current.target, teacher: reference.target, reference: start.reference, stepSize };
  }
  const [original] = (await context.prepared()).targets;
  return {
    target: round === 1 ? original : await trainedTarget(context, arm, round - 1),
    teacher: original,
    reference: (await results.need(kinds.originals))[0],
    stepSize,
  };
}

async function trainOnce(context: RunContext, arm: Arm, round: number, folders: TrainingFolders): Promise<Trained> {
  const { store, config } = context;
  const harden = hardenOf(context);
  const prepared = await context.prepared();
  const seed = deriveSeed(config.seed, 'train', round);
  const start = await startOf(context, arm, round);
  const { distillation } = taskOf(start.target).loss(harden, start.target);
  const steps = stepsOf(arm, harden, prepared.data.train, distillation > 0);
  const { operators } = prepared;
  const rejected = await context.rejectedRecipes();
  const space = { operators, maxLength: config.search.maxLength, evolvedShare: harden.evolvedShare, rejected };
  const [baseline] = await context.results.need(kinds.originals);
  const layout = batchLayout(arm, harden, config.domain);
  const plan: FeedPlan = {
    batches: { ...layout, baseline, dataset: prepared.trainDataset as Hash, config, operators, seed },
    steps,
    space,
    population: arm === 'hardened' ? seedPopulation((await finalistsUpTo(context, round)).flat(), space) : null,
  };

  const what = `round ${round}, ${arm}`;
  const checkpoints = new SharedCheckpoints(store, folders.checkpoints, (error) => {
    const text = `A checkpoint did not reach the bucket, so another worker would go on from an earlier one. ${messageOf(error)}`;
    context.note(text, 'warning', 'checkpoint-upload').catch(() => {});
  });
  await checkpoints.fetch();
  let began = { step: 0, at: Date.now() };
  const onEvent = (event: TrainerEvent): void => {
    if (event.event === 'ready') began = { step: event.step, at: Date.now() };
    if (event.event === 'ready' && event.step > 0) {
      context.note(`Training (${what}) went on from its checkpoint at step ${event.step}.`).catch(() => {});
    }
    if (event.event === 'checkpoint') checkpoints.publish();
    if (event.event !== 'progress') return;
    const { step, loss } = event;
    const detail = `${what}, step ${count(step)} of ${count(steps)}, loss ${loss?.toFixed(3) ?? 'n/a'}`;
    const secondsLeft = (((Date.now() - began.at) / 1000) * (steps - step)) / Math.max(1, step - began.step);
    context.progress({ phase: 'train', detail, round, fraction: step / steps, secondsLeft }, { step, loss });
  };
  const log = (detail: string): void => context.progress({ phase: 'train', detail, round });
  log(`${what}, starting the trainer`);
  try {
    const frames = (trainer: TrainerState): AsyncIterable<Uint8Array> => {
      if (plan.population && !trainer.scoresOf) context.note(NO_SCORES, 'info', 'no-scores').catch(() => {});
      return framesOf(plan, trainer, (batch) => context.job('trainingBatch', batch, { urgent: true }));
    };
    const done = await runTask(context, { task: 'train', ...start, folders, steps, seed }, { frames, onEvent }, log);
    // A resumed training is timed by the steps that this attempt made.
    const seconds = (((Date.now() - began.at) / 1000) * steps) / Math.max(1, steps - began.step);
    log(`${what}, checking the new model`);
    const { model, anchor, queries } = await chooseBlend(context, start.target, start.reference, done.blends);
    return {
      model,
      steps,
      learningRate: done.learningRate ?? start.stepSize.learningRate,
      anchor,
      loss: done.loss ?? null,
      seconds,
      selectionQueries: done.forwardSamples + queries,
    };
  } catch (error) {
    if (!(error instanceof UserError) || damagedArtifactIn(error)) throw error;
    const kept = await store.modelPath(start.target.model);
    throw new UserError(`Training (${what}) stopped. ${error.message} The last good model is kept: ${kept}`);
  } finally {
    await checkpoints.flush();
  }
}

/** One round of one arm. It goes on from its last checkpoint after a crash or a pause. */
export function train(context: RunContext, arm: Arm, round: number): Promise<void> {
  return onceInFolders(context, kinds.trained(arm, round), `${arm}-${round}`, (folders) =>
    trainOnce(context, arm, round, folders),
  );
}
