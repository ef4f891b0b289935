// Default runs on ResNet-18: a camera's own conditions beside a Pillow script, and `everyday` with its contact sheet.
// Usage: npm run bench -- sign-off [DATA_FOLDER] --resnet18 FILE [--only camera|everyday]
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { type StartOptions, writeReport } from '../client/index.js';
import { sheetOf } from '../client/preview/sheet.js';
import { samplesOf } from '../core/samples/target.js';
import { rate } from '../core/statistics/index.js';
import { duration, percent } from '../core/util/format.js';
import type { DatasetIndex } from '../db/dataset.js';
import { reportContent } from '../report/read-content.js';
import { flipRateWithInterval } from '../report/tables.js';
import { describeResult } from '../report/terminal.js';
import { packagePath } from '../system/package.js';
import { goal, onFreshStack, outPath, type TimedRun } from './harness.js';
import { peerPython } from './peer-python.js';
import { large, PHOTOS, wants } from './speed/options.js';

const CAMERA: Record<string, Record<string, [number, number]>> = {
  rotate: { angle: [-5, 5] },
  exposure: { change: [-1.5, 0] },
  gaussian_blur: { sigma: [0, 0.45] },
  jpeg: { quality: [40, 100] },
};
const SHEET = { challenges: 5, examples: 4 };

async function withPillow({ run }: TimedRun, model: string): Promise<{ curves: number[][]; corners: number[] }> {
  const [baseline] = (await run.modelRun()).record.originals;
  const { names } = await (await run.backend.store()).getJson<DatasetIndex>(baseline.target.dataset);
  const heldOut = samplesOf(baseline, 'held-out', 0).map((sample) => relative(PHOTOS, resolve(PHOTOS, names[sample])));
  writeFileSync(outPath('held-out.txt'), heldOut.join('\n'));
  const python = await peerPython('pillow', ['pillow==12.3.0', 'onnxruntime==1.24.2']);
  const files = [outPath(`${run.id}.json`), model, PHOTOS, outPath('held-out.txt')];
  return JSON.parse(execFileSync(python, [packagePath('bench', 'curves_peer.py'), ...files], { encoding: 'utf8' }));
}

async function judgeCamera(done: TimedRun, model: string): Promise<void> {
  const { challenges, curves } = done.result;
  const values = challenges.flatMap(({ recipe }) =>
    recipe.steps.flatMap(({ operator, parameters }) =>
      Object.entries(parameters).map(([name, value]) => ({ value, range: CAMERA[operator]?.[name] })),
    ),
  );
  const outside = values.filter(({ value, range }) => !range || value < range[0] || value > range[1]);
  goal(
    'every challenge lies inside the ranges',
    `${outside.length} of ${values.length} values outside`,
    outside.length === 0,
  );

  const peer = await withPillow(done, model);
  const total = challenges[0].targets[0].flips?.total ?? 0;
  const corner = rate(Math.round(Math.max(...peer.corners) * total), total);
  const worst = Math.max(...challenges.map(({ flipRate }) => flipRate));
  goal(
    'the worst challenge flips at least what the worst corner does in Pillow, less its interval',
    `${percent(worst)} against ${percent(corner?.value ?? null)}`,
    corner !== null && worst >= corner.low,
  );
  const points = curves.flatMap((curve, i) =>
    curve.points.map((point, j) => ({ ...point, theirs: peer.curves[i][j] })),
  );
  const agreeing = points.filter(({ theirs, interval: [low, high] }) => theirs >= low && theirs <= high);
  const furthest = Math.max(...points.map(({ flipRate, theirs }) => Math.abs(flipRate - theirs)));
  goal(
    "Pillow's rate lies within each point's interval",
    `${agreeing.length} of ${points.length}, at most ${percent(furthest)} apart`,
    agreeing.length === points.length,
  );
}

/** Clean and changed, from the report's own random draw of each challenge's flips. */
async function drawChallenges({ run, result }: TimedRun): Promise<void> {
  const { examples } = await reportContent(
    (await run.backend.services()).db,
    await run.backend.engine(),
    await run.modelRun(),
  );
  const strips = result.challenges.slice(0, SHEET.challenges).map((challenge, place) => {
    const drawn = examples.get(challenge.id) ?? [];
    if (typeof drawn === 'string') throw new Error(drawn);
    return {
      heading: `${place + 1}. ${challenge.description}: flips ${flipRateWithInterval(challenge)}`,
      cells: drawn.slice(0, SHEET.examples).flatMap(({ clean, changed, label, prediction }) => [
        { shown: clean, caption: label },
        { shown: changed, caption: prediction, isFlip: true },
      ]),
    };
  });
  writeFileSync(
    outPath('everyday.png'),
    await sheetOf({ title: 'ResNet-18 under everyday conditions', lines: [], strips }),
  );
  console.log(`The contact sheet is ${outPath('everyday.png')}.`);
}

const subject = large();
if (!subject) process.exit(2);
await onFreshStack(async (timed) => {
  const start = async (id: string, config: StartOptions['config']): Promise<TimedRun> => {
    const set = [`data.labels=${join(PHOTOS, 'labels.txt')}`];
    const done = await timed({ id, config, models: [subject.model], data: PHOTOS, set });
    await writeReport(done.run, { out: outPath(`${id}.html`) });
    console.log(`${describeResult(done.result)}\nIt took ${duration(done.seconds)} (${Math.round(done.seconds)} s).\n`);
    return done;
  };
  if (wants('everyday')) await drawChallenges(await start('everyday', {}));
  if (wants('camera'))
    await judgeCamera(await start('camera', { conditions: CAMERA, require: { maxFlipRate: 0.1 } }), subject.model);
});
