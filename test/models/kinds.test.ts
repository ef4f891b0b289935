import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { range } from '../../core/util/arrays.js';
import { measure } from '../../engine/jobs/measure.js';
import { decodedModel } from '../../models/decoded.js';
import { MODEL_KINDS } from '../../models/index.js';
import type { ModelKind } from '../../models/model.js';
import { table, tableModel } from '../engine/model-support.js';
import { baselineOf, cleanAccuracy, prepareWith } from '../engine/support.js';
import { expectRefusal } from '../support/scratch-files.js';

/** `toy:5` has no file, and takes a table's columns as they are. It answers as `tableModel` does. */
const toy: ModelKind = {
  addressOf: (given) => (toy.matches(given) ? given : undefined),
  matches: (source) => source.startsWith('toy:'),
  find: async (source) => ({ name: 'toy', main: 'gap', files: { gap: Buffer.from(source.slice(4)) } }),
  async load(path, name) {
    const gap = Number(await readFile(path, 'utf8'));
    const scoresOf = (a: number): number[] => [0, gap].map((centre) => (a * centre) / 5 - centre ** 2 / 10);
    return decodedModel({
      name,
      folder: dirname(path),
      versions: { toy: '1' },
      async answer(batch) {
        const { cells = [] } = ('columns' in batch && batch.columns.find((column) => column.name === 'a')) || {};
        return cells.map((a) => ({ logits: { data: Float32Array.from(scoresOf(Number(a))), shape: [1, 2] } }));
      },
      close: async () => {},
    });
  },
};

beforeAll(() => void Object.assign(MODEL_KINDS, { toy }));
afterAll(() => void delete MODEL_KINDS.toy);

const FILES = { 'model.onnx': tableModel(2), 'a.csv': table([0, 1]) };
const CONFIG = { domain: 'table', data: 'a.csv' };

test('a kind of model that is added to the list is prepared and measured, with the flips of its ONNX twin', async () => {
  const { engine, prepared } = await prepareWith(FILES, { ...CONFIG, models: ['toy:5', 'model.onnx'] });
  const [own, twin] = prepared.targets;
  expect(prepared.versions).toMatchObject({ toy: '1' });
  expect(await cleanAccuracy({ engine, target: own })).toBe(1);
  expect([own.model.kind, Object.keys(twin.model)]).toEqual(['toy', ['main', 'files']]);

  const baselines = await Promise.all(
    [own, twin].map(async (each) => engine.store.putJson(await baselineOf(engine, each))),
  );
  const job = { baselines, samples: range(160), seed: 0, minFidelity: 0, includeWrong: false };
  let flips = 0;
  for (const { name, parameters } of prepared.operators) {
    const step = { operator: name, parameters: Object.fromEntries(parameters.map((each) => [each.name, each.max])) };
    const { outcomes } = await measure(engine, { ...job, recipe: { steps: [step] } });
    expect(outcomes[0]).toEqual(outcomes[1]);
    flips += outcomes[0].passed.filter((passed) => passed === false).length;
  }
  expect(flips).toBeGreaterThan(0);
});

test('a model without weights is not hardened', () =>
  expectRefusal(
    prepareWith(FILES, { ...CONFIG, models: 'toy:5', data: { test: 'a.csv', train: 'a.csv' }, harden: {} }),
    /toy has no weights that the trainer can read/,
  ));
