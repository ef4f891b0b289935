// Models by their names on Hugging Face: DETR against Transformers' own detections, and two classifiers.
// Usage: npm run bench -- hub DATA_FOLDER [--pictures 6]
import { execFileSync } from 'node:child_process';
import { copyFile, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { tryRecipe } from '../client/preview/try.js';
import { percent } from '../core/util/format.js';
import { packagePath } from '../system/package.js';
import { provideExportPython } from '../system/programs/python.js';
import { lastLines } from '../system/programs/run.js';
import { dataFolder, goal, outPath } from './harness.js';
import { peerPython } from './peer-python.js';

interface Instances {
  images: { id: number; file_name: string }[];
  annotations: { image_id: number }[];
}

const { values: flags } = parseArgs({
  allowPositionals: true,
  options: { pictures: { type: 'string', default: '6' } },
});
const DETR = 'facebook/detr-resnet-50';
const TOLERANCE = 0.015;
const log = console.error;
const out = outPath('hub');
const [images, instances, detections] = ['images', 'instances.json', 'detections.json'].map((name) => join(out, name));

await rm(out, { recursive: true, force: true });
await mkdir(images, { recursive: true });
const all: Instances = JSON.parse(await readFile(join(dataFolder, 'detection/instances.json'), 'utf8'));
const chosen = all.images.slice(0, Number(flags.pictures));
const annotations = all.annotations.filter(({ image_id }) => chosen.some(({ id }) => id === image_id));
await writeFile(instances, JSON.stringify({ ...all, images: chosen, annotations }));
for (const { file_name } of chosen)
  await copyFile(join(dataFolder, 'detection/images', file_name), join(images, file_name));

const { metrics } = await tryRecipe({ model: `hf:${DETR}`, data: instances, steps: ['jpeg:quality=20'], log });
const peer = [packagePath('bench', 'hub_peer.py'), DETR, instances, images, detections];
execFileSync(await provideExportPython(log), peer, { stdio: 'inherit' });
const SCORE = `
import sys
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
truth = COCO(sys.argv[1])
e = COCOeval(truth, truth.loadRes(sys.argv[2]), "bbox")
e.evaluate(), e.accumulate(), e.summarize()
print(*e.stats[:2])`;
const scorer = await peerPython('pycocotools', ['pycocotools']);
const printed = execFileSync(scorer, ['-c', SCORE, instances, detections], { encoding: 'utf8' });
const [map, map50] = lastLines(printed, 1).split(' ').map(Number);
for (const [key, reference] of Object.entries({ map50, map })) {
  const ours = metrics?.clean[key] ?? 0;
  goal(
    `DETR's ${key} on ${chosen.length} photos is within ${TOLERANCE} of Transformers' own`,
    `${ours.toFixed(4)} against ${reference.toFixed(4)}`,
    Math.abs(ours - reference) <= TOLERANCE,
  );
}

const CLASSIFIERS = [
  { model: 'hf:timm/resnet18.a1_in1k', data: 'imagenet-sample', step: 'jpeg:quality=20', least: 0.78 },
  {
    model: 'hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english',
    data: 'text/sst2/dev.tsv',
    step: 'swap-letters',
    least: 0.88,
  },
];
for (const { model, data, step, least } of CLASSIFIERS) {
  const { cleanAccuracy } = await tryRecipe({ model, data: join(dataFolder, data), steps: [step], samples: 200, log });
  goal(`${model} gets ${percent(least)} of 200 samples`, percent(cleanAccuracy), (cleanAccuracy ?? 0) >= least);
}
