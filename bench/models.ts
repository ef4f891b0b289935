// `aeb start-run --model M --data D`, with no other setting, on CIFAR-10 models from several makers.
import { join } from 'node:path';
import type { RunResult } from '../core/result/schema.js';
import { count, percent } from '../core/util/format.js';
import { flipRateWithInterval } from '../report/tables.js';
import { CIFAR_TEST, dataFolder, goal, onFreshStack, RESNET_20 } from './harness.js';

const THIRD_PARTY = ['resnet_4b', 'cifar_base_kw', 'cifar10_small'];

function show({ name, queries, models: [{ cleanAccuracy, preprocessing }], challenges: [first] }: RunResult): void {
  console.log(`${name}: ${count(queries)} queries, clean ${percent(cleanAccuracy)}`);
  console.log(`  ${preprocessing.description}\n  flips ${flipRateWithInterval(first)}: ${first.description}`);
}

await onFreshStack(async (timed) => {
  const { result, seconds } = await timed({ id: 'resnet20', models: [RESNET_20], data: CIFAR_TEST });
  const [{ cleanAccuracy }] = result.models;
  show(result);
  goal('clean accuracy 91.5% ± 1.5', percent(cleanAccuracy), Math.abs(Number(cleanAccuracy) - 0.915) <= 0.015);
  goal("two minutes, with the stack's start", `${Math.round(seconds)} s`, seconds <= 120);

  const others = THIRD_PARTY.map((id) =>
    timed({ id, models: [join(dataFolder, `models/third-party/${id}.onnx`)], data: CIFAR_TEST }),
  );
  for (const other of await Promise.all(others)) show(other.result);
});
