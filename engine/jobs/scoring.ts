import { isDeepStrictEqual } from 'node:util';
import type { EvaluationConfig, RunConfig } from '../../core/config/schema.js';
import { describeSelection, type Recipe } from '../../core/recipes/recipe.js';
import { type Baseline, cleanPasses, type Hash, type Target } from '../../core/samples/target.js';
import { describeTensor } from '../../core/samples/tensors.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { deriveSeed } from '../../core/util/random.js';
import { hasClasses } from '../../tasks/classes.js';
import { taskOf } from '../../tasks/index.js';
import { type Judged, judgeAll, roundedConfidence } from '../../tasks/judge.js';
import type { Engine } from '../engine.js';
import { slicesOf } from '../loaded/datasets.js';
import type { ModelSetup } from '../loaded/models.js';

interface CleanJob {
  target: Target & Pick<ModelSetup, 'draft'>;
  samples: number[];
}

export async function cleanProbabilities(
  engine: Engine<'models' | 'datasets'>,
  { target, samples }: CleanJob,
): Promise<Float64Array[]> {
  const source = await engine.datasets.open(target);
  const rows: Float64Array[] = [];
  for (const slice of slicesOf(samples, target))
    rows.push(...(await engine.models.probabilities(target, await source.read(slice))));
  return rows;
}

export async function cleanPass(
  engine: Engine<'models' | 'datasets'>,
  { target, samples }: CleanJob,
): Promise<Omit<Judged, 'labels'> & Pick<Baseline, 'margins'>> {
  const task = taskOf(target);
  const source = await engine.datasets.open(target);
  const answers: unknown[] = [];
  for (const slice of slicesOf(samples, target))
    answers.push(...(await engine.models.answers(target, await source.read(slice))));
  const labels = samples.map((sample) => source.dataset.index.labels[sample]);
  const { labels: _labels, ...judged } = judgeAll(
    task,
    answers,
    target.unlabelled ? undefined : task.truthsOf(labels, target),
  );
  return { ...judged, margins: answers.map((answer) => roundedConfidence(task, answer)) };
}

export async function describeRecipes(
  engine: Engine<'datasets' | 'baselines'>,
  { baseline, recipes }: { baseline: Hash; recipes: Recipe[] },
): Promise<string[]> {
  const { target } = await engine.baselines.open(baseline);
  const { operators } = await engine.datasets.open(target);
  return recipes.map(({ steps, select }) => operators.describe(steps) + describeSelection(select, target.classNames));
}

/** Throws unless `replacement` can stand where `original` does. */
export async function checkReplacement(
  engine: Engine<'models' | 'datasets'>,
  { original, replacement }: { original: Target; replacement: Target },
): Promise<void> {
  const before = (await engine.models.open(original)).signature;
  const after = (await engine.models.open(replacement)).signature;
  const outline = ({ inputs }: typeof before): unknown => inputs.map(({ name, type }) => [name, type]);
  const fix = `Export it with the inputs and outputs of ${original.name}.`;
  if (
    !isDeepStrictEqual(outline(before), outline(after)) ||
    !(original.outputs ?? [original.output]).every((output) => after.outputs.some(({ name }) => name === output))
  ) {
    const tensors = [...after.inputs, ...after.outputs].map(describeTensor).join(', ');
    throw new UserError(`${replacement.name} has other inputs or outputs: ${tensors}. ${fix}`);
  }
  const [output] = await engine.models.outputs(replacement, await (await engine.datasets.open(original)).read([0]));
  const classes = taskOf(original).classCount(output);
  if (classes > 0 && classes !== original.classNames.length) {
    throw new UserError(`${replacement.name} has ${classes} classes, not ${original.classNames.length}. ${fix}`);
  }
}

interface EvaluationJob {
  evaluation: EvaluationConfig;
  samples: number[];
  seed: number;
}

/** Per target and sample, the share of it that passes under one case of the outside suite. */
export async function scoreSuiteCase(
  engine: Engine<'resources' | 'models' | 'datasets' | 'baselines'>,
  job: EvaluationJob & { baselines: Hash[]; name: string; severity: number },
): Promise<number[][]> {
  const baselines = await Promise.all(job.baselines.map((hash) => engine.baselines.open(hash)));
  const right = baselines.map((): number[] => []);
  // A suite changes a model's input, so the same samples in another view are changed anew.
  const inputs = baselines.map(({ target }) => JSON.stringify([target.dataset, target.view]));
  for (const input of new Set(inputs)) {
    const sharing = range(baselines.length).filter((place) => inputs[place] === input);
    const { target } = baselines[sharing[0]];
    const source = await engine.datasets.open(target);
    const suite = await source.domain.change.outsideSuite?.(target.view, job.evaluation, engine.resources);
    if (!suite) throw new Error(`The domain ${target.domain} has no outside suite.`);
    const { keys, positions, names, labels } = source.dataset.index;
    for (const slice of slicesOf(job.samples, target)) {
      const clean = (await source.read(slice)).map((sample, i) => {
        const at = slice[i];
        return {
          sample,
          seed: deriveSeed(job.seed, keys[at]),
          position: positions[at],
          name: names[at],
          label: labels[at],
        };
      });
      const changed = await suite.apply(clean, job.name, job.severity);
      for (const place of sharing) {
        const baseline = baselines[place];
        const truths = slice.map((sample) => baseline.labels[sample]);
        const answers = await engine.models.answers(baseline.target, changed);
        const { hits, eligible } = cleanPasses(judgeAll(taskOf(baseline.target), answers, truths), range(slice.length));
        right[place].push(...hits.map((passed, i) => (eligible[i] > 0 ? passed / eligible[i] : 1)));
      }
    }
  }
  return right;
}

export async function attack(
  engine: Engine<'resources' | 'models' | 'datasets' | 'baselines'>,
  job: EvaluationJob & { baseline: Hash; config: RunConfig },
): Promise<{ name: string; results: { broken: boolean; queries: number }[] }> {
  const baseline = await engine.baselines.open(job.baseline);
  if (!hasClasses(baseline)) throw new Error('An attack needs a task with classes.');
  const { target, labels, keys } = baseline;
  const source = await engine.datasets.open(target);
  const samples = (await source.read(job.samples)).map((sample, i) => ({
    sample,
    label: labels[job.samples[i]],
    seed: deriveSeed(job.seed, keys[job.samples[i]]),
  }));
  const logProbabilities = async (changed: unknown[]): Promise<Float64Array[]> =>
    (await engine.models.probabilities(target, changed)).map((row) =>
      row.map((p) => Math.log(Math.max(p, Number.MIN_VALUE))),
    );
  const setting = { view: target.view, config: job.config, resources: engine.resources };
  const own = await source.domain.change.attack?.(job.evaluation, setting);
  if (!own) throw new Error(`The domain ${target.domain} has no attack.`);
  const results = samples.length > 0 ? await own.run(samples, logProbabilities) : [];
  return { name: own.name, results: results.map(({ broken, queries }) => ({ broken, queries })) };
}
