import type { HardenConfig, RunConfig } from '../../core/config/schema.js';
import { type Arm, viewsOf } from '../../core/hardening/arms.js';
import { changeAtGate, validity } from '../../core/hardening/repair.js';
import { gateOf, isGated, LEAST_FIDELITY, minFidelityOf } from '../../core/recipes/gate.js';
import type { OperatorSpec, Step } from '../../core/recipes/operator.js';
import { specOf } from '../../core/recipes/recipe.js';
import type { Geometry } from '../../core/samples/geometry.js';
import { type Feeds, type Hash, prefixed, type Target } from '../../core/samples/target.js';
import { chunks, range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { deriveSeed, Random } from '../../core/util/random.js';
import type { Augmentations, ChangeInput, Operators, Predictor, TrainingBatch } from '../../domains/domain.js';
import { domainNamed } from '../../domains/index.js';
import { LoadCache } from '../../system/cache.js';
import { taskOf } from '../../tasks/index.js';
import { movedTruth } from '../../tasks/judge.js';
import type { Task } from '../../tasks/task.js';
import type { Engine } from '../engine.js';
import { trainable } from '../prepare/clusters.js';
import { frameOf } from './frame.js';

export interface BatchPlan {
  baseline: Hash;
  dataset: Hash;
  config: RunConfig;
  /** Narrowed to the run's conditions. */
  operators: OperatorSpec[];
  arm: Arm;
  /** The same for every arm of a round, so that all meet the same samples in the same order. */
  seed: number;
  batchSize: number;
  /** How many of a batch's samples are changed, how often each, and how many share a recipe. */
  changed: number;
  views: number;
  groupSize: number;
  groups: number;
}

export interface BatchJob {
  plan: BatchPlan;
  step: number;
  /** For each view and each of its groups of samples. */
  recipes: Step[][][];
}

export interface Batch {
  arrays: Feeds;
  /** As they were applied, after their repair. */
  recipes: Step[][][];
  /** Likewise for each sample of a group, from 0 to 1. */
  validity: number[][][];
}

/** So many samples of a batch share a recipe, which spreads the cost of setting its operators up. */
const SAMPLES_PER_RECIPE = 4;
const PROBE_SAMPLES = 4;

/** How an arm's batches are divided. */
export function batchLayout(
  arm: Arm,
  harden: HardenConfig,
  domain: string,
): Pick<BatchPlan, 'arm' | 'batchSize' | 'changed' | 'views' | 'groupSize' | 'groups'> {
  const { batchSize, changedShare } = harden;
  const changed = Math.ceil(changedShare * batchSize);
  const groupSize = Math.min(changed, domainNamed(domain).change.samplesPerRecipe ?? SAMPLES_PER_RECIPE);
  return { arm, batchSize, changed, views: viewsOf(arm, harden), groupSize, groups: Math.ceil(changed / groupSize) };
}

/** The domain's augmentations do not say how they move a sample. */
export function checkArm(arm: Arm, task: Task): void {
  if (arm !== 'standard' || !task.move) return;
  throw new UserError(
    `The standard control would misplace the truths of ${task.name}. Take it out of harden.controls.`,
  );
}

/** Clean samples with ONNX Runtime's output for them, against which the trainer checks its own reading of the graph. */
export async function probeFrame(engine: Engine<'models' | 'datasets'>, target: Target): Promise<Uint8Array> {
  const source = await engine.datasets.open(target);
  const samples = await source.read(range(Math.min(PROBE_SAMPLES, source.dataset.index.keys.length)));
  const predictor = await engine.models.predictor(target);
  if (predictor.probe) return frameOf(-1, await predictor.probe(samples));
  if (target.outputs) {
    const first = await (await engine.models.open(target)).run(predictor.encode(samples.slice(0, 1)), target.outputs);
    return frameOf(-1, { ...prefixed('clean', predictor.encode(samples)), ...prefixed('expected', first) });
  }
  const rows = await predictor.rows(samples);
  const data = Float32Array.from(rows.flatMap((row) => [...row]));
  const expected = { data, shape: [rows.length, rows[0].length] };
  return frameOf(-1, { ...prefixed('clean', predictor.encode(samples)), expected });
}

/** The `changed/NAME` arrays, whose first two dimensions are the view and the sample. */
function byView<T>(views: T[][], arraysOf: (all: T[]) => Feeds): Feeds {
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

interface ChangedGroup {
  steps: Step[];
  /** `moved` is the clean sample under the recipe's geometry alone, where a teacher needs that. */
  changed: { sample: unknown; geometry?: Geometry; moved?: unknown; validity: number }[];
}

/** A teacher's answer for a clean sample would be out of place in a view that has moved it. */
function movedArrays(predictor: Predictor<unknown>, changes: ChangedGroup['changed']): Feeds {
  const views = range(changes.length).filter((view) => changes[view].moved);
  if (views.length === 0) return {};
  return {
    ...prefixed('moved', predictor.encode(views.map((view) => changes[view].moved))),
    movedViews: { data: BigInt64Array.from(views, BigInt), shape: [views.length] },
  };
}

function inPlaceArrays(views: ChangedGroup['changed'][]): Feeds {
  if (views.length === 0) return {};
  const data = Uint8Array.from(views.flat(), ({ geometry }) => Number(!geometry));
  return { inPlace: { data, shape: [views.length, views[0].length] } };
}

async function changeGroup(
  operators: Operators<unknown>,
  group: ChangeInput<unknown>[],
  given: Step[],
  plan: BatchPlan,
  task: Task,
): Promise<ChangedGroup> {
  const gate = gateOf(plan.config);
  const minFidelity = minFidelityOf(given, gate);
  const { steps, changed } = isGated(given, gate)
    ? await changeAtGate(given, plan.operators, minFidelity, (each) => operators.change(group, each))
    : { steps: given, changed: await operators.change(group, given) };
  const moves = task.move ? steps.filter((step) => specOf(step, operators.specs).ungated) : [];
  const moved = moves.length > 0 ? await operators.apply(group, moves) : [];
  return {
    steps,
    // A change that breaks a hard rule may have changed the truth, so its sample trains as it is.
    changed: changed.map(({ fidelity, ...change }, i) =>
      fidelity < LEAST_FIDELITY
        ? { sample: group[i].sample, validity: 0 }
        : { ...change, moved: moved[i], validity: validity(fidelity, minFidelity) },
    ),
  };
}

/** A step's samples depend on the plan and the step alone. */
export async function trainingBatch(
  engine: Engine<'resources' | 'models' | 'datasets' | 'baselines'>,
  { plan, step, recipes }: BatchJob,
): Promise<Batch> {
  const { arm, seed, batchSize } = plan;
  const { target, keys } = await engine.baselines.open(plan.baseline);
  const source = await engine.datasets.open(target, plan.dataset);
  const { domain, operators, dataset } = source;
  const cacheKey = `${plan.dataset} ${target.dataset}`;
  const usable = await usables.get(cacheKey, async () => trainable(dataset.index, keys));
  const batch: number[] = [];
  for (const place of range(batchSize, step * batchSize)) {
    const epoch = Math.floor(place / usable.length);
    const shuffle = async (): Promise<number[]> => new Random('epoch', seed, epoch).shuffled(usable);
    batch.push((await epochs.get(`${cacheKey} ${seed} ${epoch}`, shuffle))[place % usable.length]);
  }

  const setting = { view: target.view, config: plan.config, resources: engine.resources };
  const augment = await augmentations.get(JSON.stringify([target.view, plan.config]), () =>
    domain.change.augmentations(setting),
  );
  const task = taskOf(target);
  checkArm(arm, task);
  const vouched = plan.views > 0 && !(task.move && task.truthArrays) ? augment.vouched : undefined;
  const inputs = (await source.inputs(batch, deriveSeed(seed, step), () => usable, recipes.flat(2))).map((input) =>
    vouched ? { ...input, sample: vouched(input.sample, input.seed) } : input,
  );
  const spelt = inputs.map(({ label }) => label);
  const labels = task.truthArrays ? task.truthsOf(spelt, target) : [];
  const views: ChangedGroup[][] = [];
  for (const [view, ofView] of recipes.entries()) {
    const own = inputs.slice(0, plan.changed).map((input) => ({
      ...input,
      seed: deriveSeed(input.seed, view),
      sharedSeed: deriveSeed(input.sharedSeed, view),
    }));
    views.push([]);
    for (const [i, group] of chunks(own, plan.groupSize).entries())
      views[view].push(await changeGroup(operators, group, ofView[i], plan, task));
  }
  const changes = views.map((groups) => groups.flatMap(({ changed }) => changed));
  const changed =
    arm === 'standard'
      ? [inputs.map((input) => augment.standard(input.sample, input.seed, input.sharedSeed))]
      : changes.map((view) => view.map(({ sample }) => sample));

  const made = { clean: inputs.map(({ sample }) => sample), labels, changed };
  const predictor = await engine.models.predictor(target);
  const truthArrays = (samples: { sample: unknown; geometry?: Geometry; truth: unknown }[]): Feeds =>
    task.truthArrays?.(
      samples.map(({ truth, geometry }) => movedTruth(task, truth, geometry)),
      samples.map(({ sample }) => predictor.place?.(sample)),
    ) ?? {};
  const withTruths = <T>(samples: T[]): (T & { truth: unknown })[] =>
    samples.map((each, i) => ({ ...each, truth: labels[i] }));
  return {
    arrays: {
      ...truthArrays(withTruths(inputs)),
      ...(task.move && changes.length > 0 && byView(changes.map(withTruths), truthArrays)),
      ...(predictor.frame?.(made) ?? usualArrays(predictor, made)),
      ...movedArrays(predictor, changes.flat()),
      ...(!task.move && domain.change.keepsPlaces?.(target.view) && inPlaceArrays(changes)),
    },
    recipes: views.map((groups) => groups.map(({ steps }) => steps)),
    validity: views.map((groups) => groups.map((group) => group.changed.map((each) => each.validity))),
  };
}
