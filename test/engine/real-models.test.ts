import { expect } from 'vitest';
import { expectRefusal } from '../support/scratch-files.js';
import { sharedPath, testWithData } from '../support/shared-data.js';
import { DEMO } from '../support/stack.js';
import { cleanAccuracy, prepareWith } from './support.js';

testWithData('four CIFAR-10 models reach their known accuracy with detected preprocessing', async () => {
  const known = {
    'cifar10-resnet20.onnx': 0.915,
    'third-party/resnet_4b.onnx': 0.771,
    'third-party/cifar_base_kw.onnx': 0.611,
    'third-party/cifar10_small.onnx': 0.63,
  };
  const models = Object.keys(known).map((name) => sharedPath('models', name));
  const { engine, prepared } = await prepareWith({}, { models, data: sharedPath('cifar10/test_first5000.bin.gz') });
  expect(prepared.targets[0].encoding).toMatchObject({ mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] });
  expect(prepared.targets[3].encoding).toMatchObject({ layout: 'nhwc', mean: [0], std: [1] });
  for (const [place, accuracy] of Object.values(known).entries()) {
    const found = await cleanAccuracy({ engine, target: prepared.targets[place] }, 1000);
    expect(Math.abs(found - accuracy), `${models[place]}: ${found}`).toBeLessThan(0.0105);
  }
});

testWithData('a digit model loads, and stops on clothes as near chance', () =>
  expectRefusal(
    prepareWith({}, { models: sharedPath('models/third-party/mnist-8.onnx'), data: DEMO.test }),
    /mnist-8 is near chance.*chance is 10\.0%.*28x28 grey/,
  ),
);
