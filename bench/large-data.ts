// How long after `aeb start-run` the first generation starts on large data sets. Parts: photos, files.
// The data is written to bench/out/large-data (12 GB) and kept there, since making it takes longer than the benchmark.
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { count, percent } from '../core/util/format.js';
import { goal, onFreshStack, outPath, RESNET_20 } from './harness.js';
import { writeCameraSet, writeSmallFiles } from './speed/large-sets.js';
import { large, runOf, wants } from './speed/options.js';

const FOLDER = outPath('large-data');
const GOAL_SECONDS = 20;
const STATED = ['models.0.mean=[0.485,0.456,0.406]', 'models.0.std=[0.229,0.224,0.225]', 'models.0.resize=256'];

async function measure(what: string, model: string, data: string, set: string[] = []): Promise<void> {
  await onFreshStack(async (_, client) => {
    await client.list();
    const began = performance.now();
    const seconds = (): number => (performance.now() - began) / 1000;
    const run = await client.start(runOf({ model, data }, 'large-data', set));
    const steps = new Map([['checking the model and the data', 0]]);
    for await (const { progress, error, notes } of run.follow()) {
      if (error) throw new Error(error.message);
      // This note is the last thing that happens before the search.
      if (notes.some(({ text }) => text.startsWith('Expected time'))) break;
      const step = progress.detail.replace(/ \(.*/, '');
      if (!steps.has(step)) steps.set(step, seconds());
    }
    const took = seconds();
    await run.cancel();
    const { data: read, models } = await run.result();
    console.log([...steps].map(([step, at]) => `${at.toFixed(1).padStart(6)} s  ${step}`).join('\n'));
    console.log(
      `${count(read?.samples ?? 0)} samples were read, with an accuracy of ${percent(models[0].cleanAccuracy)}.`,
    );
    goal(`${what}, the first generation within ${GOAL_SECONDS} s`, `${took.toFixed(1)} s`, took <= GOAL_SECONDS);
  });
}

async function made(name: string, write: (folder: string) => Promise<string>): Promise<string> {
  const done = join(FOLDER, `${name}.done`);
  if (!existsSync(done)) await writeFile(done, await write(FOLDER));
  return readFile(done, 'utf8');
}

const resnet = wants('photos') && large();
if (resnet) {
  const photos = await made('photos', (to) => writeCameraSet(to, 3000));
  await measure('3,000 photos of 12 megapixels', resnet.model, photos);
  await measure("The same with the model's preprocessing stated", resnet.model, photos, STATED);
}
if (wants('files'))
  await measure('500,000 small files', RESNET_20, await made('files', (to) => writeSmallFiles(to, 500_000)));
