import { readFileSync } from 'node:fs';
import { unzipSync } from 'fflate';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { replay } from '../../../client/replay.js';
import { range, sum } from '../../../core/util/arrays.js';
import { encodePng } from '../../../domains/image/read/codec.js';
import { packagePath } from '../../../system/package.js';
import { taskOf } from '../../../tasks/index.js';
import { baselineOf, prepareWith } from '../../engine/support.js';
import { colourOf } from '../../support/onnx-models.js';
import { folderWith } from '../../support/scratch-files.js';
import { register, serve } from './support.js';

const SIDE = 32;
const pixelsIn = ({ json }) => sharp(Buffer.from(json.image, 'base64')).raw().toBuffer();

test('a collection is replayed on a template, with another endpoint as its baseline', async () => {
  const server = await serve(async (request) => {
    const reds = (await pixelsIn(request)).filter((_, i) => i % 3 === 0);
    const scores = range(4).map((label) => -Math.abs(sum(reds) / reds.length - colourOf(label)[0]));
    return { body: { scores } };
  });
  const settings = { url: server.url, request: { image: '{{picture}}' }, scores: 'scores' };
  register({}, { 'endpoints.yaml': JSON.stringify({ 'colours-1.1': settings, 'colours-1.0': settings }) });
  const collection = folderWith(
    unzipSync(readFileSync(packagePath('test/fixtures/upgrades/004-v0.1.0/collection.zip'))),
  );
  const result = await replay({ collection, model: 'endpoint:colours-1.1', baseline: 'endpoint:colours-1.0' });
  expect([result.model.name, result.baseline.name]).toEqual(['colours-1.1', 'colours-1.0']);
  expect([result.cleanAccuracy, result.outcome]).toEqual([1, 'pass']);
  expect(result.worstFlipRate).toBeGreaterThan(0);
});

test("a template detector's boxes find the objects of the data", async () => {
  const server = await serve(async (request) => {
    const first = (await pixelsIn(request)).indexOf(255) / 3;
    const [x, y] = [first % SIDE, Math.floor(first / SIDE)];
    return { body: [{ name: 'square', score: 0.9, box: [x, y, x + 8, y + 8] }] };
  });
  const paths = { scores: '*.score', labels: '*.name', boxes: '*.box', classes: ['disc', 'square'] };
  register({ url: server.url, request: { image: '{{picture}}' }, ...paths });
  const corners = range(24).map((n) => [n, (7 * n) % 24]);
  const pictures = corners.map(async ([x, y], n) => {
    const isInside = (pixel: number): boolean =>
      [(pixel % SIDE) - x, Math.floor(pixel / SIDE) - y].every((offset) => offset >= 0 && offset < 8);
    const data = Uint8Array.from(range(3 * SIDE * SIDE), (i) => (isInside(Math.floor(i / 3)) ? 255 : (i * n) % 97));
    return [`${n}.png`, await encodePng({ width: SIDE, height: SIDE, channels: 3, data })];
  });
  const coco = {
    images: corners.map((_, id) => ({ id, file_name: `${id}.png`, width: SIDE, height: SIDE })),
    annotations: corners.map((corner, id) => ({ id, image_id: id, category_id: 5, bbox: [...corner, 8, 8] })),
    categories: [{ id: 5, name: 'square' }],
  };
  const { engine, target } = await prepareWith(
    { ...Object.fromEntries(await Promise.all(pictures)), 'coco.json': JSON.stringify(coco) },
    { task: 'detection', models: 'endpoint:it', data: 'coco.json' },
  );
  expect(taskOf(target).metrics(await baselineOf(engine, target)).map50).toBe(1);
});
