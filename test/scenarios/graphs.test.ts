import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { citations, matrixModel } from '../domains/graph/support.js';
import { asFlags, useHome } from '../support/stack.js';

const { folder, json } = useHome();

test('a node classifier is attacked, hardened, reported by degree, exported and replayed', async () => {
  mkdirSync(join(folder, 'papers'));
  for (const [name, text] of Object.entries(citations(600))) writeFileSync(join(folder, 'papers', name), text);
  writeFileSync(join(folder, 'gcn.onnx'), matrixModel(200, 4));
  const settings = [
    ...['domain=graph', 'data.train=papers', 'search.generations=4', 'search.population=10', 'search.finalists=4'],
    ...['harden.rounds=1', 'harden.epochsPerRound=10', 'harden.controls=[standard]', 'harden.maxCleanDrop=0.2'],
  ];
  const result = await json([
    'start-run',
    '--id',
    'papers',
    '--model',
    'gcn.onnx',
    '--data',
    'papers',
    ...asFlags(settings),
  ]);
  expect(result.data).toMatchObject({ samples: 440, train: 80 });
  expect(new Set(result.models.map(({ sha256 }) => sha256)).size).toBe(3);
  expect(result.challenges[0].flipRate).toBeGreaterThan(0.03);
  expect(result.models[0].evaluation.corruptions.cases.map(({ name }) => name)).toContain('dice');
  const { groups } = result.fairness.challenges[0].targets[0].columns[0];
  expect(groups.map(({ name }) => name).sort()).toEqual(['easy', 'hard', 'medium']);
  expect(groups.reduce((total, { flips }) => total + flips.count, 0)).toBe(result.challenges[0].targets[0].flips.count);

  const { html } = await json(['report', 'papers']);
  expect(readFileSync(html, 'utf8')).toMatch(/neighbours[\s\S]*degree = easy/);

  await json(['export', 'papers', '--out', 'challenges']);
  const replayed = await json(['replay', 'challenges', '--model', 'gcn.onnx']);
  expect(replayed.challenges.map(({ flipRate }) => flipRate)).toEqual(
    result.challenges.map(({ flipRate }) => flipRate),
  );
});
