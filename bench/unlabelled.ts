// What it costs to choose the preprocessing without labels. After the data folder may come an ImageNet model.

import { basename, join } from 'node:path';
import { checkedRequest } from '../client/request.js';
import type { Target } from '../core/samples/target.js';
import { mean } from '../core/statistics/index.js';
import { range } from '../core/util/arrays.js';
import { percent } from '../core/util/format.js';
import { loadConfig } from '../engine/config-file.js';
import type { Engine } from '../engine/engine.js';
import { cleanPass } from '../engine/jobs/scoring.js';
import { prepare } from '../engine/prepare/prepare.js';
import { withTemporaryEngine } from '../engine/temporary.js';
import { packagePath } from '../system/package.js';
import { cleanTruths } from '../tasks/judge.js';
import { CIFAR_TEST, dataFolder, RESNET_20 } from './harness.js';

const SAMPLES = 1000;
const demo = (name: string): string => packagePath('examples', 'fashion-mnist', name);
const CASES = [
  [demo('model.onnx'), demo('test-images-idx3-ubyte.gz')],
  ...['resnet_4b', 'cifar_base_kw', 'cifar10_small'].map((name) => [
    join(dataFolder, `models/third-party/${name}.onnx`),
    CIFAR_TEST,
  ]),
  [RESNET_20, CIFAR_TEST],
  ...process.argv.slice(3).map((model) => [model, join(dataFolder, 'imagenet-sample')]),
];

async function targetOf(engine: Engine, model: string, test: string, labelled: boolean): Promise<Target> {
  const config = await loadConfig({ config: { models: [model], data: { test, labelled } } });
  return (await prepare(engine, await checkedRequest(config, engine), () => {})).prepared.targets[0];
}

await withTemporaryEngine(undefined, async (engine) => {
  for (const [model, data] of CASES) {
    const [known, guessed] = [await targetOf(engine, model, data, true), await targetOf(engine, model, data, false)];
    const { dataset, domain } = await engine.datasets.open(known);
    const labels = cleanTruths(known, dataset.index.labels.slice(0, SAMPLES), []);
    console.log(basename(model));
    for (const target of [known, guessed]) {
      const { predictions } = await cleanPass(engine, { target, samples: range(labels.length) });
      const how = `${target.unlabelled ? 'without' : 'with'} labels`;
      console.log(
        `  ${how}: ${percent(mean(labels.map((label, i) => Number(label === predictions[i]))))}, ${domain.preprocess.describe(target.view, target.encoding)}`,
      );
    }
  }
});
