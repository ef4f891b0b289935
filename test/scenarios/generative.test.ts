import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { replay } from '../../client/replay.js';
import type { RunResult } from '../../core/result/schema.js';
import { describeResult } from '../../report/terminal.js';
import { FILES, GENERATIVE } from '../domains/image/change/generative/support.js';
import { pictures } from '../support/onnx-models.js';
import { expectRefusal } from '../support/scratch-files.js';
import { useHome } from '../support/stack.js';

const { folder, json } = useHome();
let result: RunResult;

beforeAll(async () => {
  const config = {
    models: 'model.onnx',
    data: 'x_test.npy',
    search: {
      generative: { ...GENERATIVE, encoder: 'encoder.onnx', radius: 3 },
      generations: 8,
      population: 16,
      finalists: 2,
    },
    evaluation: { outside: 'x_other.npy', corruptions: false, attackSamples: 0 },
  };
  // Every fourth picture here has the other class's colour.
  const other = pictures({ classes: 2, split: 'other', numbers: [...Array(20).keys()] });
  for (let n = 1; n <= 5; n++) other['y_other.npy'][other['y_other.npy'].length - 4 * n] ^= 1;
  for (const [name, content] of Object.entries({ ...FILES, ...other, 'aeb.json': JSON.stringify(config) })) {
    writeFileSync(join(folder, name), content);
  }
  result = await json(['start-run', 'aeb.json', '--id', 'latent']);
});

test('the search finds a latent move that flips more than the generator does unaided', async () => {
  const [directions] = result.models[0].measures;
  expect(result.challenges[0].description).toMatch(/^Move the latent code/);
  expect(result.challenges[0].flipRate).toBeGreaterThan(directions.value);
  expect(directions.value).toBeGreaterThan(0);
});

test('an outside set gets its accuracy, which the terminal and the report show', async () => {
  expect(result.models[0].measures[1]).toMatchObject({ name: 'Accuracy on x_other.npy', value: 0.75, samples: 20 });
  const files = await json(['report', 'latent']);
  for (const text of [describeResult(result), readFileSync(files.html, 'utf8'), readFileSync(files.markdown, 'utf8')]) {
    expect(text).toMatch(/Further figures.*Flip rate of random directions.*75\.0% \(53\.1 to 88\.8\)/s);
  }
});

test('its collection carries the generator and the referee, and replays without their files', async () => {
  const collection = join(folder, 'collection');
  await json(['export', 'latent', '--out', collection]);
  for (const name of ['generator', 'encoder', 'referee']) rmSync(join(folder, `${name}.onnx`));
  const options = { collection, model: join(folder, 'model.onnx') };
  const rates = ({ challenges }) => challenges.map(({ flipRate }) => flipRate);
  expect(rates(await replay(options))).toEqual(rates(result));
  const [onAllData] = rates(await replay({ ...options, data: join(folder, 'x_test.npy') }));
  expect(onAllData).toBeGreaterThan(result.challenges[0].interval[0]);

  writeFileSync(join(collection, 'artifacts', readdirSync(join(collection, 'artifacts'))[0]), 'cut');
  await expectRefusal(replay(options), /artifacts.* is damaged/);
});
