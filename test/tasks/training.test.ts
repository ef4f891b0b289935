import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Placement } from '../../core/samples/geometry.js';
import { domainFor } from '../../domains/index.js';
import { loadConfig } from '../../engine/config-file.js';
import { labelsOf } from '../../engine/prepare/data-labels.js';
import { featureDistillation } from '../../tasks/cross-entropy.js';
import { detection } from '../../tasks/detection/index.js';
import { labelSetArrays } from '../../tasks/multi-label/training.js';
import { valueArrays } from '../../tasks/regression/training.js';
import { maskArrays } from '../../tasks/segmentation/training.js';
import { truthOf } from '../../tasks/segmentation/truth.js';
import { coco, png } from '../domains/image/read/objects/support.js';
import { expectRefusal, folderWith } from '../support/scratch-files.js';

test.each<[string, Placement['frame'], number[]]>([
  ['stretched', [0, 0, 4, 3], [1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4]],
  ['letterboxed', [0, 1, 4, 1], [255, 255, 255, 255, 1, 2, 3, 4, 255, 255, 255, 255]],
  ['cropped', [-2, 0, 8, 3], [2, 2, 3, 3, 2, 2, 3, 3, 2, 2, 3, 3]],
])('a mask is %s with its picture', (_, frame, expected) => {
  const truth = truthOf({ width: 4, height: 1, classes: Uint8Array.of(1, 2, 3, 4) });
  const { masks } = maskArrays([truth], [{ sample: [40, 10], input: [4, 3], frame }]);
  expect([masks.shape, [...masks.data]]).toEqual([[1, 3, 4], expected]);
});

test('a true value of 0 keeps a tolerance above 0', () => {
  expect([...valueArrays([0, -200], '10%').targets.data]).toEqual([0, 1, -200, 20]);
  expect(valueArrays([0], '10%').targets.data[1]).toBeGreaterThan(0);
});

test('a label that the data says nothing of is not taught as absent', () => {
  const { targets } = labelSetArrays([{ labels: [0] }, { labels: [] }], { threshold: 0.5, outputs: 3, unjudged: [2] });
  expect([...targets.data]).toEqual([1, 0, -1, 0, 0, -1]);
});

test("a classifier is held to its teacher's features where it has few samples and a teacher", () => {
  const weightOf = (loss: string, distillation: number, samples: number) =>
    featureDistillation({ loss, distillation }, samples);
  expect([256, 5000].map((samples) => weightOf('cross-entropy', 10, samples))).toEqual([500, 0]);
  expect([weightOf('cross-entropy', 0, 256), weightOf('log-huber', 1, 256)]).toEqual([0, 0]);
});

test('a detector may train on pictures without labels, but is not judged on them', async () => {
  const folder = folderWith({ 'boxed/a.png': png, 'boxed/instances.json': coco(), 'bare/b.png': png });
  const labelsWith = async (test: string, train: string) => {
    const data = { test: join(folder, test), train: join(folder, train) };
    const config = await loadConfig({ config: { task: 'detection', models: 'm.onnx', data, harden: true } });
    return (await labelsOf({ domain: domainFor(config), task: detection, views: [] }, config)).labels;
  };
  expect(await labelsWith('boxed/instances.json', 'bare')).toEqual(['cat']);
  await expectRefusal(labelsWith('bare', 'boxed/instances.json'), /harden needs labels/);
});
