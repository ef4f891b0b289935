import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { checkedRequest } from '../../client/request.js';
import { range } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import { readConfig } from '../../engine/config-file.js';
import { withTaskFound } from '../../engine/find-task.js';
import { prepare } from '../../engine/prepare/prepare.js';
import { providePython } from '../../system/programs/python.js';
import { taskOf } from '../../tasks/index.js';
import { baselineOf, engineIn, type Files, projectWith } from '../engine/support.js';
import { blockPictures } from '../tasks/segmentation/support.js';

let python: string;
beforeAll(async () => {
  python = await providePython(() => {});
}, 600_000);
beforeEach(() => void vi.stubEnv('AEB_MODEL_PYTHON', python));

/** As a command prepares it, with `--model model.py`. `set` may name files by the word FOLDER. */
async function judged(code: string, files: Files, config: object, set: string[] = []) {
  const folder = projectWith({ ...files, 'model.py': `import numpy as np\n${code}` }, config);
  const engine = engineIn(folder);
  const given = await readConfig({
    config: join(folder, 'aeb.json'),
    models: [join(folder, 'model.py')],
    set: set.map((each) => each.replace('FOLDER', folder)),
  });
  const request = await withTaskFound(given, (found) => checkedRequest(found, engine));
  const [target] = (await prepare(engine, request, () => {})).prepared.targets;
  const { task, unlabelled = false } = target;
  return { task, unlabelled, ...taskOf(target).metrics(await baselineOf(engine, target)) } as Record<string, unknown>;
}

const BLOCKS = await blockPictures(2, undefined, 16);
const PICTURES = Object.fromEntries(Object.entries(BLOCKS).filter(([name]) => name.startsWith('images/')));

test.each([
  ['class numbers', 'red'],
  ['planes', 'np.stack([~red, red]) * 1.0'],
  ['scores in the last axis', 'np.stack([~red, red], -1) * 1.0'],
])('a segmenter may give a square map of %s for a wide picture', async (_, map) => {
  const code = `
def predict(pictures):
    red = pictures[0][..., 0].repeat(4, 0).repeat(3, 1) > 115
    return [${map}]`;
  expect(await judged(code, BLOCKS, { data: '.' })).toMatchObject({ task: 'segmentation', miou: 1 });
});

test("a detector's boxes are in the picture's pixels, from the function or from a decoder behind it", async () => {
  const corners = `
def corners(picture):
    ys, xs = np.nonzero(picture[..., 0] > 115)
    return [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]`;
  const listed = `${corners}
def predict(pictures):
    return [{"boxes": [corners(each)], "labels": [0], "scores": [0.9]} for each in pictures]`;
  const raw = `${corners}
def predict(pictures):
    return {"raw": np.array([corners(each) for each in pictures]).reshape(-1, 1, 2, 2)}`;
  // The block is 12 x 12, and its place follows from the picture's number.
  const labels = range(16).map((n) => {
    const random = new Random('blocks', n);
    const [left, top] = [2 + 2 * random.int(2), 3 + 3 * random.int(3)];
    return [`labels/${n}.txt`, `0 ${(left + 6) / 32} ${(top + 6) / 24} ${12 / 32} ${12 / 24}\n`];
  });
  const decoder =
    'export default ({ raw }) => ({ boxes: [Array.from(raw.data, Number)], scores: [0.9], labels: [0] });';
  const files = { ...PICTURES, ...Object.fromEntries(labels), 'classes.txt': 'block\n', 'decoder.mjs': decoder };
  const perfect = { task: 'detection', map: 1 };
  expect(await judged(listed, files, { data: '.' })).toMatchObject(perfect);
  expect(await judged(raw, files, { data: '.' }, ['models.0.decoder=FOLDER/decoder.mjs'])).toMatchObject(perfect);
});

const rowsOf = (header: string, truthsOf: (a: number, b: number) => number[]): Files => ({
  'a.csv': [header, ...range(80).map((n) => [n / 8, (n * 7) % 11, ...truthsOf(n / 8, (n * 7) % 11)])].join('\n'),
});
const onlyInputs = (answer: string): string => `
def predict(rows):
    assert list(rows) == ["a", "b"], list(rows)
    a, b = rows["a"], rows["b"]
    return ${answer}`;
const TABLE = { domain: 'table', data: 'a.csv' };

test('a regressor is never given its truth, and keeps its last column where there is none', async () => {
  const [code, files] = [onlyInputs('a + b'), rowsOf('a,b,price', (a, b) => [a + b])];
  expect(await judged(code, files, { ...TABLE, task: 'regression' })).toMatchObject({ unlabelled: false, rmse: 0 });
  const bare = { ...TABLE, task: 'regression', data: { test: 'a.csv', labelled: false, tolerance: 1 } };
  expect(
    await judged(
      code,
      rowsOf('a,b', () => []),
      bare,
    ),
  ).toMatchObject({ unlabelled: true });
});

test('class names that are columns make a function multi-label', async () => {
  const code = `class_names = ["high", "wide"]${onlyInputs('np.stack([a > 4, b > 4], 1)')}`;
  const files = rowsOf('a,b,high,wide', (a, b) => [Number(a > 4), Number(b > 4)]);
  expect(await judged(code, files, TABLE)).toMatchObject({ task: 'multi-label', microF1: 1 });
});
