import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { within } from '../engine/support.js';
import { useHome } from '../support/stack.js';
import { encoderModel, reviews, reviewTable, sentimentModel } from '../support/text-models.js';

const { folder, aeb, json } = useHome();
const MARKUP = 'The movie was superb <img src=x onerror=alert(1)> and we all said so to our friends.';

beforeAll(() => {
  const outside = reviews(10, 900).map(({ text, label }, i) => ({ sentence: text, label: i < 3 ? 1 - label : label }));
  const files = {
    ...within('model', sentimentModel()),
    ...within('encoder', encoderModel()),
    'test.tsv': `${reviewTable(80)}>>>>\t0\nsuperb\t1\n\t1\n${MARKUP}\t1\n`,
    'train.tsv': reviewTable(64, 100),
    'advglue.json': JSON.stringify({ sst2: outside }),
    'aeb.json': JSON.stringify({
      domain: 'text',
      models: 'model',
      data: { test: 'test.tsv', train: 'train.tsv' },
      search: { similarityModel: 'encoder', generations: 3, population: 10, finalists: 3 },
    }),
  };
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
});

test('a text run finds typos in the praise, and its collection replays to the same flip rates', async () => {
  const result = await json(['start-run', 'aeb.json', '--id', 'words', '--set', 'search.mode=per-sample']);
  expect(result.models[0].cleanAccuracy).toBeGreaterThan(0.95);
  expect(result.challenges[0].flipRate).toBeGreaterThan(0.3);
  expect(JSON.stringify(result)).toContain('test.tsv, line 84');

  await json(['export', 'words', '--out', 'collection']);
  const replayed = await json(['replay', 'collection', '--model', 'model']);
  expect(replayed.challenges.map(({ flipRate }) => flipRate)).toEqual(
    result.challenges.map(({ flipRate }) => flipRate),
  );

  await json(['report', 'words', '--out', 'report.html']);
  const page = readFileSync(join(folder, 'report.html'), 'utf8');
  expect(page).toContain('<mark');
  expect(page).not.toContain('<img src=x');
});

test('text keeps to its conditions, in the search for each sentence too', async () => {
  const settings = [
    'conditions={swap-letters: {share: [10, 50]}}',
    'search.mode=per-sample',
    'require.maxFlipRate=0.05',
  ];
  const { code, json: result } = await aeb([
    'start-run',
    'aeb.json',
    '--id',
    'swaps',
    '--json',
    ...settings.flatMap((each) => ['--set', each]),
  ]);
  expect([code, result.verdict.outcome]).toEqual([1, 'fail']);
  expect(result.curves).toMatchObject([{ operator: 'swap-letters', parameter: 'share' }]);
  expect(result.curves[0].points.at(-1).value).toBe(50);

  await json(['flips', 'swaps', '--out', 'swaps']);
  const flips = readFileSync(join(folder, 'swaps', 'flips.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const steps = [...flips, ...result.challenges].flatMap(({ edits, recipe }) => edits ?? recipe.steps);
  expect(new Set(steps.map(({ operator }) => operator))).toEqual(new Set(['swap-letters']));
});

test('hardening gives a model with its tokenizer, and scores each on the outside set', async () => {
  const settings = ['harden.rounds=1', 'harden.controls=[standard]', 'evaluation.outside=advglue.json'];
  const { models } = await json(['start-run', 'aeb.json', ...settings.flatMap((setting) => ['--set', setting])]);
  expect(models.map(({ group }) => group)).toEqual(['original', 'hardened', 'standard']);
  expect(models[0].measures).toMatchObject([{ value: 0.7, samples: 10 }]);
  expect(readFileSync(models[1].file)).not.toEqual(readFileSync(models[0].file));
  expect(readFileSync(join(dirname(models[1].file), 'vocab.txt'), 'utf8')).toContain('[CLS]');
});

test('a model without its tokenizer is refused before any run', async () => {
  writeFileSync(join(folder, 'bare.onnx'), sentimentModel()['model.onnx']);
  const { code, stderr } = await aeb(['start-run', 'aeb.json', '--model', 'bare.onnx']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('has no tokenizer.json')]);
});
