import type { RunConfig } from '../../core/config/schema.js';
import { presetNameOf } from '../../core/recipes/gate.js';
import { type Curriculum, drawTrainingSteps } from '../../core/run/hardening.js';
import type { Geometry } from '../../core/samples/geometry.js';
import { type Feeds, type Hash, prefixed, type Target, type TensorData } from '../../core/samples/target.js';
import { chunks, range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { deriveSeed, Random } from '../../core/util/random.js';
import type { Arm } from '../../db/kinds.js';
import type { Augmentations, Predictor, TrainingBatch } from '../../domains/domain.js';
import { LoadCache } from '../../system/cache.js';
import { taskOf } from '../../tasks/index.js';
import { movedTruth } from '../../tasks/judge.js';
import type { Engine } from '../engine.js';
import { trainable } from '../prepare/clusters.js';

export interface FramePlan {
  baseline: Hash;
  dataset: Hash;
  config: RunConfig;
  arm: Arm;
  curriculum: Curriculum;
  /** The same for every arm of a round, so that all meet the same samples in the same order. */
  seed: number;
  batchSize: number;
  changedShare: number;
  views: number;
}

/** So many samples of a batch share a recipe, which spreads the cost of setting its operators up. */
const SAMPLES_PER_RECIPE = 4;
const PROBE_SAMPLES = 4;

const DTYPES: Record<string, string> = {
  Float32Array: 'float32',
  Float64Array: 'float64',
  Uint8Array: 'uint8',
  Int8Array: 'int8',
  Int32Array: 'int32',
  BigInt64Array: 'int64',
};

/** One line of JSON, then each array's bytes: the trainer contract's frame. */
function frameOf(step: number, arrays: Feeds): Uint8Array {
  const entries = Object.entries(arrays);
  const header = entries.map(([name, { data, shape }]) =>
    Array.isArray(data)
      ? { name, dtype: 'str', shape, values: data }
      : { name, dtype: DTYPES[data.constructor.name], shape },
  );
  const bytes = entries.flatMap(([, { data }]) =>
    Array.isArray(data) ? [] : [new Uint8Array(data.buffer, data.byteOffset, data.byteLength)],
  );
  return Buffer.concat([Buffer.from(`${JSON.stringify({ step, arrays: header })}\n`), ...bytes]);
}

/** Clean samples with ONNX Runtime's output for them, against which the trainer checks its own reading of the graph. */
export async function probeFrame(engine: Engine<'models' | 'datasets'>, target: Target): Promise<Uint8Array> {
  const source = await engine.datasets.open(target);
  const samples = source.read(range(Math.min(PROBE_SAMPLES, source.dataset.index.keys.length)));
  const predictor = await engine.models.predictor(target);
  if (predictor.probe) return frameOf(-1, await predictor.probe(samples));
  const rows = await predictor.rows(samples);
  const data: TensorData = Float32Array.from(rows.flatMap((row) => [...row]));
  const expected = { data, shape: [rows.length, rows[0].length] };
  return frameOf(-1, { ...prefixed('clean', predictor.encode(samples)), expected });
}

/** The `changed/NAME` arrays, whose first two dimensions are the view and the sample. */
function byView(views: unknown[][], arraysOf: (all: unknown[]) => Feeds): Feeds {
  return prefixed('changed', arraysOf(views.flat(1)), ([all, ...rest]) => [views.length, all / views.length, ...rest]);
}

function usualArrays(predictor: Predictor<unknown>, { clean, changed }: TrainingBatch<unknown>): Feeds {
  return {
    ...prefixed('clean', predictor.encode(clean)),
    ...(changed.length > 0 && byView(changed, (samples) => predictor.encode(samples))),
  };
}

const augmentations = new LoadCache<Augmentations<unknown>>(2);
const usables = new LoadCache<number[]>(2);
const epochs = new LoadCache<number[]>(6);

/** A step's batch depends on the order and the step alone, so a resumed training gets what an unbroken one would. */
export async function trainingFrame(
  engine: Engine<'resources' | 'models' | 'datasets' | 'baselines'>,
  { order, step }: { order: FramePlan; step: number },
): Promise<Uint8Array> {
  const { arm, seed, batchSize } = order;
  const { target, keys } = await engine.baselines.open(order.baseline);
  const source = await engine.datasets.open(target, order.dataset);
  const { domain, operators, dataset } = source;
  const cacheKey = `${order.dataset} ${target.dataset}`;
  const usable = await usables.get(cacheKey, async () => trainable(dataset.index, keys));
  const batch: number[] = [];
  for (const place of range(batchSize, step * batchSize)) {
    const epoch = Math.floor(place / usable.length);
    const shuffle = async (): Promise<number[]> => new Random('epoch', seed, epoch).shuffled(usable);
    batch.push((await epochs.get(`${cacheKey} ${seed} ${epoch}`, shuffle))[place % usable.length]);
  }

  const setting = { view: target.view, config: order.config, resources: engine.resources };
  const augment = await augmentations.get(JSON.stringify([target.view, order.config]), () =>
    domain.change.augmentations(setting),
  );
  const task = taskOf(target);
  // The domain's augmentations do not say how they move a sample.
  if (arm === 'standard' && task.move) {
    throw new UserError(
      `The standard control would misplace the truths of ${task.name}. Take it out of harden.controls.`,
    );
  }
  const usesRecipes = arm === 'hardened' || arm === 'random';
  // A user who has listed what can happen has not vouched for anything else, however light.
  const light = usesRecipes && !task.move && presetNameOf(order.config.conditions) !== null ? augment.light : undefined;
  const inputs = source
    .inputs(batch, deriveSeed(seed, step), () => usable)
    .map((input) => (light ? { ...input, sample: light(input.sample, input.seed) } : input));
  const labels = task.truthsOf(
    inputs.map(({ label }) => label),
    target,
  );
  const changed: unknown[][] = [];
  const moved: unknown[][] = [];
  if (arm === 'standard')
    changed.push(inputs.map((input) => augment.standard(input.sample, input.seed, input.sharedSeed)));
  for (const view of usesRecipes ? range(order.views) : []) {
    const random = new Random('recipes', seed, step, view);
    const own = inputs.slice(0, Math.ceil(order.changedShare * batchSize)).map((input) => ({
      ...input,
      seed: deriveSeed(input.seed, view),
      sharedSeed: deriveSeed(input.sharedSeed, view),
    }));
    const changes: { sample: unknown; geometry?: Geometry }[] = [];
    for (const group of chunks(own, Math.min(own.length, domain.change.samplesPerRecipe ?? SAMPLES_PER_RECIPE))) {
      const steps = drawTrainingSteps(order.curriculum, random);
      if (task.move) changes.push(...(await operators.change(group, steps)));
      else changes.push(...(await operators.apply(group, steps)).map((sample) => ({ sample })));
    }
    changed.push(changes.map(({ sample }) => sample));
    if (task.move) moved.push(changes.map(({ geometry }, i) => movedTruth(task, labels[i], geometry)));
  }

  const made = { clean: inputs.map(({ sample }) => sample), labels, changed };
  const predictor = await engine.models.predictor(target);
  return frameOf(step, {
    ...task.truthArrays(labels),
    ...(moved.length > 0 && byView(moved, (truths) => task.truthArrays(truths))),
    ...(predictor.frame?.(made) ?? usualArrays(predictor, made)),
  });
}
