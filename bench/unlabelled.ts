// What it costs to choose the preprocessing without labels. After the data folder may come an ImageNet model.
import { basename, join } from 'node:path';
import { checkedRequest } from '../client/request.js';
import { accuracyOf, expectedClasses } from '../core/samples/label-fit.js';
import type { Target } from '../core/samples/target.js';
import { range } from '../core/util/arrays.js';
import { percent } from '../core/util/format.js';
import { loadConfig } from '../engine/config-file.js';
import type { Lab } from '../engine/lab.js';
import { prepare } from '../engine/prepare.js';
import { cleanPass } from '../engine/scoring.js';
import { withScratchLab } from '../engine/scratch-lab.js';
import { packagePath } from '../system/package.js';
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

async function targetOf(lab: Lab, model: string, test: string, labelled: boolean): Promise<Target> {
  const config = await loadConfig({ config: { models: [model], data: { test, labelled } } });
  return (await prepare(lab, await checkedRequest(config, lab), () => {})).prepared.targets[0];
}

await withScratchLab(undefined, async (lab) => {
  for (const [model, data] of CASES) {
    const [known, guessed] = [await targetOf(lab, model, data, true), await targetOf(lab, model, data, false)];
    const { dataset, domain } = await lab.samples(known);
    const labels = expectedClasses(known, dataset.index.labels.slice(0, SAMPLES), []);
    console.log(basename(model));
    for (const target of [known, guessed]) {
      const { predictions } = await cleanPass(lab, { target, samples: range(labels.length) });
      const how = `${target.unlabelled ? 'without' : 'with'} labels`;
      console.log(
        `  ${how}: ${percent(accuracyOf(labels, predictions))}, ${domain.describeInput(target.view, target.encoding)}`,
      );
    }
  }
});
