import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { provideScikit } from '../../examples/table/scikit.js';
import { cacheFolder } from '../../system/folders.js';
import { fixture } from '../domains/table/support.js';
import { asFlags, repoPath, useHome } from '../support/stack.js';

const python = await provideScikit(join(cacheFolder(), 'examples', 'table'), () => {});
const { folder, aeb, json } = useHome({ AEB_TRAINER: `${python} ${repoPath('examples/table/retrain_trees.py')}` });
const SMALL = ['domain=table', 'search.generations=3', 'search.population=16', 'search.finalists=3'];
const HARDEN = ['harden.rounds=1', 'harden.controls=[]', 'harden.maxCleanDrop=0.2', 'evaluation.attackSamples=16'];

const start = (id, model, data, settings) =>
  json(['start-run', '--id', id, '--model', fixture(model), '--data', data, ...asFlags([...SMALL, ...settings])]);

function halves() {
  const [header, ...rows] = readFileSync(fixture('people.csv'), 'utf8').trim().split('\n');
  return [rows.slice(0, 500), rows.slice(500)].map((part, i) => {
    writeFileSync(join(folder, `${i}.csv`), [header, ...part].join('\n'));
    return join(folder, `${i}.csv`);
  });
}

test('the planted weakness is found, named, reported, exported and replayed', async () => {
  const result = await start('fair', 'mlp.onnx', fixture('people.csv'), [
    'data.groups=[sex, region]',
    'search.objective=disparity',
  ]);
  const { mostFlipped } = result.fairness.challenges[0].targets[0];
  expect(result.challenges[0].recipe.steps.map(({ operator }) => operator)).toContain('swap:sector');
  expect(mostFlipped.where).toEqual({ region: 'south', sex: 'f' });
  expect(mostFlipped.inside.low).toBeGreaterThan(mostFlipped.outside.high);
  expect(result.verdict.summary.at(-1)).toContain('region = south and sex = f');
  expect(result.fairness.models[0].columns.map(({ counterfactualFlips }) => counterfactualFlips.value > 0.1)).toEqual([
    true,
    true,
  ]);

  const { columns, exposedSlices, smallestChanges } = result.models[0].diagnosis;
  expect(columns.map(({ column }) => column).sort()).toEqual(['hours per week', 'score', 'sector']);
  expect(columns[0].flips.value).toBeGreaterThan(columns[2].flips.value);
  expect(exposedSlices.flatMap((slice) => slice.columns)).toEqual(expect.arrayContaining(['region', 'sex']));
  expect(smallestChanges.examples[0].change).toMatch(/^[\w ]+: \S+ → \S+/);

  const { html } = await json(['report', 'fair']);
  expect(readFileSync(html, 'utf8')).toMatch(/Columns by harm[\s\S]*Where the flips gather/);
  expect(readFileSync(html, 'utf8')).toMatch(
    /Groups and fairness[\s\S]*Demographic parity[\s\S]*region = south and sex = f/,
  );

  await json(['export', 'fair', '--out', 'challenges']);
  const replayed = await json(['replay', 'challenges', '--model', fixture('mlp.onnx')]);
  expect(replayed.challenges.map(({ flipRate }) => flipRate)).toEqual(
    result.challenges.map(({ flipRate }) => flipRate),
  );
  expect((await aeb(['replay', 'challenges', '--model', fixture('forest.onnx'), '--max-flip-rate', '0.01'])).code).toBe(
    1,
  );
});

test('a table keeps to its conditions, and a limit for each group finds the weak one', async () => {
  const settings = ['conditions={"swap:sector": true}', 'data.groups=[region]', 'require.eachGroup.maxFlipRate=0.01'];
  const flags = ['--model', fixture('mlp.onnx'), '--data', fixture('people.csv'), ...asFlags([...SMALL, ...settings])];
  const { code, json: result } = await aeb(['start-run', '--json', ...flags]);
  expect(result.conditions.operators.map(({ name }) => name)).toEqual(['swap:sector']);
  expect([code, result.verdict.outcome]).toEqual([1, 'fail']);
  expect(result.verdict.checks).toContainEqual(expect.objectContaining({ slice: 'region = south', outcome: 'fail' }));
});

test('incidents get curves over the share of rows, and a model that refuses them does not pass', async () => {
  const settings = ['conditions=incidents', 'require.maxFlipRate=0.9', 'search.diagnose=false'];
  const flags = ['--model', fixture('mlp.onnx'), '--data', fixture('people.csv'), ...asFlags([...SMALL, ...settings])];
  const { json: result } = await aeb(['start-run', '--json', '--id', 'incidents', ...flags]);
  const { points } = result.curves.find(({ operator }) => operator === 'blank:score');
  expect([points[0], points.at(-1)]).toMatchObject([
    { value: 0, flipRate: 0 },
    { value: 1, flipRate: 1 },
  ]);
  expect([result.verdict.outcome, result.models[0].diagnosis]).toEqual(['fail', undefined]);

  await json(['export', 'incidents', '--out', 'incidents']);
  const replayed = await json(['replay', 'incidents', '--model', fixture('mlp.onnx')]);
  expect(replayed.challenges.map(({ flipRate }) => flipRate)).toEqual(
    result.challenges.map(({ flipRate }) => flipRate),
  );
});

test('an export holds no ignored cell and no cell of a training row, and intervals count households', async () => {
  const [header, ...rows] = readFileSync(fixture('people.csv'), 'utf8').trim().split('\n');
  // Every score ends in digits that no other row has.
  const marked = rows.map((row, i) => {
    const cells = row.split(',');
    return [
      `user${i}@example.org`,
      `house-${i >> 2}`,
      ...cells.with(2, `${Number(cells[2]).toFixed(2)}${7_000_001 + 10 * i}`),
    ];
  });
  const [train, held] = [marked.slice(0, 500), marked.slice(500)].map((part, i) => {
    writeFileSync(join(folder, `private-${i}.csv`), [`email,household,${header}`, ...part].join('\n'));
    return join(folder, `private-${i}.csv`);
  });
  const result = await start('private', 'mlp.onnx', held, [
    `data.train=${train}`,
    'data.ignore=[email]',
    'data.cluster=household',
  ]);
  const { flips } = result.challenges[0].targets[0];
  expect(flips.effective).toBeLessThan(flips.total);

  await json(['export', 'private', '--out', 'private']);
  const { html } = await json(['report', 'private']);
  const exported = readdirSync(join(folder, 'private'), { recursive: true, withFileTypes: true }).filter((each) =>
    each.isFile(),
  );
  const text = [html, ...exported.map(({ parentPath, name }) => join(parentPath, name))]
    .map((file) => readFileSync(file, 'utf8'))
    .join();
  const secrets = ['@example.org', 'house-', ...marked.slice(0, 500).map((cells) => cells[4])];
  expect(secrets.filter((secret) => text.includes(secret))).toEqual([]);
  expect(marked.slice(500).some((cells) => text.includes(cells[4]))).toBe(true);
  const replayed = await json(['replay', 'private', '--model', fixture('mlp.onnx')]);
  expect(replayed.challenges[0].flipRate).toBe(result.challenges[0].flipRate);
});

test("trees are hardened through the example's trainer command", async () => {
  const [train, held] = halves();
  const { models, rounds } = await start('trees', 'padded-tree.onnx', held, [...HARDEN, `data.train=${train}`]);
  expect(rounds[0].training.challenge).toBe(rounds[0].challenges[0].id);
  expect(models[1].cleanAccuracy).toBeGreaterThan(models[0].cleanAccuracy);
  expect(models[0].evaluation.attack.success.count).toBeGreaterThan(0);
  expect(models[1].corruptionAccuracy).toBeLessThan(models[1].evaluation.accuracy.value);
});
