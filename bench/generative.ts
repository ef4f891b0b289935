// `npm run bench -- generative DATA [encoder|prior] [SEED]`: evolved latent moves against random ones, with the example's
// conditional VAE. It also draws a contact sheet of the flips.

import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import sharp from 'sharp';
import { checkedRequest } from '../client/request.js';
import type { RunConfig } from '../core/config/schema.js';
import { measureWithInterval } from '../core/result/measures.js';
import { argmax } from '../core/samples/scores.js';
import { isHeldOut, samplesOf } from '../core/samples/target.js';
import { randomStep } from '../core/search/variation/genome.js';
import { type Rate, rate } from '../core/statistics/index.js';
import { count, percentWithInterval } from '../core/util/format.js';
import { Random } from '../core/util/random.js';
import { loadConfig } from '../engine/config-file.js';
import { prepare } from '../engine/prepare/prepare.js';
import { withTemporaryEngine } from '../engine/temporary.js';
import { prepareExample } from '../examples/prepare-example.js';
import { html } from '../report/html.js';
import { flipRateWithInterval } from '../report/tables.js';
import { goal, onFreshStack, outPath, type TimedRun } from './harness.js';

const [mode = 'encoder', seed = '1'] = process.argv.slice(3);
const SHEET = { columns: 10, rows: 5, side: 84, caption: 22 };
/** Invalid pictures cost no query, so a sample whose pictures are all invalid needs another limit. */
const DRAWS_PER_QUERY = 4;

/** A random draw of the per-sample flips: clean and changed, with the class and the model's answer. */
async function drawSheet({ run, result }: TimedRun, path: string): Promise<void> {
  const folder = outPath(`${run.id}-flips`);
  await rm(folder, { recursive: true, force: true });
  await run.exportFlips(folder);
  const lines = (await readFile(join(folder, 'flips.jsonl'), 'utf8')).trim().split('\n');
  const flips = new Random('sheet').shuffled(lines).slice(0, SHEET.columns * SHEET.rows);
  const { columns, rows, side, caption } = SHEET;
  const [width, height] = [2 * side + 8, side + caption];
  const names = result.models[0].classNames;
  const tiles = flips.map(async (line, i) => {
    const flip: { original: string; changed: string; label: number; prediction: number } = JSON.parse(line);
    const [left, top] = [(i % columns) * width, Math.floor(i / columns) * height];
    const enlarged = (file: string): Promise<Buffer> => sharp(join(folder, file)).resize(side).toBuffer();
    const words = html`<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${caption}" font-size="13" font-family="sans-serif">
<text y="14">${names[flip.label]}</text><text x="${side}" y="14" fill="#c8401a">${names[flip.prediction]}</text></svg>`;
    return [
      { input: await enlarged(flip.original), left, top },
      { input: await enlarged(flip.changed), left: left + side, top },
      { input: Buffer.from(words.text), left, top: top + side },
    ];
  });
  await sharp({ create: { width: columns * width, height: rows * height, channels: 3, background: '#fff' } })
    .composite((await Promise.all(tiles)).flat())
    .toFile(path);
  await rm(folder, { recursive: true });
}

/** The per-sample search's samples and limit on queries, spent on random directions of the full radius. */
function searchAtRandom(config: RunConfig): Promise<{ flips: Rate | null; queries: number }> {
  const { huntSamples, queriesPerSample, minFidelity } = config.search;
  return withTemporaryEngine(undefined, async (engine) => {
    const [model] = (await prepare(engine, await checkedRequest(config, engine), () => {})).prepared.targets;
    const source = await engine.datasets.open(model);
    const { keys } = source.dataset.index;
    const heldOut = keys.map((key) => isHeldOut(key, config.data.splitSeed));
    const samples = samplesOf({ keys, heldOut }, 'held-out', 0).slice(0, huntSamples);
    const [direction] = source.operators.specs;
    const outputOf = new Map(model.outputOf);
    let [right, flips, queries] = [0, 0, 0];
    for (const input of await source.inputs(samples, config.seed, () => samples)) {
      const isRight = async (sample: unknown): Promise<boolean> =>
        argmax((await engine.models.probabilities(model, [sample]))[0]) === outputOf.get(input.label);
      if (!(await isRight(input.sample))) continue;
      right++;
      const random = new Random('random hunt', input.seed);
      for (let [used, draws] = [0, 0]; used < queriesPerSample && draws < DRAWS_PER_QUERY * queriesPerSample; draws++) {
        const step = randomStep(direction, random);
        step.parameters.length = direction.parameters[0].max;
        const [{ sample, fidelity }] = await source.operators.change([input], [step]);
        if (fidelity < minFidelity) continue;
        used++;
        queries++;
        if (await isRight(sample)) continue;
        flips++;
        break;
      }
    }
    return { flips: rate(flips, right), queries };
  });
}

const source = {
  config: (await prepareExample('generative')).config,
  set: [`seed=${seed}`, ...(mode === 'prior' ? ['search.generative.encoder=null'] : [])],
};

await onFreshStack(async (timed) => {
  const [run, random] = await Promise.all([
    timed({ id: `generative-${mode}-${seed}`, ...source }),
    loadConfig(source).then(searchAtRandom),
  ]);
  const { challenges, control, models, perSample, queries } = run.result;
  const [[first], [evolved]] = [challenges, perSample];
  console.log(`One recipe for all samples, from ${count(queries)} queries: ${first.description}`);
  for (const measure of models[0].measures) {
    const figures = `${flipRateWithInterval(first)} against ${measureWithInterval(measure)}`;
    goal(`it beats the ${measure.name.toLowerCase()} beyond noise`, figures, first.interval[0] > measure.high);
  }
  if (control?.challenge)
    console.log(`A random search at the same queries: ${flipRateWithInterval(control.challenge)}`);
  goal(
    'a move for each sample beats random directions beyond noise',
    `${percentWithInterval(evolved.flips)} in ${count(evolved.queries)} queries against ${percentWithInterval(random.flips)} in ${count(random.queries)}, of ${evolved.flips?.total}`,
    (evolved.flips?.low ?? 0) > (random.flips?.high ?? 0),
  );
  await drawSheet(run, outPath(`generative-${mode}.png`));
  console.log(`Contact sheet: ${outPath(`generative-${mode}.png`)}`);
});
