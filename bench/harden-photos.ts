// Hardening at 224 px: timm's ResNet-18 under `camera`, and its curves before and after.
// The shared data has no second set of ImageNet photos, so it trains on the 128 of COCO, labelled by the model itself.
// Usage: npm run bench -- harden-photos DATA_FOLDER [--set KEY=VALUE]
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeReport } from '../client/report.js';
import { checkedRequest } from '../client/request.js';
import type { Curve } from '../core/result/sign-off.js';
import { mean } from '../core/statistics/index.js';
import { ranked } from '../core/util/arrays.js';
import { differenceWithInterval, duration, percent } from '../core/util/format.js';
import { loadConfig } from '../engine/config-file.js';
import { cleanPass } from '../engine/jobs/scoring.js';
import { prepare } from '../engine/prepare/prepare.js';
import { withTemporaryEngine } from '../engine/temporary.js';
import { csvText } from '../files/tables/csv.js';
import { table } from '../system/terminal.js';
import { dataFolder, goal, onFreshStack, outPath } from './harness.js';
import { PHOTOS, runOf } from './speed/options.js';

const MODEL = 'hf:timm/resnet18.a1_in1k';
/** The search and the training have their defaults. Two controls and the outside tests would more than double the time. */
const LEFT_OUT = ['harden.controls=[random]', 'evaluation.corruptions=false', 'evaluation.attackSamples=0'];

async function modelLabelled(photos: string): Promise<string> {
  const synsets = (await readFile(join(PHOTOS, 'labels.txt'), 'utf8')).match(/^n\d{8}/gm) ?? [];
  return withTemporaryEngine(undefined, async (engine) => {
    const request = await checkedRequest(await loadConfig({ models: [MODEL], data: photos }), engine);
    const [target] = (await prepare(engine, request, () => {})).prepared.targets;
    const { names } = (await engine.datasets.open(target)).dataset.index;
    const { predictions } = await cleanPass(engine, { target, samples: [...names.keys()] });
    return csvText([
      ['path', 'label'],
      ...names.map((name, i) => [join(photos, name), synsets[Number(predictions[i])]]),
    ]);
  });
}

const highest = ({ points }: Curve): number => Math.max(...points.map(({ flipRate }) => flipRate));

const folder = await mkdtemp(join(tmpdir(), 'aeb-photos-'));
const train = join(folder, 'train.csv');
await writeFile(train, await modelLabelled(join(dataFolder, 'detection/images')));
await onFreshStack(async (timed) => {
  const set = ['conditions=camera', `data.train=${train}`, 'data.mirror=true', ...LEFT_OUT];
  const { run, result, seconds } = await timed(runOf({ model: MODEL, data: PHOTOS }, 'harden-photos', set));
  await writeReport(run, { out: outPath('harden-photos.html') });
  const [before, after] = result.models.map(({ name }) => result.curves.filter(({ model }) => model === name));
  const rows = ranked([...before.keys()], (i) => highest(before[i])).map((i) => [
    `${before[i].operator} ${before[i].parameter}`,
    ...[before[i], after[i]].map((curve) => percent(highest(curve))),
  ]);
  console.log(table([['the highest point of each curve', 'original', 'hardened'], ...rows], '  '));
  console.log(`In ${duration(seconds)}, the ${result.models[1].arm} arm was handed over.`);
  for (const { against, outcome, robustAccuracy, freshFlipRate, cleanAccuracy } of result.comparisons) {
    const [robust, worst, clean] = [robustAccuracy, freshFlipRate, cleanAccuracy].map(differenceWithInterval);
    console.log(`Against ${against}: ${outcome}; robust accuracy ${robust}, worst flip rate ${worst}, clean ${clean}.`);
  }
  const [from, to] = [before, after].map((curves) => mean(curves.map(highest)) ?? 0);
  goal(
    'the curves move down, and the model is tougher beyond noise',
    `the mean of their highest points from ${percent(from)} to ${percent(to)}`,
    to < from && result.comparisons[0].outcome === 'tougher',
  );
}).finally(() => rm(folder, { recursive: true }));
