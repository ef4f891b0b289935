import { isDeepStrictEqual } from 'node:util';
import type { EvaluationConfig, RunConfig } from '../core/config/schema.js';
import { describeSelection, type Recipe } from '../core/recipes/recipe.js';
import { argmax, classCount, marginOf } from '../core/samples/scores.js';
import type { Hash, Target } from '../core/samples/target.js';
import { range } from '../core/util/arrays.js';
import { UserError } from '../core/util/errors.js';
import { deriveSeed } from '../core/util/random.js';
import { describeTensor } from '../models/onnx/session.js';
import { type Lab, slicesOf } from './lab.js';

export async function cleanProbabilities(
  lab: Lab,
  { target, samples }: { target: Target; samples: number[] },
): Promise<Float64Array[]> {
  const source = await lab.samples(target);
  const rows: Float64Array[] = [];
  for (const slice of slicesOf(samples, target)) rows.push(...(await lab.probabilities(target, source.read(slice))));
  return rows;
}

export async function cleanPass(
  lab: Lab,
  order: { target: Target; samples: number[] },
): Promise<{ predictions: number[]; margins: number[] }> {
  const rows = await cleanProbabilities(lab, order);
  return { predictions: rows.map(argmax), margins: rows.map((row) => Number(marginOf(row).toFixed(3))) };
}

export async function describeRecipes(
  lab: Lab,
  { baseline, recipes }: { baseline: Hash; recipes: Recipe[] },
): Promise<string[]> {
  const { target } = await lab.baseline(baseline);
  const { operators } = await lab.samples(target);
  return recipes.map(({ steps, select }) => operators.describe(steps) + describeSelection(select, target.classNames));
}

/** Throws unless `replacement` can stand where `original` does. */
export async function checkReplacement(
  lab: Lab,
  { original, replacement }: { original: Target; replacement: Target },
): Promise<void> {
  const before = (await lab.session(original)).signature;
  const after = (await lab.session(replacement)).signature;
  const outline = ({ inputs }: typeof before): unknown => inputs.map(({ name, type }) => [name, type]);
  const fix = `Export it with the inputs and outputs of ${original.name}.`;
  if (
    !isDeepStrictEqual(outline(before), outline(after)) ||
    !after.outputs.some(({ name }) => name === original.output)
  ) {
    const tensors = [...after.inputs, ...after.outputs].map(describeTensor).join(', ');
    throw new UserError(`${replacement.name} has other inputs or outputs: ${tensors}. ${fix}`);
  }
  const [row] = await lab.outputs(replacement, (await lab.samples(original)).read([0]));
  if (classCount(row.length) !== original.classNames.length) {
    throw new UserError(
      `${replacement.name} has ${classCount(row.length)} classes, not ${original.classNames.length}. ${fix}`,
    );
  }
}

interface EvaluationOrder {
  evaluation: EvaluationConfig;
  samples: number[];
  seed: number;
}

/** Per target, 1 for each sample that it gets right under one case of the outside suite. */
export async function scoreSuiteCase(
  lab: Lab,
  order: EvaluationOrder & { baselines: Hash[]; name: string; severity: number },
): Promise<number[][]> {
  const baselines = await Promise.all(order.baselines.map((hash) => lab.baseline(hash)));
  const right = baselines.map((): number[] => []);
  // A suite changes a model's input, so the same samples in another view are changed anew.
  const inputs = baselines.map(({ target }) => JSON.stringify([target.dataset, target.view]));
  for (const input of new Set(inputs)) {
    const sharing = range(baselines.length).filter((place) => inputs[place] === input);
    const { target } = baselines[sharing[0]];
    const source = await lab.samples(target);
    const suite = await source.domain.outsideSuite?.(target.view, order.evaluation, lab.resources);
    if (!suite) throw new Error(`The domain ${target.domain} has no outside suite.`);
    const { keys, positions, names, labels } = source.dataset.index;
    for (const slice of slicesOf(order.samples, target)) {
      const clean = source.read(slice).map((sample, i) => {
        const at = slice[i];
        return {
          sample,
          seed: deriveSeed(order.seed, keys[at]),
          position: positions[at],
          name: names[at],
          label: labels[at],
        };
      });
      const changed = await suite.apply(clean, order.name, order.severity);
      for (const place of sharing) {
        const rows = await lab.probabilities(baselines[place].target, changed);
        right[place].push(...rows.map((row, i) => Number(argmax(row) === baselines[place].labels[slice[i]])));
      }
    }
  }
  return right;
}

export async function attack(
  lab: Lab,
  order: EvaluationOrder & { baseline: Hash; config: RunConfig },
): Promise<{ name: string; results: { broken: boolean; queries: number }[] }> {
  const { target, labels, keys } = await lab.baseline(order.baseline);
  const source = await lab.samples(target);
  const samples = source.read(order.samples).map((sample, i) => ({
    sample,
    label: labels[order.samples[i]],
    seed: deriveSeed(order.seed, keys[order.samples[i]]),
  }));
  const logProbabilities = async (changed: unknown[]): Promise<Float64Array[]> =>
    (await lab.probabilities(target, changed)).map((row) => row.map((p) => Math.log(Math.max(p, Number.MIN_VALUE))));
  const setting = { view: target.view, config: order.config, resources: lab.resources };
  const own = await source.domain.attack?.(order.evaluation, setting);
  if (!own) throw new Error(`The domain ${target.domain} has no attack.`);
  const results = samples.length > 0 ? await own.run(samples, logProbabilities) : [];
  return { name: own.name, results: results.map(({ broken, queries }) => ({ broken, queries })) };
}
