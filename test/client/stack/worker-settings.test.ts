import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { mergeSettings, withSettings } from '../../../client/stack/worker-settings.js';

test('an unset variable keeps its value, a set one replaces it and an empty one clears it', () => {
  const current = { AEB_PROCESSES: '2', AEB_PROVIDER: 'cuda', AEB_QUEUES: 'train' };
  const merged = mergeSettings(current, { AEB_PROCESSES: '4', AEB_PROVIDER: '', OTHER: 'x' });
  expect(merged).toEqual({ AEB_PROCESSES: '4', AEB_QUEUES: 'train' });
  expect(withSettings({ AEB_PROVIDER: 'cuda', OTHER: 'x' }, merged)).toEqual({ ...merged, OTHER: 'x' });
});

test('relative paths become absolute, and names and URLs stay', () => {
  const paths = { AEB_ARTIFACTS: 'store', AEB_OPERATORS: './mine.js', AEB_PYTHON: 'venv/bin/python' };
  expect(Object.values(mergeSettings({}, paths))).toEqual(Object.values(paths).map((path) => resolve(path)));
  const names = { AEB_ARTIFACTS: 's3://bucket/aeb', AEB_OPERATORS: 'my-package', AEB_PYTHON: 'python3' };
  expect(mergeSettings({}, names)).toEqual(names);
});

test("only the files in a trainer's command become absolute", () => {
  const { AEB_TRAINER } = mergeSettings({}, { AEB_TRAINER: 'node scripts/build.mjs --mode test --lr 0.1' });
  expect(AEB_TRAINER?.replaceAll("'", '')).toBe(`node ${resolve('scripts/build.mjs')} --mode test --lr 0.1`);
});
