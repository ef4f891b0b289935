import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { simulatedItems } from '../../bench/pool/simulated.js';
import type { AebClient, RunHandle } from '../../client/index.js';
import type { RunState } from '../../core/run/state.js';
import { range } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import { packagePath } from '../../system/package.js';
import { classifier, pictures } from '../support/onnx-models.js';

const SEARCH = { generations: 2, population: 8, minFidelity: 0.3, finalists: 2 };
const HARDEN = { rounds: 1, epochsPerRound: 1, batchSize: 16, maxCleanDrop: 1, learningRate: 0.0001, controls: [] };
const EVALUATION = { corruptions: false, attackSamples: 2, attackQueries: 10 };

/** Generated pictures of four colours with their model, the generated table of the tests, and a matrix of scores. */
export function writeInputs(folder: string): void {
  const tables = (name: string): Buffer => readFileSync(packagePath('test', 'fixtures', 'tables', name));
  const scores = simulatedItems(12, 20, 0.4, new Random(1)).rows.map((row, model) => [`m${model}`, ...row]);
  const files = {
    ...classifier(),
    ...pictures({ numbers: range(40) }),
    ...pictures({ numbers: range(32, 100), split: 'train' }),
    'mlp.onnx': tables('mlp.onnx'),
    'people.csv': tables('people.csv').toString().split('\n').slice(0, 121).join('\n'),
    'scores.csv': [['model', ...range(20).map((item) => `q${item}`)], ...scores].join('\n'),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
}

function colours(folder: string, more: object = {}): Record<string, unknown> {
  const data = { test: join(folder, 'x_test.npy'), train: join(folder, 'x_train.npy') };
  return { models: [{ path: join(folder, 'model.onnx'), name: 'colours' }], data, search: SEARCH, ...more };
}

async function until(run: RunHandle, isThere: (state: RunState) => boolean): Promise<void> {
  for await (const state of run.follow()) if (isThere(state)) return;
  throw new Error(`The run ${run.id} ended early: ${(await run.status()).error?.message}`);
}

async function ends(run: RunHandle, wanted = 'completed'): Promise<void> {
  const { status, error } = await run.wait();
  if (status !== wanted) throw new Error(`The run ${run.id} is ${status}. ${error?.message ?? ''}`);
  await (await run.backend.services()).temporal.workflow
    .getHandle(run.id)
    .result()
    .catch(() => {});
}

/** Hardening with both kinds of control, a pause, updates and a swap. One review is given and one times out. */
async function hardening(client: AebClient, folder: string): Promise<void> {
  const config = colours(folder, {
    search: { ...SEARCH, control: true },
    harden: { ...HARDEN, controls: ['static'] },
    evaluation: EVALUATION,
    review: 'required',
    reviewTimeoutMinutes: 0.3,
  });
  const run = await client.start({ id: 'race', config });
  await until(run, ({ progress }) => progress.phase === 'review');
  await run.pause();
  await run.setWeights({ novelty: 0.2 });
  await run.swapModel(join(folder, 'model.onnx'));
  await run.resume();
  for (const { id } of (await run.result()).challenges) await run.review(id, 'accept');
  await ends(run);
}

async function nights(client: AebClient, folder: string): Promise<void> {
  const config = colours(folder, { harden: HARDEN, evaluation: EVALUATION });
  await client.schedules.create({ name: 'nightly', config, cron: '0 22 29 2 *', timezone: 'UTC' });
  await ends(await client.schedules.trigger('nightly'));
  renameSync(join(folder, 'x_test.npy'), join(folder, 'away'));
  await ends(await client.schedules.trigger('nightly'), 'failed');
  renameSync(join(folder, 'away'), join(folder, 'x_test.npy'));
}

/** With a worker that runs generations back to back. */
export async function runUnsharded(client: AebClient, folder: string): Promise<void> {
  await hardening(client, folder);
  await nights(client, folder);
  const perSample = { ...SEARCH, mode: 'per-sample', huntSamples: 6, queriesPerSample: 10 };
  await ends(await client.start({ id: 'per-sample', config: colours(folder, { search: perSample }) }));
  const table = {
    domain: 'table',
    models: [{ path: join(folder, 'mlp.onnx') }],
    data: { test: join(folder, 'people.csv'), groups: ['sex'] },
    search: { generations: 2, population: 8, finalists: 2 },
    evaluation: { attackSamples: 2, attackQueries: 10 },
  };
  await ends(await client.start({ id: 'table', config: table }));
  const agents = {
    domain: 'agent',
    models: ['scripted:learner:0.3', 'scripted:oracle'],
    tasks: { families: ['reasoning'], survey: 8, checks: 2 },
    search: { generations: 2, population: 3, firstSamples: 6, maxSamples: 12, finalists: 2, confirmSamples: 8 },
    harden: { rounds: 1 },
  };
  await ends(await client.start({ id: 'agents', config: agents }));
  await client.pool.add(join(folder, 'scores.csv'));
}

/** With a worker that makes every generation a child workflow. The run `open` is left paused, two generations short. */
export async function runInShards(client: AebClient, folder: string): Promise<void> {
  const endless = await client.start({
    id: 'open',
    config: colours(folder, { search: { ...SEARCH, generations: 1000 } }),
  });
  await until(endless, ({ generations }) => generations > 4);
  await endless.cancel();
  const { generations: before } = await endless.retry();
  await until(endless, ({ generations }) => generations > before);
  const { generations } = await endless.pause();
  await endless.setBudget({ generations: generations + 2 });
}
