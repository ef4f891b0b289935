import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { range } from '../../core/util/arrays.js';
import { encodePng } from '../../domains/image/read/codec.js';
import { cifarFile, picture } from '../support/image-data.js';
import { DEMO, useHome } from '../support/stack.js';

const { folder, aeb } = useHome();
const MODEL = ['--model', DEMO.model];
const DATA = ['--data', DEMO.test];

beforeAll(async () => {
  for (const name of ['empty', 'pets/cat', 'pets/dog']) mkdirSync(join(folder, name), { recursive: true });
  const files = {
    'notes.onnx': 'Remember to export the model.',
    'typo.yaml': 'search:\n  generatons: 3\n',
    'pets/cat/a.png': await encodePng(picture(0)),
    'pets/dog/b.png': await encodePng(picture(1)),
    'hundred.bin': cifarFile(range(20).map((n) => [n, 5 * n])),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
});

test.each<[string, string[], RegExp]>([
  ['a missing model', ['--model', 'gone.onnx', ...DATA], /gone\.onnx does not exist\. Check the path/],
  ['missing data', [...MODEL, '--data', 'gone'], /gone does not exist/],
  ['a missing config', ['gone.yaml'], /gone\.yaml does not exist/],
  ['a file that is no model', ['--model', 'notes.onnx', ...DATA], /is not an ONNX model.*Pass a complete/],
  ['a misspelt key', ['typo.yaml', ...MODEL, ...DATA], /"search\.generatons"\. Did you mean "generations"/],
  ['a misspelt key in --set', [...MODEL, ...DATA, '--set', 'search.querys=9'], /Did you mean "queries"/],
  ['a misspelt family', [...MODEL, ...DATA, '--set', 'search.exclude=geometri'], /Did you mean "geometry"/],
  ['a value of the wrong type', [...MODEL, ...DATA, '--set', 'seed=lucky'], /seed is "lucky"\. Give a whole number/],
  ['an empty folder', [...MODEL, '--data', 'empty'], /empty/],
  [
    'names that the model does not have',
    [...MODEL, '--data', 'pets', '--set', 'data.labels=[a,b,c,d,e,f,g,h,i,j]'],
    /does not have: "cat", "dog".*data\.labels/,
  ],
  ['100 classes for a model of 10', [...MODEL, '--data', 'hundred.bin'], /does not have.*0 to 9/],
  ['a bad id', [...MODEL, ...DATA, '--id', 'my run'], /Pass an --id/],
  ['an unknown flag', ['--modle', DEMO.model], /unknown option '--modle'\s+\(Did you mean --model/],
  ['harden without training data', [...MODEL, ...DATA, '--set', 'harden.rounds=1'], /set "data\.train"/],
  [
    'missing training data',
    [...MODEL, ...DATA, '--set', 'harden.rounds=1', '--set', 'data.train=gone'],
    /gone does not exist/,
  ],
])('%s exits 2 with one message, and starts no service', async (_, args, message) => {
  const { code, stdout, stderr } = await aeb(['start-run', ...args]);
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^error: .+\n(\(Did you mean .+\n)?$/i);
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(readdirSync(folder, { recursive: true }).filter((name) => /postgres|temporal/.test(String(name)))).toEqual([]);
});

test('with --json a mistake is one JSON document', async () => {
  const { code, json } = await aeb(['start-run', '--json']);
  expect(code).toBe(2);
  expect(json).toEqual({ error: { isUserError: true, message: expect.stringContaining('No model is given') } });
});
