// Held-out flip rate against queries: the evolver, its peers, and each of its parts switched. Fidelity 0.9, no geometry.
// Usage: npm run bench -- search [DATA_FOLDER] [--methods A,B] [--models A,B] [--seeds 0,1] [--confirm-samples N]
//   [--queries N] (no checkpoint above N) [--tpe-queries N] (the same for TPE, whose own time grows with each trial)
//   [--resume] (keeps the searches that are saved) [--tuning] (confirms on unseen search samples)
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { parse } from 'csv-parse/sync';
import { percent } from '../core/util/format.js';
import { outPath } from './harness.js';
import { peerPython } from './peer-python.js';
import type { PreparedModel } from './search/evaluator.js';
import type { Method, MethodResult } from './search/methods.js';
import { plotOf } from './search/plot.js';
import { startProcesses } from './search/processes.js';
import {
  CHECKPOINTS,
  checkCollections,
  checkPeers,
  EVOLVER,
  HEAD_START,
  pointsOf,
  RANDOM,
  type Row,
  tableOf,
} from './search/report.js';

const LIMITS = { conditions: 'all', search: { minFidelity: 0.9, exclude: ['geometry'] } };
const MODELS: Record<string, string[]> = {
  'ResNet-20': ['cifar10-resnet20'],
  'ResNet-32': ['cifar10-resnet32'],
  both: ['cifar10-resnet20', 'cifar10-resnet32'],
};
const PEERS: Record<string, Method> = {
  [RANDOM]: { strategy: 'random' },
  'random with repair': { strategy: 'random', repair: true },
  'fixed corruptions': 'grid',
  'Optuna TPE': 'tpe',
};
const PARTS = ['racing', 'repair', 'phylogeny', 'surrogate', 'collectives'];
const ALL_PARTS = Object.fromEntries(PARTS.map((part) => [part, true]));
const SWITCHED: Record<string, Method> = {
  'all parts': ALL_PARTS,
  ...Object.fromEntries(PARTS.map((part) => [`no ${part}`, { ...ALL_PARTS, [part]: false }])),
};
const METHODS: Record<string, Method> = { [EVOLVER]: {}, ...PEERS, ...SWITCHED };
/** Only these have a row with two targets, where phylogeny has results by target to estimate. */
const WITH_BOTH = ['all parts', 'no phylogeny'];
/** Whole collections are made for these searches. */
const COLLECTED = { model: 'ResNet-20', methods: [EVOLVER, RANDOM], seeds: [0, 1, 2], queries: 30_000 };

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    methods: { type: 'string', default: Object.keys(METHODS).join() },
    models: { type: 'string', default: Object.keys(MODELS).join() },
    seeds: { type: 'string', default: '0,1,2,3,4' },
    'confirm-samples': { type: 'string', default: '5000' },
    queries: { type: 'string', default: 'Infinity' },
    'tpe-queries': { type: 'string', default: 'Infinity' },
    resume: { type: 'boolean', default: false },
    tuning: { type: 'boolean', default: false },
  },
});
const data = resolve(positionals[0] ?? '../shared/data');
const [methods, models, seeds] = [
  flags.methods.split(','),
  flags.models.split(','),
  flags.seeds.split(',').map(Number),
];
const amounts = [flags['confirm-samples'], flags.queries, flags['tpe-queries']].map(Number);
const [confirmSamples, mostQueries, mostTpeQueries] = amounts;
const areKnown = methods.every((name) => name in METHODS) && models.every((name) => name in MODELS);
if (!existsSync(data) || !areKnown || !seeds.every(Number.isInteger) || !amounts.every((amount) => amount > 0)) {
  console.error(`Give an existing data folder (now ${data}), whole numbers, and names from these lists.`);
  console.error(`--methods ${Object.keys(METHODS)}\n--models ${Object.keys(MODELS)}`);
  process.exit(2);
}
const python = methods.some((name) => METHODS[name] === 'tpe') ? await peerPython('optuna', ['optuna==5.1.0']) : '';

const folder = outPath('search');
const processes = startProcesses(folder);

async function saved<T>(name: string, work: () => Promise<T>): Promise<T> {
  const path = join(folder, `${name.replaceAll(' ', '-')}.json`);
  if (flags.resume && existsSync(path)) return JSON.parse(readFileSync(path, 'utf8'));
  const value = await work();
  writeFileSync(path, JSON.stringify(value, null, 1));
  return value;
}

function checkpointsOf(name: string): number[] {
  const all =
    name in SWITCHED ? CHECKPOINTS.slice(0, 2) : [...CHECKPOINTS, ...(name === RANDOM ? [HEAD_START[1]] : [])];
  const most = Math.min(mostQueries, METHODS[name] === 'tpe' ? mostTpeQueries : Infinity);
  return [...new Set(all.map((budget) => Math.min(budget, most)))];
}

async function rowOf(name: string, model: string, prepared: PreparedModel[]): Promise<Row> {
  const outcomeOf = (seed: number): Promise<MethodResult> => {
    const checkpoints = checkpointsOf(name);
    const experiment = { models: prepared, seed, checkpoints, confirmSamples, tuning: flags.tuning };
    const isCollected = model === COLLECTED.model && COLLECTED.methods.includes(name) && COLLECTED.seeds.includes(seed);
    const order = { experiment, method: METHODS[name], python, collectAt: isCollected ? COLLECTED.queries : undefined };
    return saved([name, model, seed, checkpoints.at(-1), confirmSamples, flags.tuning].join(' '), async () => {
      const outcome = await processes.run('runMethod', order);
      const rates = outcome.reached.map(({ flipRate }) => percent(flipRate)).join(', ');
      console.error(`${name}, ${model}, seed ${seed}: ${rates}. ${outcome.reached.at(-1)?.description}`);
      return outcome;
    });
  };
  return { method: name, model, outcomes: await Promise.all(seeds.map(outcomeOf)) };
}

try {
  const files = [...new Set(models.flatMap((model) => MODELS[model]))];
  const test = join(data, 'cifar10/test_first5000.bin.gz');
  const prepared = await Promise.all(
    files.map((file) =>
      saved(file, () =>
        processes.run('prepareModel', { model: join(data, `models/${file}.onnx`), data: test, limits: LIMITS }),
      ),
    ),
  );
  const rows = await Promise.all(
    models.flatMap((model) => {
      const targets = MODELS[model].map((file) => prepared[files.indexOf(file)]);
      return methods
        .filter((name) => targets.length === 1 || WITH_BOTH.includes(name))
        .map((name) => rowOf(name, model, targets));
    }),
  );
  console.log(`Flip rates: the mean over ${seeds.length} seeds, and its standard error.\n${tableOf(rows)}`);
  const plotted = pointsOf(rows.filter(({ method }) => !(method in SWITCHED)));
  if (plotted.length > 0) writeFileSync(outPath('search.svg'), plotOf(plotted));
  checkPeers(rows, Object.keys(PEERS));
  const cells = parse<{ flip_rate_ssim90: number }>(readFileSync(join(data, 'cifar10c-reference.csv')), {
    columns: true,
    cast: true,
  });
  checkCollections(rows, Math.max(...cells.map((cell) => cell.flip_rate_ssim90)));
} finally {
  processes.close();
}
