import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as ort from 'onnxruntime-node';
import { beforeAll, expect, test } from 'vitest';
import { type RunResult, resultSchema } from '../../core/result/schema.js';
import { argmax } from '../../core/samples/scores.js';
import { sum } from '../../core/util/arrays.js';
import { ssim } from '../../domains/image/change/ssim.js';
import { imageDomain } from '../../domains/image/index.js';
import { encodeImages } from '../../domains/image/preprocess/encoding.js';
import { DEMO } from '../support/stack.js';
import { startArgs, useScenario } from './faults.js';

const home = useScenario();
const SETTINGS = [
  'conditions=all',
  'search.mode=per-sample',
  'search.huntSamples=60',
  'search.queriesPerSample=20',
  'search.exclude=[geometry]',
];

let result: RunResult;
beforeAll(async () => {
  result = resultSchema.parse(await home.json(startArgs('hunt', SETTINGS)));
});

test('a change for each sample flips more than the best single recipe, and the counts add up', async () => {
  const [{ flips, worstCaseAccuracy, alreadyWrong, queries, queriesPerFlip }] = result.perSample;
  expect(flips?.value).toBeGreaterThan(result.challenges[0].flipRate);
  expect((flips?.count ?? 0) + (worstCaseAccuracy?.count ?? 0) + alreadyWrong).toBe(60);
  expect([worstCaseAccuracy?.total, flips?.total]).toEqual([60, 60 - alreadyWrong]);
  expect(queries).toBeLessThanOrEqual(20 * (60 - alreadyWrong));
  expect([result.cost.queries.hunt, queriesPerFlip?.value]).toEqual([queries, queries / (flips?.count ?? 0)]);

  expect((await home.aeb(['result', 'hunt'])).stdout).toMatch(/Sample by sample[\s\S]*worst-case accuracy of \d/);
  const { html, markdown } = await home.json(['report', 'hunt']);
  expect(readFileSync(html, 'utf8')).toMatch(/<section id="per-sample">(?:(?!<section)[\s\S])*<img/);
  expect(readFileSync(markdown, 'utf8')).toContain('Worst-case accuracy');
});

test('each saved flip passes the gate and fools the model, scored apart from the run', async () => {
  const { folder, flips } = await home.json(['flips', 'hunt', '--out', 'flips']);
  const lines = readFileSync(join(folder, 'flips.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([flips, lines.length]).toEqual([result.perSample[0].flips?.count, flips]);
  expect(sum(lines.map(({ queries }) => queries))).toBeLessThanOrEqual(result.perSample[0].queries);

  const { view, encoding } = result.models[0].preprocessing;
  const session = await ort.InferenceSession.create(DEMO.model);
  const read = async (file: string) =>
    (await imageDomain.show.format.parse(readFileSync(join(folder, file)), view)).sample;
  const predict = async (image): Promise<number> => {
    const [[name, { data, shape }]] = Object.entries(encodeImages([image], encoding));
    return argmax(Object.values(await session.run({ [name]: new ort.Tensor(data, shape) }))[0].data);
  };
  for (const line of lines) {
    const [original, changed] = [await read(line.original), await read(line.changed)];
    expect([await predict(original), await predict(changed)]).toEqual([line.label, line.prediction]);
    expect(line.prediction).not.toBe(line.label);
    expect(ssim(original, changed)).toBeGreaterThanOrEqual(0.8);
  }
});

test('a per-sample search that is cancelled and retried ends as an unbroken one, and shows no figure until it is whole', async () => {
  const hold = await home.holdAt('per-sample-part/1');
  await home.json([...startArgs('broken', SETTINGS), '--detach']);
  await hold.reached();
  expect(await home.aeb(['flips', 'broken', '--out', 'early'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not done'),
  });
  await home.workflow('broken').cancel();
  await home.cancelRequested('broken');
  await hold.discard();
  const { json: cancelled } = await home.aeb(['wait', 'broken', '--json']);
  expect(cancelled).toMatchObject({ status: 'cancelled', perSample: [] });
  await home.json(['retry', 'broken']);
  const retried = await home.json(['wait', 'broken']);
  await home.expectSameRun(retried, result);
  expect(retried.perSample).toEqual(result.perSample);
});
