// `aeb start-run --model M --data D`, with no other setting, on models from several makers.
// Arguments: DATA_FOLDER [FOLDER that export_imagenet_models.py wrote]
import { join } from 'node:path';
import { count, percent } from '../core/format.js';
import { flipRateWithInterval } from '../report/verdict.js';
import { CIFAR_TEST, dataFolder, onFreshStack, RESNET_20, target } from './harness.js';

const imagenetModels = process.argv[3];
const cases = [
  ['resnet20', RESNET_20, CIFAR_TEST],
  ...['resnet_4b', 'cifar_base_kw', 'cifar10_small'].map((name) => [
    name,
    join(dataFolder, `models/third-party/${name}.onnx`),
    CIFAR_TEST,
  ]),
  ...(imagenetModels ? ['resnet18', 'vit'] : []).map((name) => [
    name,
    join(imagenetModels, name),
    join(dataFolder, 'imagenet-sample'),
  ]),
];

await onFreshStack(async (timed) => {
  for (const [id, model, data] of cases) {
    const { result, seconds } = await timed({ id, models: [model], data });
    const [{ cleanAccuracy, preprocessing }] = result.models;
    const [first] = result.challenges;
    console.log(`${id}: ${Math.round(seconds)} s, ${count(result.queries)} queries, clean ${percent(cleanAccuracy)}`);
    console.log(`  ${preprocessing.description}\n  flips ${flipRateWithInterval(first)}: ${first.description}`);
    if (model !== RESNET_20) continue;
    target('clean accuracy 91.5% ± 1.5', percent(cleanAccuracy), Math.abs(cleanAccuracy - 0.915) <= 0.015);
    target("two minutes, with the stack's start", `${Math.round(seconds)} s`, seconds <= 120);
  }
});
