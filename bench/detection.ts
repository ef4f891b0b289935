// Detectors on the COCO photos, with one command and defaults. Parts: map, run.
// Usage: npm run bench -- detection DATA_FOLDER [--only PART]
import { spawnSync } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { tryRecipe } from '../client/preview/try.js';
import { writeReport } from '../client/report.js';
import { count, duration, percentWithInterval } from '../core/util/format.js';
import { packagePath } from '../system/package.js';
import { dataFolder, goal, onFreshStack, outPath } from './harness.js';
import { peerPython } from './peer-python.js';
import { bareSpeeds, fastestBareLoop } from './speed/bare.js';
import { wants } from './speed/options.js';
import { timelineOf } from './speed/timeline.js';

const data = join(dataFolder, 'detection/instances.json');
const modelNamed = (name: string): string => join(dataFolder, 'detection/models', `${name}.onnx`);
const YOLOX = { name: 'yolox_nano', side: 416, map50: 0.5007 };
const OTHERS = [
  { name: 'yolox_nano_v8layout', map50: YOLOX.map50, set: [] },
  { name: 'yolox_nano_nms', map50: YOLOX.map50, set: [] },
  { name: 'nanodet_m_320', map50: 0.4403, set: [`models.0.decoder=${packagePath('examples', 'nanodet-decoder.mjs')}`] },
];
const BARE_SECONDS = 5;

function checkMap50(name: string, measured: number, reference: number, preprocessing: string): void {
  goal(
    `${name} has an mAP50 within 0.015 of ${reference}`,
    `${measured.toFixed(4)} (${preprocessing})`,
    Math.abs(measured - reference) <= 0.015,
  );
}

for (const { name, map50, set } of wants('map') ? OTHERS : []) {
  const { metrics, model } = await tryRecipe({ model: modelNamed(name), data, set, steps: ['rotate:angle=10'] });
  checkMap50(name, metrics?.clean.map50 ?? 0, map50, model.preprocessing);
}

if (wants('run')) {
  await onFreshStack(async (timed, client) => {
    const model = modelNamed(YOLOX.name);
    await client.list();
    const loop = await fastestBareLoop(model, YOLOX.side, [1]);
    const [before] = await bareSpeeds(loop, [1], BARE_SECONDS);
    const { run, result, seconds } = await timed({ models: [model], data, id: 'detection' });
    const [after] = await bareSpeeds(loop, [1], BARE_SECONDS);
    const [{ metrics, preprocessing, worstCase }] = result.models;
    checkMap50(YOLOX.name, metrics.map50, YOLOX.map50, preprocessing.description);
    goal('a default run ends within ten minutes', duration(seconds), seconds <= 600);
    const [speed, bare] = [result.queries / (await timelineOf(run)).searchSeconds, (before + after) / 2];
    const speeds = `${count(speed)} against ${count(before)} and ${count(after)} a second`;
    goal(
      "its search runs at 0.8 of the bare model's speed",
      `${(speed / bare).toFixed(2)} (${speeds})`,
      speed / bare >= 0.8,
    );
    console.log(`The worst case, "${worstCase?.description}", flips ${percentWithInterval(worstCase?.flips ?? null)}.`);
    await writeReport(run, { out: outPath('detection.html') });
    await rm(outPath('detection'), { recursive: true, force: true });
    await run.export(outPath('detection'));
    const script = packagePath('bench', 'coco_check.py');
    const python = await peerPython('coco', ['pycocotools']);
    const { status } = spawnSync(python, [script, outPath('detection'), outPath('detection.json')], {
      stdio: 'inherit',
    });
    goal('pycocotools gives the reported figures on the export', `exit code ${status}`, status === 0);
  });
}
