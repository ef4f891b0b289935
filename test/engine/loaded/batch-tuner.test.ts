import { expect, test } from 'vitest';
import type { Row } from '../../../core/samples/scores.js';
import { chunks, range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { BatchTuner } from '../../../engine/loaded/batch-tuner.js';
import { loadOnnx } from '../../../models/onnx/session.js';
import { node, onnxFile, value, weight } from '../../support/onnx-models.js';
import { fileWith } from '../../support/scratch-files.js';

const USUAL = 16;
const WIDTH = 8;
const random = new Random('batching');
const numbers = (length: number): Float32Array => Float32Array.from({ length }, () => random.normal());
const calls = range(400).map(() => range(random.int(65)).map(() => numbers(WIDTH)));

async function modelOf(nodes: object[], weights: object[] = []): Promise<(batch: Float32Array[]) => Promise<Row[]>> {
  const [inputs, outputs] = ['x', 'y'].map((name) => [value(name, 'float32', ['n', WIDTH])]);
  const session = await loadOnnx(fileWith('model.onnx', onnxFile({ inputs, outputs, nodes, weights })), 'model');
  return (batch) =>
    session.rows(
      { x: { data: Float32Array.from(batch.flatMap((row) => [...row])), shape: [batch.length, WIDTH] } },
      'y',
    );
}

/** Tunes on a machine where a sample takes `ms`, and `quickest` is the best size. Outputs have to stay as they are. */
async function tuned(model: (batch: Float32Array[]) => Promise<Row[]>, quickest: number, ms = 0.2) {
  let clock = 0;
  const tuner = new BatchTuner(USUAL, () => clock);
  for (const samples of calls) {
    const rows = await tuner.run(samples, (batch) => {
      clock += batch.length * ms * (batch.length === quickest ? 0.7 : 1);
      return model(batch);
    });
    const usual: Row[] = [];
    for (const batch of chunks(samples, USUAL)) usual.push(...(await model(batch)));
    expect(rows.join(';')).toBe(usual.join(';'));
  }
  return tuner.chosen;
}

const elementwise = () => modelOf([node('Mul', ['x', 'w'], 'y')], [weight('w', [WIDTH], numbers(WIDTH))]);

test.each([4, USUAL, 32])('the quickest size, %i, is found and no output changes', async (quickest) => {
  expect(await tuned(await elementwise(), quickest)).toBe(quickest);
});

test('slow batches do not grow', async () => {
  expect(await tuned(await elementwise(), 32, 20)).toBe(USUAL);
});

test('a model whose outputs depend on their batch keeps the usual size', async () => {
  expect(await tuned(await modelOf([node('Softmax', ['x'], 'y', { axis: 0 })]), 4)).toBe(USUAL);
});
