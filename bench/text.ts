// `npm run bench -- text DATA [PART [SAMPLES]]`, where PART is per-sample, harden or mrpc; all three without one.
// SAMPLES is how many held-out sentences are searched, or how many are trained on; by default all.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeReport } from '../client/report.js';
import { measureWithInterval } from '../core/result/measures.js';
import { count, duration, percent, percentWithInterval } from '../core/util/format.js';
import { Random } from '../core/util/random.js';
import { describeResult } from '../report/terminal.js';
import { packagePath } from '../system/package.js';
import { dataFolder, goal, onFreshStack, outPath, type TimedRun } from './harness.js';
import { peerPython } from './peer-python.js';

const SAMPLED_FLIPS = 100;
/** Scan errors are left out too, since they break a word as a typo does. */
const NO_BROKEN_WORDS = ['typo', 'look-alike', 'ocr'];
const TRAIN_SAMPLES = 10_000;
const [part, size] = process.argv.slice(3);
const samples = size ? Number(size) : 1000;
const text = (name: string): string => join(dataFolder, 'text', name);

type Start = (id: string, model: string, config: object) => Promise<TimedRun>;

const DISTILBERT = 'hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english';

async function readLinesOf<T>(path: string): Promise<T[]> {
  const lines = existsSync(path) ? (await readFile(path, 'utf8')).split('\n') : [];
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

interface SavedFlip {
  source_index: number;
  description: string;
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

/** Holds the sample against the labels that are kept beside it. A flip that has none counts as lost. */
async function checkLabels(sample: SavedFlip[]): Promise<void> {
  const lines = sample.map(({ source_index, label_name, original, changed, description }) => ({
    source_index,
    label: label_name,
    original: original.text,
    changed: changed.text,
    description,
  }));
  await writeFile(outPath('text-flips-sample.jsonl'), lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  const labelled = await readLinesOf<{ changed: string; keepsLabel: boolean }>(outPath('text-flips-labelled.jsonl'));
  const labels = lines.map(({ changed }) => labelled.find((each) => each.changed === changed)?.keepsLabel);
  const [kept, unread] = [true, undefined].map((label) => labels.filter((each) => each === label).length);
  const figure = `${kept} of ${lines.length}, model-labelled; ${unread} of text-flips-sample.jsonl have no label yet`;
  goal('at least 90 of 100 flips keep their label', figure, lines.length === SAMPLED_FLIPS && kept >= 90);
}

async function perSample(start: Start): Promise<void> {
  // The search for recipes is cut short. It only gives each sentence its first three tries.
  const recipes = { queries: 400, finalists: 3, finalistSamples: 40, confirmSamples: 40, curveQueries: 0 };
  const { run, result } = await start('text-per-sample', DISTILBERT, {
    data: { test: text('sst2/dev.tsv') },
    search: { mode: 'per-sample', exclude: NO_BROKEN_WORDS, huntSamples: samples, queriesPerSample: 200, ...recipes },
  });
  const folder = outPath('text-flips');
  await rm(folder, { recursive: true, force: true });
  await run.exportFlips(folder);
  const [{ flips }] = result.perSample;
  const figure = `${percentWithInterval(flips)} of ${count(flips?.total ?? 0)}`;
  goal('50% of the right answers flip within 200 queries', figure, (flips?.value ?? 0) >= 0.5);
  const all = await readLinesOf<SavedFlip>(join(folder, 'flips.jsonl'));
  await checkLabels(new Random('shown').shuffled(all).slice(0, SAMPLED_FLIPS));
}

async function harden(start: Start): Promise<void> {
  const { result } = await start('text-harden', DISTILBERT, {
    data: { test: text('sst2/dev.tsv'), train: text('sst2/train-10k.tsv') },
    search: { queries: 600, population: 16, finalists: 2, finalistSamples: 100, curveQueries: 0 },
    harden: { rounds: 1, epochsPerRound: Number(size ?? TRAIN_SAMPLES) / TRAIN_SAMPLES, controls: [] },
    evaluation: { outside: text('advglue/dev.json') },
  });
  const [before, after] = result.models.map(({ measures }) => measures.find(({ name }) => name.includes('dev')));
  if (!before || !after) throw new Error('The run has no figure for AdvGLUE.');
  const figure = `${measureWithInterval(before)} to ${measureWithInterval(after)}`;
  goal('hardening lifts AdvGLUE beyond noise', figure, after.low > before.value);
}

async function mrpc(start: Start): Promise<void> {
  const { result } = await start('text-mrpc', await exported('minilm-mrpc'), {
    data: { test: text('mrpc/dev.tsv') },
    search: { queries: 800, population: 16, finalists: 3, finalistSamples: 60 },
  });
  console.log(`On pairs, the first challenge flips ${percent(result.challenges[0]?.flipRate ?? 0)}.`);
}

const PARTS = { 'per-sample': perSample, harden, mrpc };
const chosen = Object.entries(PARTS).filter(([name]) => !part || name === part);
if (chosen.length === 0 || !(samples > 0)) {
  console.error(`After the data folder, name one of ${Object.keys(PARTS).join(', ')}, and then a number of samples.`);
  process.exit(2);
}

await onFreshStack(async (timed) => {
  const start: Start = async (id, model, config) => {
    const done = await timed({ id, config: { domain: 'text', models: model, ...config } });
    await writeReport(done.run, { out: outPath(`${id}.html`) });
    console.log(`${describeResult(done.result)}\n${id} took ${duration(done.seconds)}.`);
    return done;
  };
  for (const [, measure] of chosen) await measure(start);
});
