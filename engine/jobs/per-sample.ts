import { isDeepStrictEqual } from 'node:util';
import type { OperatorSpec, Step } from '../../core/recipes/operator.js';
import type { Geometry } from '../../core/samples/geometry.js';
import type { Hash } from '../../core/samples/target.js';
import type { Editor } from '../../core/search/per-sample/editor.js';
import type { SampleChange } from '../../core/search/per-sample/oracle.js';
import {
  type PerSampleResult,
  type PerSampleSettings,
  searchInBatches,
  searchSample,
} from '../../core/search/per-sample/search.js';
import { OperatorPriors, type OperatorStats } from '../../core/search/variation/operator-stats.js';
import { ranked } from '../../core/util/arrays.js';
import type { ChangeInput, Operators } from '../../domains/domain.js';
import type { Changed } from '../../domains/operators.js';
import { taskOf } from '../../tasks/index.js';
import { movedTruth } from '../../tasks/judge.js';
import type { Engine } from '../engine.js';

/** A wide table has more steps than a row has queries. */
const MOST_SMALL_OPERATORS = 60;

export interface SampleSearchJob extends Omit<PerSampleSettings, 'priors' | 'smallSteps'> {
  baseline: Hash;
  /** Samples that the target gets right when clean. */
  samples: number[];
  /** The run's seed. */
  seed: number;
  operators: OperatorSpec[];
  operatorStats: OperatorStats;
}

/** A domain's editor knows all its operators, and a run may use only those of its conditions. */
function editorWithin(
  { edits: editor, specs }: Operators<unknown>,
  allowed: OperatorSpec[],
): Editor<unknown> | undefined {
  const barred = new Set(specs.map(({ name }) => name).filter((name) => !allowed.some((spec) => spec.name === name)));
  return (
    editor && {
      ...editor,
      sites: async (sample, seed) =>
        (await editor.sites(sample, seed, (operator) => !barred.has(operator))).map((site) => ({
          ...site,
          edits: site.edits.filter(({ operator }) => !barred.has(operator)),
        })),
    }
  );
}

export async function searchSamples(
  engine: Engine<'models' | 'datasets' | 'baselines'>,
  job: SampleSearchJob,
): Promise<PerSampleResult[]> {
  const { target, labels, donorsOf } = await engine.baselines.open(job.baseline);
  const source = await engine.datasets.open(target);
  const { operators } = source;
  const priors = new OperatorPriors(job.operatorStats, job.operators);
  const likeliest = ranked(job.operators, ({ name }) => priors.gain(name)).slice(0, MOST_SMALL_OPERATORS);
  const rules = { ...job, priors, smallSteps: operators.rows?.smallSteps(likeliest) };
  const editor = editorWithin(operators, job.operators);
  const task = taskOf(target);
  const geometries = new WeakMap<object, Geometry>();
  const inputs = await source.inputs(job.samples, job.seed, donorsOf);
  const searches = inputs.map((input) => {
    const change = async (steps: Step[]): Promise<Changed<unknown>> => {
      const [changed] = await operators.change([input], steps);
      if (changed.geometry) geometries.set(changed.sample as object, changed.geometry);
      return changed;
    };
    return searchSample({ ...input, editor, change }, rules);
  });
  const results = await searchInBatches(searches, async (samples, owners) =>
    (await engine.models.answers(target, samples)).map((answer, i) => {
      const truth = movedTruth(task, labels[job.samples[owners[i]]], geometries.get(samples[i] as object));
      return { prediction: task.predict(answer, truth), ...task.judge(answer, truth) };
    }),
  );
  for (const [i, { flip }] of results.entries()) {
    if (!flip || !('recipe' in flip.change) || !editor) continue;
    const { steps } = flip.change.recipe;
    const [changed] = await operators.apply([inputs[i]], steps);
    flip.change = { recipe: { steps: await effectiveSteps(operators, inputs[i], steps, changed) } };
  }
  return results;
}

/** A recipe's steps, less those that found nothing to change in this text. */
async function effectiveSteps(
  operators: Operators<unknown>,
  input: ChangeInput<unknown>,
  steps: Step[],
  changed: unknown,
): Promise<Step[]> {
  let kept = steps;
  for (const step of operators.edits ? steps : []) {
    const others = kept.filter((each) => each !== step);
    if (others.length > 0 && isDeepStrictEqual((await operators.apply([input], others))[0], changed)) kept = others;
  }
  return kept;
}

/** Makes a sample's change again, and says it in words. Null where the domain has no editor for it. */
export async function changeAgain(
  operators: Operators<unknown>,
  input: ChangeInput<unknown>,
  change: SampleChange,
): Promise<(Changed<unknown> & { description: string }) | null> {
  if ('recipe' in change) {
    const [changed] = await operators.change([input], change.recipe.steps);
    const cells = operators.rows?.differences(input.sample, changed.sample);
    const moves = cells?.map(({ column, from, to }) => `${column}: ${from} → ${to}`);
    const steps = await effectiveSteps(operators, input, change.recipe.steps, changed.sample);
    return { ...changed, description: moves?.join('; ') || operators.describe(steps) };
  }
  if (!operators.edits) return null;
  const [changed] = await operators.edits.apply(input.sample, [change.edits]);
  return { ...changed, description: operators.edits.describe(input.sample, change.edits) };
}
