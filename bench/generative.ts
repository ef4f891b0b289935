// Evolved latent moves against random ones, with the example's conditional VAE. It also draws contact sheets of the flips.
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import sharp from 'sharp';
import type { RunResult } from '../client/index.js';
import { sum } from '../core/collections.js';
import { percent } from '../core/format.js';
import { Random } from '../core/random.js';
import { prepareExample } from '../examples/prepare-example.js';
import { html } from '../report/html.js';
import { onFreshStack, outPath, type TimedRun, target } from './harness.js';

const SEEDS = [1, 2, 3];
const MODES = { encoder: [], prior: ['search.generative.encoder=null'] };
const SHEET = { columns: 10, rows: 5, side: 112, caption: 34 };

/** A random draw of the first challenge's flips, each with its class and the model's answer. */
async function drawSheet({ run, result }: TimedRun, path: string): Promise<void> {
  const folder = outPath(`${run.id}-collection`);
  await rm(folder, { recursive: true, force: true });
  await run.export(folder);
  const rows = parse<Record<string, string>>(await readFile(join(folder, 'metadata.csv')), { columns: true });
  const flips = rows.filter(
    (row) =>
      row.challenge === result.challenges[0].id && row.clean_prediction === row.label && row.prediction !== row.label,
  );
  const { columns, side, caption } = SHEET;
  const names = result.models[0].classNames;
  const tiles = new Random('sheet')
    .shuffled(flips)
    .slice(0, columns * SHEET.rows)
    .map(async (row, i) => {
      const [left, top] = [(i % columns) * (side + 4), Math.floor(i / columns) * (side + caption)];
      const words = html`<svg xmlns="http://www.w3.org/2000/svg" width="${side}" height="${caption}" font-size="13" font-family="sans-serif">
<text y="13">${names[Number(row.label)]}</text><text y="28" fill="#c8401a">${names[Number(row.prediction)]}</text></svg>`;
      return [
        { input: await sharp(join(folder, row.file_name)).resize(side).toBuffer(), left, top },
        { input: Buffer.from(words.text), left, top: top + side },
      ];
    });
  const size = { width: columns * (side + 4), height: SHEET.rows * (side + caption) };
  await sharp({ create: { ...size, channels: 3, background: '#fff' } })
    .composite((await Promise.all(tiles)).flat())
    .toFile(path);
  await rm(folder, { recursive: true });
}

const { config } = await prepareExample('generative');

await onFreshStack(async (timed) => {
  for (const [mode, set] of Object.entries(MODES)) {
    const runs = await Promise.all(
      SEEDS.map((seed) => timed({ id: `generative-${mode}-${seed}`, config: { ...config, seed }, set })),
    );
    const results = runs.map(({ result }) => result);
    const figure = (name: string, pick: (result: RunResult) => number): number => {
      const values = results.map(pick);
      console.log(
        `${mode}, ${name}: ${percent(sum(values) / values.length)} (seeds: ${values.map(percent).join(', ')})`,
      );
      return sum(values) / values.length;
    };
    const evolved = figure('evolved', ({ challenges }) => challenges[0]?.flipRate ?? 0);
    figure('its valid share', ({ challenges }) => challenges[0]?.validShare ?? 0);
    const searched = figure(
      'the best random recipe at the same queries',
      ({ control }) => control?.challenge?.flipRate ?? 0,
    );
    const unaided = results[0].models[0].measures.map(({ name }, i) =>
      figure(name, ({ models }) => models[0].measures[i].value),
    );
    const random = Math.max(...unaided);
    target(`${mode}: beats random latents`, `${percent(evolved)} against ${percent(random)}`, evolved > random);
    target(`${mode}: beats a random search`, `${percent(evolved)} against ${percent(searched)}`, evolved > searched);
    await drawSheet(runs[0], outPath(`generative-${mode}.png`));
    console.log(`Contact sheet: ${outPath(`generative-${mode}.png`)}`);
  }
});
