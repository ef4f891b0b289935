import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkedRequest } from '../../../client/request.js';
import { flipsOf } from '../../../core/samples/outcomes.js';
import { range, sum } from '../../../core/util/arrays.js';
import { readConfig } from '../../../engine/config-file.js';
import { withTaskFound } from '../../../engine/find-task.js';
import { measure } from '../../../engine/jobs/measure.js';
import { prepare } from '../../../engine/prepare/prepare.js';
import { taskOf } from '../../../tasks/index.js';
import { baselineOf, engineIn, type Files, projectWith } from '../../engine/support.js';
import { node, value } from '../../support/onnx-models.js';
import { expectRefusal } from '../../support/scratch-files.js';
import { blockPictures, colourSegmenter, type Head } from './support.js';

const BLOCKS = await blockPictures();
const BLACK_AND_WHITE = await blockPictures(2, (label) => 255 * label);
const SIGNED = { mean: 0.5, std: 0.5, letterbox: false };

/** As a command prepares it, with no task named. */
async function prepared(files: Files, head?: Head, model: object = SIGNED, data: object = {}) {
  const config = { models: [{ path: 'model.onnx', ...model }], data: { test: '.', ...data } };
  const folder = projectWith({ ...files, 'model.onnx': colourSegmenter(head) }, config);
  const engine = engineIn(folder);
  const request = await withTaskFound(await readConfig({ config: join(folder, 'aeb.json') }), (found) =>
    checkedRequest(found, engine),
  );
  const [target] = (await prepare(engine, request, () => {})).prepared.targets;
  const baseline = await baselineOf(engine, target);
  const flipsUnder = async (operator: string, parameters: Record<string, number>): Promise<number[]> => {
    const job = { samples: range(10), seed: 0, minFidelity: 0, includeWrong: false };
    const baselines = [await engine.store.putJson(baseline)];
    const { outcomes } = await measure(engine, { ...job, baselines, recipe: { steps: [{ operator, parameters }] } });
    const { hits, eligible } = flipsOf(outcomes[0], baseline);
    return [sum(hits), sum(eligible)];
  };
  return { target, flipsUnder, miou: taskOf(target).metrics(baseline).miou };
}

test('a segmenter and its preprocessing are found, and its regions are lost to darkness but not to a turn', async () => {
  const { target, miou, flipsUnder } = await prepared(BLOCKS, {}, {});
  expect(target).toMatchObject({ task: 'segmentation', encoding: { mean: [0.5] }, settings: { background: 0 } });
  expect(miou).toBeGreaterThan(0.95);
  expect(await flipsUnder('rotate', { angle: 25 })).toEqual([0, 20]);
  expect((await flipsUnder('exposure', { change: -2 }))[0]).toBeGreaterThanOrEqual(10);
});

const planes = (name: string, classes = 3) => value(name, 'float32', [1, classes, 16, 16]);
const headOf = (op: string, output: object, attributes = {}, isBinary = false): Head => ({
  nodes: [node(op, ['scores'], 'out', attributes)],
  outputs: [output],
  isBinary,
});

test.each<[string, Head, string]>([
  ['class numbers', headOf('ArgMax', value('out', 'int64', [1, 16, 16]), { axis: 1, keepdims: 0 }), 'classes'],
  ['one logit', { isBinary: true }, 'logits'],
  ['one probability', headOf('Sigmoid', planes('out', 1), {}, true), 'probabilities'],
  [
    'an auxiliary head first',
    {
      nodes: [node('Neg', ['scores'], 'aux'), node('Identity', ['scores'], 'out')],
      outputs: [planes('aux'), planes('out')],
    },
    'logits',
  ],
])('a model with %s is read', async (_, head, scores) => {
  // Detection has minIou too, and is tried first.
  const { target, miou } = await prepared(head.isBinary ? BLACK_AND_WHITE : BLOCKS, head, SIGNED, { minIou: 0.6 });
  expect(target.settings).toMatchObject({ scores, minIou: 0.6, background: 0 });
  expect(miou).toBeGreaterThan(0.95);
});

test('without masks, the clean answers stand for them', async () => {
  const { target, flipsUnder } = await prepared(BLOCKS, {}, SIGNED, { labelled: false });
  expect(target.unlabelled).toBe(true);
  expect(await flipsUnder('rotate', { angle: 25 })).toEqual([0, 20]);
  expect((await flipsUnder('exposure', { change: -2 }))[0]).toBeGreaterThanOrEqual(10);
});

test('the background is a region too where the user says so', async () => {
  const { flipsUnder } = await prepared(BLOCKS, {}, SIGNED, { background: false });
  expect(await flipsUnder('rotate', { angle: 5 })).toEqual([0, 30]);
  await expectRefusal(prepared(BLOCKS, {}, SIGNED, { background: 3 }), /data.background is "3", which is no class/);
});

test("the model's classes that the data does not name are background", async () => {
  const files = await blockPictures(3, (label) => (label === 2 ? 255 : 0));
  const { target, miou } = await prepared(files, {}, SIGNED, { classMap: { foreground: 2 } });
  expect(target.settings).toMatchObject({ background: 0, asBackground: [1] });
  expect(miou).toBeGreaterThan(0.95);
});

test('a run stops where the classes are numbered otherwise, or the model is fed wrongly', async () => {
  const swapped = await blockPictures(3, (label) => [0, 2, 1][label]);
  await expectRefusal(prepared(swapped), /number its classes otherwise.*"1" is its class 2.*data.classMap/);
  expect((await prepared(swapped, {}, SIGNED, { classMap: { 1: 2, 2: 1 } })).miou).toBeGreaterThan(0.95);
  await expectRefusal(prepared(BLOCKS, {}, { ...SIGNED, mean: 0, std: 1 }), /finds next to nothing.*normalisation/);
});

test('a depth model and an instance segmenter are refused', async () => {
  await expectRefusal(prepared(BLACK_AND_WHITE, headOf('Abs', planes('out', 1), {}, true)), /depth.*DeepLab/);
  const yolo = {
    nodes: [
      node('ReduceMean', ['scores'], 'output0', { axes: [2], keepdims: 0 }),
      node('Identity', ['scores'], 'output1'),
    ],
    outputs: [value('output0', 'float32', [1, 3, 16]), planes('output1')],
  };
  await expectRefusal(prepared(BLOCKS, yolo, SIGNED, { ignore: 255 }), /instance segmentation.*DeepLab/);
});
