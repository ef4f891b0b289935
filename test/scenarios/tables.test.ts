import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cacheFolder } from '../../compute/folders.js';
import { provideScikit } from '../../examples/table/scikit.js';
import { fixture } from '../domains/table/support.js';
import { asFlags, repoPath, useHome } from '../support/stack.js';

const { folder, aeb, json } = useHome();
const SMALL = ['domain=table', 'search.generations=3', 'search.population=16', 'search.finalists=3'];
const HARDEN = ['harden.rounds=1', 'harden.controls=[]', 'harden.maxCleanDrop=0.2', 'evaluation.attackSamples=16'];

const start = (id, model, data, settings, env?) =>
  json(['start-run', '--id', id, '--model', fixture(model), '--data', data, ...asFlags([...SMALL, ...settings])], env);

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
  expect(result.verdict.at(-1)).toContain('region = south and sex = f');
  expect(result.fairness.models[0].columns.map(({ counterfactualFlips }) => counterfactualFlips.value > 0.1)).toEqual([
    true,
    true,
  ]);

  const { html } = await json(['report', 'fair']);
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

test('a scikit-learn MLP with text inputs is hardened by the built-in trainer', async () => {
  const [train, held] = halves();
  const { models } = await start('mlp', 'mlp.onnx', held, [
    ...HARDEN,
    `data.train=${train}`,
    'harden.epochsPerRound=10',
  ]);
  expect(models[1].sha256).not.toBe(models[0].sha256);
  expect(models[1].cleanAccuracy).toBeGreaterThan(0.85);
  expect(models[0].evaluation.attack.success.count).toBeGreaterThan(0);
  expect(models[0].corruptionAccuracy).toBeLessThan(models[0].evaluation.accuracy.value);
});

test("trees are hardened through the example's trainer command", async () => {
  const python = await provideScikit(join(cacheFolder(), 'examples', 'table'), () => {});
  const env = { AEB_TRAINER: `${python} ${repoPath('examples/table/retrain_trees.py')}` };
  const [train, held] = halves();
  await aeb(['down']);
  const { models } = await start('trees', 'padded-tree.onnx', held, [...HARDEN, `data.train=${train}`], env);
  expect(models[1].cleanAccuracy).toBeGreaterThan(models[0].cleanAccuracy);
});
