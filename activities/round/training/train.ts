import { join } from 'node:path';
import { learningRateAfter, stepsPerRound } from '../../../core/run/hardening.js';
import type { Hash, Target } from '../../../core/samples/target.js';
import { UserError } from '../../../core/util/errors.js';
import { count } from '../../../core/util/format.js';
import { deriveSeed } from '../../../core/util/random.js';
import { type Arm, kinds, type Trained } from '../../../db/kinds.js';
import { damagedArtifactIn } from '../../../db/store-errors.js';
import type { StoredRun } from '../../../db/stored-run.js';
import { domainNamed } from '../../../domains/index.js';
import type { FramePlan } from '../../../engine/jobs/training-frames.js';
import { storeModel, withCompanionsOf } from '../../../engine/model-files.js';
import { findModel } from '../../../models/index.js';
import { usableCores } from '../../../system/cores.js';
import { taskOf } from '../../../tasks/index.js';
import type { RunContext } from '../../context.js';
import { finalistsUpTo, hardenOf, trainedTarget } from '../index.js';
import { onceInFolders, type TrainingFolders } from './folders.js';
import { runTrainer, type TrainerDone, type TrainerEvent, type TrainerOrder } from './trainer-process.js';

const FRAMES_AHEAD = 4;

interface TrainerTask {
  task: 'check' | 'train';
  target: Target;
  teacher: Target;
  folders: TrainingFolders;
  steps: number;
  seed: number;
  learningRate: number;
}

/** Writes the job of docs/trainer.md, and runs the trainer on it. */
async function runTask(
  context: RunContext,
  { task, target, teacher, folders, steps, seed, learningRate }: TrainerTask,
  hooks: Pick<TrainerOrder, 'frames' | 'onEvent'>,
  log: (detail: string) => void,
): Promise<TrainerDone & { output: string }> {
  const harden = hardenOf(context);
  const { checkpointSeconds, averaging, anchor } = harden;
  const loss = taskOf(target).loss(harden);
  const { store, services } = context;
  const job = {
    formatVersion: 1,
    task,
    model: await store.modelPath(target.model),
    teacher: loss.distillation > 0 || anchor > 0 ? await store.modelPath(teacher.model) : null,
    output: join(folders.own, 'model.onnx'),
    checkpointFolder: folders.checkpoints,
    checkpointSeconds,
    steps,
    seed,
    device: services.settings.trainDevice,
    precision: 'auto',
    threads: Math.min(usableCores(), services.settings.processes),
    outputName: target.output,
    scores: target.scores,
    learningRate,
    ...loss,
    averaging,
    anchor,
    keepViews: 1,
    ...domainNamed(target.domain).change.trainerJob?.(context.config, target.view),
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
  return { ...(await runTrainer(services.settings, order, log)), output: job.output };
}

/** Proves before the first search that the trainer can read and train this graph. */
export async function checkTrainer(context: RunContext): Promise<void> {
  await onceInFolders(context, kinds.trainerCheck, 'check', async (folders) => {
    const log = (detail: string): void => context.progress({ phase: 'prepare', detail });
    log('checking that the model can be trained');
    const [target] = (await context.prepared()).targets;
    const { learningRate } = hardenOf(context);
    let device = 'its own device';
    const onEvent = (event: TrainerEvent): void => {
      if (event.event === 'ready') device = [event.device ?? device, event.precision].filter(Boolean).join(' in ');
    };
    async function* frames(): AsyncGenerator<Uint8Array> {}
    const task = { target, teacher: target, folders, steps: 1, seed: 0, learningRate };
    await runTask(context, { task: 'check', ...task }, { frames, onEvent }, log);
    await context.note(`The trainer can train ${target.name}, on ${device}.`);
    return { device };
  });
}

async function* framesOf(context: RunContext, order: FramePlan, from: number, to: number): AsyncGenerator<Uint8Array> {
  const ahead: Promise<Uint8Array>[] = [];
  for (let next = from; next < to || ahead.length > 0; ) {
    for (; next < to && ahead.length < FRAMES_AHEAD; next++) {
      const frame = context.job('trainingFrame', { order, step: next }, { urgent: true });
      // It is awaited in its turn; until then its failure must not count as unhandled.
      frame.catch(() => {});
      ahead.push(frame);
    }
    yield await (ahead.shift() as Promise<Uint8Array>);
  }
}

/** The hardened arm follows the rounds. A control goes on from its own last round, with that round's steps and rate. */
async function startOf(
  context: StoredRun,
  arm: Arm,
  round: number,
): Promise<Pick<TrainerTask, 'target' | 'teacher' | 'learningRate'>> {
  const { results } = context;
  const earlier = (await results.series(kinds.roundEnd, 1)).slice(0, round - 1);
  const learningRate = learningRateAfter(
    hardenOf(context),
    earlier.map(({ training }) => training),
  );
  if (arm === 'hardened') {
    const start = await results.need(kinds.roundStart(round));
    const [current, reference] = await context.baselines([start.baseline, start.reference]);
    return { target: current.target, teacher: reference.target, learningRate };
  }
  const [original] = (await context.prepared()).targets;
  return {
    target: round === 1 ? original : await trainedTarget(context, arm, round - 1),
    teacher: original,
    learningRate,
  };
}

async function trainOnce(context: RunContext, arm: Arm, round: number, folders: TrainingFolders): Promise<Trained> {
  const { store, config } = context;
  const harden = hardenOf(context);
  const prepared = await context.prepared();
  const steps = stepsPerRound(harden, prepared.data.train);
  const seed = deriveSeed(config.seed, 'train', round);
  const start = await startOf(context, arm, round);
  const rounds = arm === 'hardened' ? await finalistsUpTo(context, round) : [];
  const order: FramePlan = {
    baseline: (await context.results.need(kinds.originals))[0],
    dataset: prepared.trainDataset as Hash,
    config,
    arm,
    curriculum: {
      rounds,
      evolvedShare: harden.evolvedShare,
      operators: prepared.operators,
      rejected: await context.rejectedRecipes(),
    },
    seed,
    batchSize: harden.batchSize,
    changedShare: harden.changedShare,
    views: harden.views,
  };

  const what = `round ${round}, ${arm}`;
  let began = { step: 0, at: Date.now() };
  const onEvent = (event: TrainerEvent): void => {
    if (event.event === 'ready') began = { step: event.step, at: Date.now() };
    if (event.event === 'ready' && event.step > 0) {
      context.note(`Training (${what}) went on from its checkpoint at step ${event.step}.`).catch(() => {});
    }
    if (event.event !== 'progress') return;
    const { step, loss } = event;
    const detail = `${what}, step ${count(step)} of ${count(steps)}, loss ${loss?.toFixed(3) ?? 'n/a'}`;
    const secondsLeft = (((Date.now() - began.at) / 1000) * (steps - step)) / Math.max(1, step - began.step);
    context.progress({ phase: 'train', detail, round, fraction: step / steps, secondsLeft }, { step, loss });
  };
  const log = (detail: string): void => context.progress({ phase: 'train', detail, round });
  log(`${what}, starting the trainer`);
  try {
    const frames = (step: number): AsyncIterable<Uint8Array> => framesOf(context, order, step, steps);
    const done = await runTask(context, { task: 'train', ...start, folders, steps, seed }, { frames, onEvent }, log);
    // A resumed training is timed by the steps that this attempt made.
    const seconds = (((Date.now() - began.at) / 1000) * steps) / Math.max(1, steps - began.step);
    const model = withCompanionsOf(start.target, await storeModel(store, await findModel(done.output)));
    await context.job('checkReplacement', {
      original: start.target,
      replacement: { ...start.target, model, name: "The trainer's output" },
    });
    return {
      model,
      steps,
      learningRate: start.learningRate,
      loss: done.loss ?? null,
      seconds,
      selectionQueries: done.forwardSamples,
    };
  } catch (error) {
    if (!(error instanceof UserError) || damagedArtifactIn(error)) throw error;
    const kept = await store.modelPath(start.target.model);
    throw new UserError(`Training (${what}) stopped. ${error.message} The last good model is kept: ${kept}`);
  }
}

/** One round of one arm. It goes on from its last checkpoint after a crash or a pause. */
export function train(context: RunContext, arm: Arm, round: number): Promise<void> {
  return onceInFolders(context, kinds.trained(arm, round), `${arm}-${round}`, (folders) =>
    trainOnce(context, arm, round, folders),
  );
}
