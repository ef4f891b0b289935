// Hardens ResNet-20 on 20,000 CIFAR-10 training images, with all three controls and the final evaluation.
// Usage: npm run bench -- arms-race DATA_FOLDER [--control NAME]...
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { writeReport } from '../client/report.js';
import { CONTROLS } from '../core/config/schema.js';
import type { Comparison } from '../core/result/schema.js';
import { count, duration, percent, points } from '../core/util/format.js';
import { describeResult } from '../report/terminal.js';
import { openResNet20, readTestImages, topClass } from './cifar-reference.js';
import { CIFAR_TEST, dataFolder, goal, onFreshStack, outPath, RESNET_20 } from './harness.js';

const { values } = parseArgs({ allowPositionals: true, options: { control: { type: 'string', multiple: true } } });
const controls = CONTROLS.filter((control) => values.control?.includes(control) ?? true);
const config = {
  conditions: 'all',
  data: { mirror: true, train: [1, 2].map((batch) => join(dataFolder, `cifar10/data_batch_${batch}.bin.gz`)) },
  search: { queries: 20_000 },
  harden: { rounds: 3, epochsPerRound: 4, controls },
};

async function plainAccuracy(file: string, samples: number): Promise<number> {
  const { images, labels } = readTestImages(dataFolder, samples);
  const logits = await (await openResNet20(dataFolder, file))(images);
  return logits.filter((row, i) => topClass(row) === labels[i]).length / samples;
}

await onFreshStack(async (timed) => {
  const { run, result, seconds } = await timed({ id: 'arms-race', config, models: [RESNET_20], data: CIFAR_TEST });
  const [original, hardened] = result.models;
  await writeReport(run, { out: outPath('arms-race.html') });
  await copyFile(hardened.file, outPath('hardened.onnx'));
  console.log(describeResult(result));
  for (const { group, training } of result.models) {
    if (training)
      console.log(
        `${group}: ${count(training.steps)} steps, ${duration(training.seconds)}, ${count(training.selectionQueries)} queries to pick views`,
      );
  }

  const moved = (key: 'corruptionAccuracy' | 'freshFlipRate' | 'cleanAccuracy'): string =>
    `${percent(original[key])} to ${percent(hardened[key])}`;
  const arms = 1 + controls.length;
  goal('four arms in at most an hour', `${arms} in ${duration(seconds)}`, arms === 4 && seconds <= 3600);
  goal('corruption accuracy of at least 84%', moved('corruptionAccuracy'), (hardened.corruptionAccuracy ?? 0) >= 0.84);
  goal(
    'at most 1.5 points of clean accuracy',
    moved('cleanAccuracy'),
    Number(original.cleanAccuracy) - Number(hardened.cleanAccuracy) <= 0.015,
  );
  goal(
    'half the fresh flip rate or less',
    moved('freshFlipRate'),
    (hardened.freshFlipRate ?? 1) <= (original.freshFlipRate ?? 0) / 2,
  );
  for (const { against, freshFlipRate, corruptionAccuracy } of result.comparisons.slice(1)) {
    const gap = (estimate: Comparison['freshFlipRate']): string =>
      estimate ? `${points(estimate.value)} ${estimate.value < 0 ? 'lower' : 'higher'}` : 'n/a';
    goal(
      `a lower fresh flip rate than ${against}, beyond the interval`,
      gap(freshFlipRate),
      (freshFlipRate?.high ?? 0) < 0,
    );
    if (against === 'random') continue;
    goal(
      `a higher corruption accuracy than ${against}, beyond the interval`,
      gap(corruptionAccuracy),
      (corruptionAccuracy?.low ?? 0) > 0,
    );
  }
  const plain = await plainAccuracy(hardened.file, result.data?.samples ?? 0);
  goal(
    'the file scores as reported in plain ONNX Runtime',
    percent(plain),
    Math.abs(plain - Number(hardened.cleanAccuracy)) < 0.0005,
  );
});
