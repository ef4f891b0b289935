// A default run on DeepLab, beside the figures that ONNX Runtime, OpenCV and scikit-learn give without aeb.
// Usage: npm run bench -- segmentation [DATA_FOLDER] [KEY=VALUE...]
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeReport } from '../client/index.js';
import { duration } from '../core/util/format.js';
import { describeResult } from '../report/terminal.js';
import type { Confusion } from '../tasks/segmentation/confusion.js';
import { metrics } from '../tasks/segmentation/metrics.js';
import { dataFolder, goal, onFreshStack, outPath } from './harness.js';

const folder = join(dataFolder, 'segmentation');
const REFERENCE = { miou: 0.3319, pixelAccuracy: 0.8311 };
const TOLERANCE = 0.015;

await onFreshStack(async (timed) => {
  const matrix: number[][] = JSON.parse(readFileSync(join(folder, 'reference_confusion.json'), 'utf8')).confusion;
  const confusion: Confusion = matrix.flatMap((row, truth) =>
    row.map((pixels, predicted): Confusion[number] => [truth, predicted, pixels]),
  );
  const exact = metrics({ predictions: [{ confusion }] });
  for (const [name, wanted] of Object.entries(REFERENCE))
    goal(
      `${name} of the reference matrix is ${wanted}`,
      exact[name].toFixed(4),
      exact[name].toFixed(4) === `${wanted}`,
    );

  const { run, result, seconds } = await timed({
    id: 'deeplab',
    models: [join(folder, 'deeplabv3_mnv2_257.onnx')],
    data: join(folder, 'pairs.csv'),
    set: process.argv.slice(3),
  });
  await writeReport(run, { out: outPath('deeplab.html') });
  console.log(`${describeResult(result)}\nIt took ${duration(seconds)}. The report is ${outPath('deeplab.html')}.\n`);
  const { miou } = result.models[0].metrics;
  goal(
    `DeepLab's mIoU is within ${TOLERANCE} of ${REFERENCE.miou}`,
    miou.toFixed(4),
    Math.abs(miou - REFERENCE.miou) <= TOLERANCE,
  );
});
