import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { pairTable, rankerModel } from '../domains/retrieval/support.js';
import { within } from '../engine/support.js';
import { useHome } from '../support/stack.js';
import { encoderModel } from '../support/text-models.js';

const { folder, json } = useHome();
const figure = (measures, wanted: string): number => measures.find(({ name }) => name === wanted).value;

test('a ranker is broken by words of the query, hardened with PIAT, and its collection replays', async () => {
  const files = {
    ...within('model', rankerModel()),
    ...within('encoder', encoderModel()),
    'pairs.tsv': pairTable(),
    'aeb.json': JSON.stringify({
      domain: 'retrieval',
      models: 'model',
      data: { test: 'pairs.tsv', train: 'pairs.tsv' },
      search: {
        similarityModel: 'encoder',
        generations: 2,
        population: 8,
        finalists: 2,
        exclude: ['typo', 'look-alike'],
      },
      harden: { loss: 'piat-kl', rounds: 1, epochsPerRound: 10, learningRate: 0.3, controls: [], maxCleanDrop: 1 },
    }),
  };
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  const { models, challenges } = await json(['start-run', 'aeb.json', '--id', 'ranks']);
  const [original, hardened] = models;
  expect([original.cleanAccuracy, figure(original.measures, 'nDCG@10')]).toEqual([1, 1]);
  expect(challenges[0].family).toBe('query-word');
  expect(figure(challenges[0].measures[0], 'attack success')).toBeGreaterThan(0.5);
  const [before, after] = [original, hardened].map(({ evaluation }) => figure(evaluation.fresh.measures, 'MRR@10'));
  expect(after).toBeGreaterThan(before + 0.1);

  await json(['export', 'ranks', '--out', 'collection']);
  const replayed = await json(['replay', 'collection', '--model', 'model']);
  expect(replayed.challenges.map(({ flipRate }) => flipRate)).toEqual(challenges.map(({ flipRate }) => flipRate));

  await json(['report', 'ranks', '--out', 'report.html']);
  expect(readFileSync(join(folder, 'report.html'), 'utf8')).toMatch(/1\. irrelevant, up from \d.*<mark/s);
}, 120_000);
