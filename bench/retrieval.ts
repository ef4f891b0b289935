// The MS MARCO MiniLM cross-encoder on WikiQA: no defence, plain adversarial training and PIAT, each attacked anew.
// Finished parts are kept under bench/out/retrieval, and reused while their settings are the same.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import type { Recipe } from '../core/recipes/recipe.js';
import { type MeasureValues, measureWithInterval, summariseMeasures } from '../core/result/measures.js';
import { range } from '../core/util/arrays.js';
import { prepareExample } from '../examples/prepare-example.js';
import { usableCores } from '../system/cores.js';
import { dataFolder, onFreshStack, outPath } from './harness.js';
import type { ArmOrder, ArmResult } from './retrieval/arm.js';

const ARMS: Record<string, ArmOrder['training']> = {
  'no-defence': null,
  'clean-training': { arm: 'static', loss: 'cross-entropy' },
  'adversarial-training': { arm: 'hardened', loss: 'cross-entropy' },
  'piat-kl': { arm: 'hardened', loss: 'piat-kl' },
  'piat-listnet': { arm: 'hardened', loss: 'piat-listnet' },
  'piat-listmle': { arm: 'hardened', loss: 'piat-listmle' },
};

const option = (value: string) => ({ type: 'string', default: value }) as const;
const { values: flags } = parseArgs({
  allowPositionals: true,
  options: {
    arms: option(Object.keys(ARMS).join()),
    seed: option('0'),
    epochs: option('1'),
    tries: option('4'),
    queries: { type: 'string' },
  },
});

const [TRAIN, TEST] = ['dev', 'test'].map((part) => join(dataFolder, `ranking/wikiqa/WikiQA-${part}.tsv`));
const out = outPath(`retrieval/seed-${flags.seed}`);
const common = {
  domain: 'retrieval',
  seed: Number(flags.seed),
  models: (await prepareExample('retrieval')).config.models,
  search: { attackedDocuments: 2, queries: 240, finalists: 3, finalistSamples: 16, confirmSamples: 8 },
};

const saved = <T>(path: string): Promise<T | null> => readFile(path, 'utf8').then(JSON.parse, () => null);

/** An ordinary run on the training queries finds the recipes that every defence trains on. */
async function evolveRecipes(): Promise<Recipe[]> {
  const path = join(out, 'recipes.json');
  let recipes = await saved<Recipe[]>(path);
  if (recipes) return recipes;
  await onFreshStack(async (timed) => {
    const { result } = await timed({ id: 'retrieval-search', config: { ...common, data: { test: TRAIN, depth: 4 } } });
    for (const { description } of result.challenges) console.log(`evolved: ${description}`);
    recipes = result.challenges.map(({ recipe }) => recipe);
    await writeFile(path, JSON.stringify(recipes));
  });
  return recipes ?? [];
}

async function runArm(name: string, recipes: Recipe[]): Promise<ArmResult> {
  if (!(name in ARMS)) throw new Error(`--arms takes ${Object.keys(ARMS).join(', ')}, and not "${name}".`);
  const folder = join(out, name);
  const order: ArmOrder = {
    config: { ...common, data: { test: TEST, train: TRAIN }, harden: { epochsPerRound: Number(flags.epochs) } },
    training: ARMS[name],
    recipes,
    queries: flags.queries ? Number(flags.queries) : null,
    tries: Number(flags.tries),
  };
  const earlier = await saved<ArmResult>(join(folder, 'result.json'));
  if (earlier && isDeepStrictEqual(earlier.order, order)) return earlier;
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'order.json'), JSON.stringify(order));
  const [code] = await once(fork(join(import.meta.dirname, 'retrieval/arm.js'), [folder]), 'exit');
  const result = code === 0 && (await saved<ArmResult>(join(folder, 'result.json')));
  if (!result) throw new Error(`The arm ${name} failed.`);
  console.error(`${name} is done.`);
  return result;
}

function columnsOf({ clean, attacked }: ArmResult): MeasureValues[] {
  const named = (measures: MeasureValues[], when: string): MeasureValues[] =>
    measures.map((measure) => ({ ...measure, name: `${measure.name}, ${when}` }));
  return [...named(clean, 'clean'), ...named(attacked, 'attacked')];
}

function difference(ours: MeasureValues[], theirs: MeasureValues[]): MeasureValues[] {
  return ours.map(({ name, values }, column) => ({
    name,
    unit: 'number',
    values: values.map((value, query) => (value === null ? null : value - (theirs[column].values[query] ?? 0))),
  }));
}

function printTable(title: string, rows: [name: string, columns: MeasureValues[]][]): void {
  const summaries = rows.map(([, columns]) => summariseMeasures(columns, 0));
  if (rows.length === 0) return;
  const line = (cells: string[]): void => console.log(`| ${cells.join(' | ')} |`);
  console.log(`\n${title} (${summaries[0][0].samples} queries, 95% intervals)\n`);
  line(['', ...summaries[0].map(({ name }) => name)]);
  line(range(summaries[0].length + 1).map(() => '---'));
  for (const [i, [name]] of rows.entries()) line([name, ...summaries[i].map(measureWithInterval)]);
}

await mkdir(out, { recursive: true });
const recipes = await evolveRecipes();
const names = flags.arms.split(',');
const results = new Map<string, MeasureValues[]>();
// The arm that needs no training goes last, so that no core waits long at the end.
const waiting = names.toReversed();
await Promise.all(
  range(usableCores()).map(async () => {
    for (let name = waiting.shift(); name; name = waiting.shift())
      results.set(name, columnsOf(await runArm(name, recipes)));
  }),
);

const rows = names.map((name): [string, MeasureValues[]] => [name, results.get(name) ?? []]);
printTable('Each defence', rows);
for (const reference of ['no-defence', 'adversarial-training'].filter((name) => results.has(name))) {
  const later = rows.slice(names.indexOf(reference) + 1);
  printTable(
    `Less ${reference}, query by query`,
    later.map(([name, columns]) => [name, difference(columns, results.get(reference) ?? [])]),
  );
}
