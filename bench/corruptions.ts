// Compares our corruption suite with the benchmark's own generators, by ResNet-20's accuracy and by distortion.
// Usage: npm run bench -- corruptions [DATA_FOLDER] [--images COUNT]
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { sum } from '../core/util/arrays.js';
import { corruptImages } from '../domains/image/change/corruptions/suite.js';
import { meanAbsDiff, openResNet20, readReferenceCells, readTestImages, topClass } from './cifar-reference.js';

const REFERENCE_IMAGES = 1000;
const CELL_TOLERANCE_POINTS = 3;
const TARGET_SHARE_OF_CELLS = 0.9;
const MEAN_TOLERANCE_POINTS = 1;
const OUTPUT = 'bench/out/corruptions.json';

const { values, positionals } = parseArgs({ allowPositionals: true, options: { images: { type: 'string' } } });
const folder = positionals[0] ?? '../shared/data';
const count = Number(values.images ?? REFERENCE_IMAGES);
if (!existsSync(folder) || !Number.isInteger(count) || count < 1 || count > REFERENCE_IMAGES) {
  console.error(`Give an existing data folder (now ${folder}), and --images from 1 to ${REFERENCE_IMAGES}.`);
  process.exit(2);
}

const { images, labels } = readTestImages(folder, count);
const seeds = images.map((_, i) => i);
const score = await openResNet20(folder);
const cells = [];
console.log('corruption, severity: accuracy (reference), mean absolute change (reference)');
for (const reference of readReferenceCells(folder)) {
  const { corruption, severity } = reference;
  const started = performance.now();
  const corrupted = await corruptImages(images, corruption, severity, seeds);
  const seconds = (performance.now() - started) / 1000;
  const accuracy = (await score(corrupted)).filter((logits, i) => topClass(logits) === labels[i]).length / count;
  const change = meanAbsDiff(images, corrupted);
  // Rounded, so that a gap of exactly three points is not lost to floating point.
  const gapPoints = Number((100 * (accuracy - reference.resnet20_accuracy)).toFixed(6));
  cells.push({ corruption, severity, accuracy, gapPoints, meanAbsDiff: change, seconds, reference });
  console.log(
    `${corruption.padEnd(18)} ${severity}: ${accuracy.toFixed(3)} (${reference.resnet20_accuracy.toFixed(3)})`,
    `${change.toFixed(2).padStart(6)} (${reference.mean_abs_diff.toFixed(2)})`,
    Math.abs(gapPoints) > CELL_TOLERANCE_POINTS ? `off by ${gapPoints.toFixed(1)} points` : '',
  );
}

const closeCells = cells.filter(({ gapPoints }) => Math.abs(gapPoints) <= CELL_TOLERANCE_POINTS).length;
const meanAccuracy = sum(cells.map(({ accuracy }) => accuracy)) / cells.length;
const meanGapPoints = sum(cells.map(({ gapPoints }) => gapPoints)) / cells.length;
const corruptingSeconds = sum(cells.map(({ seconds }) => seconds));
const verdict = (met: boolean): string =>
  count < REFERENCE_IMAGES ? `not judged on fewer than ${REFERENCE_IMAGES} images` : met ? 'met' : 'MISSED';
console.log(`
Cells within ${CELL_TOLERANCE_POINTS} points: ${closeCells} of ${cells.length} \
(target ${100 * TARGET_SHARE_OF_CELLS}%: ${verdict(closeCells >= TARGET_SHARE_OF_CELLS * cells.length)})
Mean accuracy: ${(100 * meanAccuracy).toFixed(2)}%, ${meanGapPoints.toFixed(2)} points from the reference \
(target within ${MEAN_TOLERANCE_POINTS}: ${verdict(Math.abs(meanGapPoints) <= MEAN_TOLERANCE_POINTS)})
Corrupting ${count} images ${cells.length} ways took ${corruptingSeconds.toFixed(1)} s. Details: ${OUTPUT}`);

mkdirSync('bench/out', { recursive: true });
const summary = { images: count, closeCells, meanAccuracy, meanGapPoints, corruptingSeconds };
writeFileSync(OUTPUT, `${JSON.stringify({ ...summary, cells }, null, 2)}\n`);
