// Hardening with its default controls, over seeds: the evolved arm against the strongest control, on held-out samples.
// Usage: npm run bench -- arms-race DATA_FOLDER [--models Fashion,ResNet-20] [--presets everyday,all] [--seeds 0,1,2]
//   [--controls random] [--train SAMPLES] [--set KEY=VALUE]
import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { gunzipSync } from 'node:zlib';
import type { StartOptions } from '../client/index.js';
import { writeReport } from '../client/report.js';
import type { ModelResult, RunResult } from '../core/result/schema.js';
import { mean } from '../core/statistics/index.js';
import { ranked } from '../core/util/arrays.js';
import { duration, percent } from '../core/util/format.js';
import { writeDemoSamples } from '../drill/demo.js';
import { packagePath } from '../system/package.js';
import { table } from '../system/terminal.js';
import { openResNet20, readTestImages, topClass } from './cifar-reference.js';
import { CIFAR_TEST, CIFAR_TRAIN, dataFolder, goal, onFreshStack, outPath, RESNET_20 } from './harness.js';

const { values: flags } = parseArgs({
  allowPositionals: true,
  options: {
    models: { type: 'string', default: 'Fashion,ResNet-20' },
    presets: { type: 'string', default: 'everyday,all' },
    seeds: { type: 'string', default: '0,1,2' },
    controls: { type: 'string' },
    /** Trains on only so many samples, the first. */
    train: { type: 'string' },
    set: { type: 'string', multiple: true, default: [] },
  },
});

const SUBJECTS: Record<string, StartOptions> = {
  Fashion: { config: packagePath('examples', 'fashion-mnist', 'aeb.yaml') },
  'ResNet-20': {
    config: { data: { mirror: true, train: CIFAR_TRAIN }, harden: true },
    models: [RESNET_20],
    data: CIFAR_TEST,
  },
};

const CIFAR_RECORD_BYTES = 3073;

function writeFirstSamples(name: string, count: number): string {
  if (name === 'Fashion') return writeDemoSamples(outPath('fashion-train'), 'train', count);
  const records = Buffer.concat(CIFAR_TRAIN.map((file) => gunzipSync(readFileSync(file))));
  const file = outPath('cifar-train.bin');
  writeFileSync(file, records.subarray(0, count * CIFAR_RECORD_BYTES));
  return file;
}

const FIGURES = {
  robust: (model) => model.robustAccuracy,
  worst: (model) => model.freshFlipRate,
  clean: (model) => model.evaluation?.accuracy?.value,
  corruptions: (model) => model.corruptionAccuracy,
  unseen: (model) => model.evaluation?.corruptions?.unseen,
} satisfies Record<string, (model: ModelResult) => number | null | undefined>;
type Figure = keyof typeof FIGURES;

const inPoints = (difference: number): string => `${(100 * difference).toFixed(1)} points`;

function summarise(name: string, preset: string, results: RunResult[]): void {
  const bySeed = (arm: string | null, figure: Figure): number[] =>
    results.map(({ models }) => FIGURES[figure](models.find((model) => model.arm === arm) as ModelResult) ?? NaN);
  const of = (arm: string | null, figure: Figure): number => mean(bySeed(arm, figure)) ?? NaN;
  const arms = [...new Set(results[0].models.map(({ arm }) => arm))];
  const figures = Object.keys(FIGURES) as Figure[];
  const rows = arms.map((arm) => [
    arm ?? 'original',
    ...figures.map((figure) => percent(of(arm, figure))),
    bySeed(arm, 'robust').map(percent).join(', '),
  ]);
  console.log(`\n${name} under ${preset}, the mean of ${results.length} seeds:`);
  console.log(table([['', ...figures, 'robust by seed'], ...rows], '  '));
  const handed = results.map(({ models, comparisons }) => `${models[1].arm} (${comparisons[0].outcome})`);
  console.log(`Handed over: ${handed.join(', ')}.`);

  const controls = arms.filter((arm) => arm !== null && arm !== 'evolved');
  const [control] = ranked(controls, (arm) => of(arm, 'robust'));
  if (!control) return;
  const lead = (figure: Figure, over: string | null = control): number => of('evolved', figure) - of(over, figure);
  const ratio = of('evolved', 'worst') / of(control, 'worst');
  goal(`robust accuracy 5 points above ${control}`, inPoints(lead('robust')), lead('robust') >= 0.05);
  goal(`a worst flip rate of at most 0.85 of ${control}'s`, ratio.toFixed(2), ratio <= 0.85);
  goal('clean accuracy within 1.5 points', inPoints(lead('clean', null)), lead('clean', null) >= -0.015);
  goal(`unseen changes no worse than with ${control}`, inPoints(lead('unseen')), lead('unseen') >= 0);
  const corruptions = of('evolved', 'corruptions');
  if (name === 'ResNet-20' && preset === 'all')
    goal('corruption accuracy of at least 84%', percent(corruptions), corruptions >= 0.84);
}

async function checkInPlainRuntime({ models: [, hardened], data }: RunResult): Promise<void> {
  const { images, labels } = readTestImages(dataFolder, data?.samples ?? 0);
  const logits = await (await openResNet20(dataFolder, hardened.file))(images);
  const plain = logits.filter((row, i) => topClass(row) === labels[i]).length / labels.length;
  const isSame = Math.abs(plain - Number(hardened.cleanAccuracy)) < 0.0005;
  goal('the file scores as reported in plain ONNX Runtime', percent(plain), isSame);
}

await onFreshStack(async (timed) => {
  for (const name of flags.models.split(',')) {
    for (const preset of flags.presets.split(',')) {
      const results: RunResult[] = [];
      for (const seed of flags.seeds.split(',')) {
        const id = `arms-race-${name}-${preset}-${seed}`.toLowerCase();
        const set = [
          `conditions=${preset}`,
          `seed=${seed}`,
          ...(flags.controls !== undefined ? [`harden.controls=[${flags.controls}]`] : []),
          ...(flags.train ? [`data.train=${writeFirstSamples(name, Number(flags.train))}`] : []),
          ...flags.set,
        ];
        const { run, result, seconds } = await timed({ ...SUBJECTS[name], id, set });
        await writeReport(run, { out: outPath(`${id}.html`) });
        console.error(`${id} took ${duration(seconds)}.`);
        if (name === 'ResNet-20') await checkInPlainRuntime(result);
        results.push(result);
      }
      summarise(name, preset, results);
    }
  }
});
