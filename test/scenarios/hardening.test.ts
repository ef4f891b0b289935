import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import { describe, expect, test } from 'vitest';
import { type RunResult, resultSchema } from '../../core/result/schema.js';
import { argmax } from '../../core/samples/scores.js';
import { sha256 } from '../../core/util/hash.js';
import { writeDemoSamples } from '../../drill/demo.js';
import { filesUnder } from '../../drill/home.js';
import { providePython } from '../../system/programs/python.js';
import { DEMO, repoPath } from '../support/stack.js';
import { startArgs, useScenario } from './faults.js';
import { demoTestData, FORGETFUL_TRAINER, SMALL_RACE } from './races.js';

const home = useScenario();
const original = readFileSync(DEMO.model);
const race = (id: string, ...settings: string[]): string[] => startArgs(id, [...SMALL_RACE, ...settings]);
const textOf = ({ notes }: RunResult): string => notes.map(({ text }) => text).join('\n');
const realTrainer = async (): Promise<string> =>
  `PYTHONPATH="${repoPath('trainer')}" exec "${await providePython(() => {})}" -m aeb_trainer "$1"`;

async function scoredByRuntime(file: string) {
  const { pixels, labels } = demoTestData();
  const session = await InferenceSession.create(file, { intraOpNumThreads: 1 });
  const input = new Tensor(
    Float32Array.from(pixels, (value) => value / 255),
    [labels.length, 1, 28, 28],
  );
  const logits = Array.from((await session.run({ input })).logits.data as Float32Array);
  const right = [...labels].filter((label, i) => argmax(logits.slice(10 * i, 10 * i + 10)) === label);
  return { signature: [session.inputMetadata, session.outputMetadata], accuracy: right.length / labels.length };
}

test('a run hardens a drop-in model, and sets it against controls with as many steps', async () => {
  const settings = ['harden.rounds=2', 'harden.epochsPerRound=0.5', 'harden.controls=[static,standard,random]'];
  const { code, stdout } = await home.aeb(
    startArgs('race', [...SMALL_RACE, ...settings, 'search.confirmSamples=500'], DEMO.model, DEMO.test),
  );
  const result = resultSchema.parse(await home.json(['result', 'race']));
  const { models, rounds, comparisons } = result;
  expect(code).toBe(0);
  const arms = ['evolved', 'static', 'standard', 'random'];
  const others = arms.filter((arm) => arm !== models[1].arm);
  expect(models.map(({ group }) => group)).toEqual(['original', 'hardened', ...others]);
  expect(['evolved', 'random']).toContain(models[1].arm);
  expect(models.map(({ training }) => training?.steps)).toEqual([undefined, 94, 94, 94, 94]);
  expect(new Set(models.map((model) => model.sha256)).size).toBe(5);
  expect(rounds.map(({ training }) => training?.kept)).toEqual([true, true, undefined]);
  expect(comparisons.map(({ against }) => against)).toEqual(['original', ...others]);
  for (const { against, freshFlipRate, robustAccuracy } of comparisons) {
    const theirs = models.find(({ group }) => group === against);
    expect(freshFlipRate?.value).toBeCloseTo(models[1].freshFlipRate - theirs.freshFlipRate);
    expect(robustAccuracy?.value).toBeCloseTo(models[1].robustAccuracy - theirs.robustAccuracy);
  }
  for (const wanted of ['original', 'static'])
    expect(comparisons.find(({ against }) => against === wanted)?.outcome).toBe('tougher');

  const known = (round: number): number[] => rounds[round].challenges.map(({ flipRate }) => flipRate);
  expect(models[0].freshFlipRate).toBeGreaterThanOrEqual(Math.max(...known(0)));
  const evolved = models.find(({ arm }) => arm === 'evolved');
  expect(evolved.freshFlipRate).toBeGreaterThanOrEqual(Math.max(...known(2), ...result.matrix.flipRates[2]));
  expect(models[1].robustAccuracy).toBeGreaterThan(models[0].robustAccuracy);

  const hardenedFile = models[1].file;
  const [before, after] = [await scoredByRuntime(DEMO.model), await scoredByRuntime(hardenedFile)];
  expect(after.signature).toEqual(before.signature);
  expect(Math.abs(after.accuracy - models[1].cleanAccuracy)).toBeLessThan(0.001);
  expect(stdout).toMatch(/The retrained model .* is tougher: it moved robust accuracy/);
  expect(stdout).toContain(`Hardened model, from the ${models[1].arm} arm: ${hardenedFile}`);
});

test('with every artifact of such a run cut short, "aeb repair" makes them all again', async () => {
  const before = await home.json(['result', 'race']);
  const blobs = filesUnder(join(home.env.AEB_HOME, 'artifacts', 'blobs'));
  const whole = blobs.map((file) => sha256(readFileSync(file)));
  for (const file of blobs) truncateSync(file, 10);
  expect(await home.json(['repair', 'race'])).toMatchObject({ lost: [] });
  expect(blobs.map((file) => sha256(readFileSync(file)))).toEqual(whole);
  expect(await home.json(['result', 'race'])).toEqual(before);
});

test('a model gets tougher on 128 training samples with the default epochs, and is held to its features', async () => {
  const [script, job] = ['copying.sh', 'job.json'].map((name) => join(home.folder, name));
  writeFileSync(script, `cp "$1" "${job}"; ${await realTrainer()}`);
  const settings = [
    ...SMALL_RACE.filter((setting) => !setting.startsWith('harden.epochsPerRound')),
    `data.train=${writeDemoSamples(join(home.folder, 'few'), 'train', 128)}`,
    'search.confirmSamples=500',
  ];
  const { comparisons }: RunResult = await home.json(startArgs('few', settings, DEMO.model, DEMO.test), {
    AEB_TRAINER: `sh "${script}"`,
  });
  expect(JSON.parse(readFileSync(job, 'utf8'))).toMatchObject({ steps: 50, featureDistillation: 500 });
  expect(comparisons[0].outcome).toBe('tougher');
});

describe('training that goes wrong', () => {
  test('a rate that ruins the model is rolled back and called a regression', async () => {
    const result: RunResult = await home.json(race('harsh', 'harden.learningRate=5', 'harden.epochsPerRound=0.2'));
    const { training } = result.rounds[0];
    expect(training?.kept).toBe(false);
    expect(training?.before?.cleanAccuracy?.value).toBeGreaterThan(0.8);
    expect(training?.after?.cleanAccuracy?.value).toBeLessThan(0.5);
    expect(textOf(result)).toMatch(/regression.*clean accuracy [\d.]+% -> [\d.]+%.*challenge [\d.]+% -> [\d.]+%/);
    expect(result.verdict.summary.join(' ')).toContain('was a regression');
    for (const file of [DEMO.model, ...result.models.map((model) => model.file)])
      expect(sha256(readFileSync(file))).toBe(sha256(original));
  });

  test('a loss that turns NaN ends the run with the cause and the last good model', async () => {
    const { code, stderr, json } = await home.aeb([...race('nan', 'harden.learningRate=1e30'), '--json']);
    expect(code).toBe(2);
    expect(stderr).toMatch(/NaN or infinite.*learning ?rate/i);
    const [, kept] = /The last good model is kept: (.*)$/.exec(json.error.message) ?? [];
    expect(sha256(readFileSync(kept))).toBe(sha256(original));
    expect(json.challenges.length).toBeGreaterThan(0);
  });

  test('an operator that cannot be trained is named before any search', async () => {
    const model = join(home.folder, 'atan.onnx');
    // Field 4 of a node is its operator's name.
    writeFileSync(model, original.toString('latin1').replace('\x22\x04Relu', '\x22\x04Atan'), 'latin1');
    const { code, json } = await home.aeb([
      ...startArgs('atan', [...SMALL_RACE, 'data.minAccuracy=0'], model),
      '--json',
    ]);
    expect(code).toBe(2);
    expect(json).toMatchObject({ status: 'failed', queries: 0, error: { message: expect.stringContaining('Atan') } });
  });

  test('a trainer command that does not exist is named, and the run is retried with a good one', async () => {
    const { code, stderr } = await home.aeb(race('no-trainer'), { AEB_TRAINER: 'no-such-trainer' });
    expect(code).toBe(2);
    expect(stderr).toMatch(/no-such-trainer.*AEB_TRAINER/);
    const retried = await home.json(['retry', 'no-trainer'], { AEB_TRAINER: FORGETFUL_TRAINER });
    expect(retried).toMatchObject({ status: 'completed', error: null });
  });
});

test("a control's model is handed over where it is the best, and is named", async () => {
  // The evolved arm gets the forgetful trainer, and the control the real one.
  const script = join(home.folder, 'uneven.sh');
  const real = await realTrainer();
  writeFileSync(script, `case "$1" in */random-1/*) ${real};; *) exec ${FORGETFUL_TRAINER} "$1";; esac`);
  const result: RunResult = await home.json(race('outdone', 'harden.controls=[random]'), {
    AEB_TRAINER: `sh "${script}"`,
  });
  expect(result.models.map(({ group, arm, sha256: hash }) => [group, arm, hash === sha256(original)])).toEqual([
    ['original', null, true],
    ['hardened', 'random', false],
    ['evolved', 'evolved', true],
  ]);
  expect(result.curves.filter(({ model }) => model === result.models[1].name)).not.toEqual([]);
  expect(result.verdict.summary.join(' ')).toMatch(/by the random control.*did not give the best model/);
  expect(textOf(result)).toContain('reports no scores');
});

test('hardening that changes nothing is on a plateau, though a flimsier model was searched beside its own', async () => {
  const settings = [
    'models.0.mean=0',
    'models.1.std=0.4',
    'harden.rounds=2',
    'harden.patience=1',
    'harden.minGain=0.04',
    'require.maxFlipRate=1',
  ];
  const result: RunResult = await home.json([...race('plateau', ...settings), '--model', DEMO.model], {
    AEB_TRAINER: FORGETFUL_TRAINER,
  });
  const [first, second] = result.rounds.map(({ challenges }) => challenges[0].searchFlipRate);
  expect(first - second).toBeGreaterThan(0.04);
  expect([result.stoppedBy, result.rounds.length]).toEqual(['plateau', 2]);
});

test('the second of two models is hardened by a run of its own, and judged in its place', async () => {
  const [first, second]: RunResult[] = [
    await home.json(['result', 'plateau']),
    await home.json(['result', 'plateau-2']),
  ];
  expect(second.config).toMatchObject({ models: [{ std: 0.4 }] });
  expect(first.furtherRuns).toEqual([
    {
      runId: 'plateau-2',
      model: 'fashion-mnist-2',
      status: 'completed',
      hardened: second.models[1],
      comparison: second.comparisons[0],
    },
  ]);
  const judged = async () => (await home.json(['result', 'plateau'])).verdict.checks.map(({ model }) => model);
  expect(await judged()).toEqual(['fashion-mnist-hardened', 'fashion-mnist-2-hardened']);
  await home.json(['delete', 'plateau-2']);
  expect(await judged()).toEqual(['fashion-mnist-2', 'fashion-mnist-hardened']);
});

test('a model is swapped in between rounds, and a bad one only warns', async () => {
  const mine = join(home.folder, 'mine.onnx');
  // Field 6 of a model is its description.
  writeFileSync(mine, Buffer.concat([original, Buffer.from('\x32\x04mine')]));
  const [first, second] = [await home.holdAt('round-end/1'), await home.holdAt('round-end/2')];
  const ended = home.json(race('swapped', 'harden.rounds=2', 'harden.maxCleanDrop=0.5'), {
    AEB_TRAINER: FORGETFUL_TRAINER,
  });
  await first.reached();
  await home.workflow('swapped').signal('swapModel', 42);
  await first.release();
  await second.reached();
  expect(await home.aeb(['swap', 'swapped', '--model', 'missing.onnx'])).toMatchObject({ code: 2 });
  await home.json(['swap', 'swapped', '--model', mine]);
  await second.release();

  const result: RunResult = await ended;
  expect(result.rounds.map(({ swappedIn }) => swappedIn)).toEqual([null, null, 'mine']);
  expect(textOf(result)).toMatch(/A model was not swapped in.*"path"/);
  expect(result.models[1].sha256).toBe(sha256(readFileSync(mine)));
});
