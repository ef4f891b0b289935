// `npm run bench -- text DATA [PART [SAMPLES]]`, where PART is per-sample, harden or mrpc; all three without one.
// SAMPLES is how many held-out sentences are searched, or how many are trained on; by default all.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { writeReport } from '../client/report.js';
import { measureWithInterval } from '../core/result/measures.js';
import { count, duration, percent, percentWithInterval } from '../core/util/format.js';
import { Random } from '../core/util/random.js';
import { describeResult } from '../report/terminal.js';
import { packagePath } from '../system/package.js';
import { dataFolder, goal, onFreshStack, outPath, type TimedRun } from './harness.js';
import { peerPython } from './peer-python.js';

const FLIPS_SHOWN = 50;
const TRAIN_SAMPLES = 10_000;
const [part, size] = process.argv.slice(3);
const samples = size ? Number(size) : 1000;
const text = (name: string): string => join(dataFolder, 'text', name);

type Start = (id: string, model: string, config: object) => Promise<TimedRun>;

interface SavedFlip {
  label_name: string;
  original: { text: string };
  changed: { text: string };
}

async function exported(name: string): Promise<string> {
  const folder = outPath('text-models');
  if (!existsSync(join(folder, name, 'config.json'))) {
    const python = await peerPython('optimum', ['optimum[onnx]']);
    execFileSync(python, [packagePath('bench', 'export_text_models.py'), dataFolder, folder, name], {
      stdio: 'inherit',
    });
  }
  return join(folder, name);
}

async function perSample(start: Start): Promise<void> {
  const { run, result } = await start('text-per-sample', 'distilbert-sst2', {
    data: { test: text('sst2/dev.tsv') },
    search: {
      mode: 'per-sample',
      huntSamples: samples,
      queriesPerSample: 150,
      queries: 400,
      finalists: 3,
      finalistSamples: 40,
      confirmSamples: 40,
    },
  });
  const folder = outPath('text-flips');
  await rm(folder, { recursive: true, force: true });
  await run.exportFlips(folder);
  const lines = (await readFile(join(folder, 'flips.jsonl'), 'utf8')).trim().split('\n');
  for (const [i, line] of new Random('shown').shuffled(lines).slice(0, FLIPS_SHOWN).entries()) {
    const { label_name, original, changed }: SavedFlip = JSON.parse(line);
    console.log(`${i + 1}. ${label_name}\n   ${original.text}\n   ${changed.text}`);
  }
  const [{ cleanAccuracy }] = result.models;
  const [{ flips, queries }] = result.perSample;
  const searched = flips?.total ?? 0;
  goal('clean accuracy of 91% ± 1', percent(cleanAccuracy), Math.abs(Number(cleanAccuracy) - 0.91) <= 0.01);
  goal('at least 65% flipped', `${percentWithInterval(flips)} of ${count(searched)}`, (flips?.value ?? 0) >= 0.65);
  goal('under 300 queries a sentence', (queries / searched).toFixed(1), queries / searched < 300);
}

async function harden(start: Start): Promise<void> {
  const { result } = await start('text-harden', 'distilbert-sst2', {
    data: { test: text('sst2/dev.tsv'), train: text('sst2/train-10k.tsv') },
    search: { queries: 600, population: 16, finalists: 2, finalistSamples: 100 },
    harden: { rounds: 1, epochsPerRound: Number(size ?? TRAIN_SAMPLES) / TRAIN_SAMPLES, controls: [] },
    evaluation: { outside: text('advglue/dev.json') },
  });
  const [original, hardened] = result.models;
  for (const { group, measures } of result.models) {
    for (const measure of measures) console.log(`${group}: ${measure.name} ${measureWithInterval(measure)}`);
  }
  const [before, after] = [original, hardened].map(({ evaluation }) => evaluation?.fresh?.flips ?? null);
  goal(
    'a fresh flip rate lower by a third',
    `${percentWithInterval(before)} to ${percentWithInterval(after)}`,
    (after?.value ?? 1) <= ((before?.value ?? 0) * 2) / 3,
  );
  goal(
    'at most 1.5 points of clean accuracy',
    `${percent(original.cleanAccuracy)} to ${percent(hardened.cleanAccuracy)}`,
    Number(original.cleanAccuracy) - Number(hardened.cleanAccuracy) <= 0.015,
  );
}

async function mrpc(start: Start): Promise<void> {
  const { result } = await start('text-mrpc', 'minilm-mrpc', {
    data: { test: text('mrpc/dev.tsv') },
    search: { queries: 800, population: 16, finalists: 3, finalistSamples: 60 },
  });
  const flipRate = result.challenges[0]?.flipRate ?? 0;
  goal('a run on pairs confirms a challenge', `${percent(flipRate)} flipped`, flipRate > 0);
}

const PARTS = { 'per-sample': perSample, harden, mrpc };
const chosen = Object.entries(PARTS).filter(([name]) => !part || name === part);
if (chosen.length === 0 || !(samples > 0)) {
  console.error(`After the data folder, name one of ${Object.keys(PARTS).join(', ')}, and then a number of samples.`);
  process.exit(2);
}

await onFreshStack(async (timed) => {
  const start: Start = async (id, model, config) => {
    const done = await timed({ id, config: { domain: 'text', models: await exported(model), ...config } });
    await writeReport(done.run, { out: outPath(`${id}.html`) });
    console.log(`${describeResult(done.result)}\n${id} took ${duration(done.seconds)}.`);
    return done;
  };
  for (const [, measure] of chosen) await measure(start);
});
