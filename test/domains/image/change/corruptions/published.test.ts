import { mkdirSync, mkdtempSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import sharp from 'sharp';
import { expect, onTestFinished, test } from 'vitest';
import { UserError } from '../../../../../core/util/errors.js';
import { openPublishedCorruptions } from '../../../../../domains/image/change/corruptions/index.js';
import type { PublishedImage } from '../../../../../domains/image/change/corruptions/published.js';
import { SEVERITIES } from '../../../../../domains/image/change/corruptions/suite.js';
import type { ImageView } from '../../../../../domains/image/image.js';

const VIEW: ImageView = { width: 32, height: 32, channels: 3, resize: 32, interpolation: 'bilinear' };

function emptyFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'aeb-corruptions-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

function saveNpy(path: string, shape: number[], valueOfRow: (row: number) => number): void {
  const header = `${`{'descr': '|u1', 'fortran_order': False, 'shape': (${shape.join(', ')},), }`.padEnd(117)}\n`;
  const rowBytes = shape.slice(1).reduce((a, b) => a * b, 1);
  const rows = Array.from({ length: shape[0] }, (_, row) => Buffer.alloc(rowBytes, valueOfRow(row)));
  writeFileSync(path, Buffer.concat([Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}`, 'latin1'), ...rows]));
}

/** Three images at five severities. Each is filled with its row number. */
function cifarC(): string {
  const folder = emptyFolder();
  for (const name of ['fog', 'snow']) saveNpy(join(folder, `${name}.npy`), [15, 32, 32, 3], (row) => row);
  saveNpy(join(folder, 'labels.npy'), [15], (row) => 7 + (row % 3));
  return folder;
}

/** Each image is filled with 40 × its severity, but for a black first column. */
async function imageNetC(files = ['n01/val_1.JPEG', 'n02/val_2.JPEG']): Promise<string> {
  const folder = emptyFolder();
  for (const severity of SEVERITIES) {
    const pixels = new Uint8Array(32 * 32).map((_, i) => (i % 32 === 0 ? 0 : 40 * severity));
    const jpeg = await sharp(pixels, { raw: { width: 32, height: 32, channels: 1 } })
      .jpeg({ quality: 100 })
      .toBuffer();
    for (const path of ['weather/fog', 'contrast'].flatMap((name) =>
      files.map((file) => join(folder, name, String(severity), file)),
    )) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, jpeg);
    }
  }
  return folder;
}

const at = (...positions: number[]) => positions.map((position) => ({ position, name: `test_batch.bin#${position}` }));
const named = (...names: string[]) => names.map((name, position) => ({ position, name }));
const lastLevelsAndLabels = (results: PublishedImage[]) =>
  results.map(({ image, label }) => [image.data.at(-1), label]);

async function expectRefusal(attempt: Promise<unknown>, message: string): Promise<void> {
  await expect(attempt).rejects.toThrow(UserError);
  await expect(attempt).rejects.toThrow(message);
}

test('CIFAR-C is read by severity and position, and fitted to the view', async () => {
  const files = await openPublishedCorruptions(cifarC());
  expect(files).toMatchObject({ kind: 'cifar-c', names: ['snow', 'fog'] });
  expect(lastLevelsAndLabels(await files.read('fog', 5, at(2, 0), VIEW))).toEqual([
    [14, '9'],
    [12, '7'],
  ]);
  const [{ image }] = await files.read('snow', 2, at(1), { ...VIEW, width: 16, height: 16, resize: 16, channels: 1 });
  expect(image).toEqual({ width: 16, height: 16, channels: 1, data: new Uint8Array(256).fill(4) });
});

test('CIFAR-C labels may be listed only once', async () => {
  const folder = cifarC();
  saveNpy(join(folder, 'labels.npy'), [3], (row) => row);
  expect(lastLevelsAndLabels(await (await openPublishedCorruptions(folder)).read('fog', 2, at(1), VIEW))).toEqual([
    [4, '1'],
  ]);
});

test('a position that the files lack is refused', async () => {
  const files = await openPublishedCorruptions(cifarC());
  await expectRefusal(files.read('fog', 1, at(3), VIEW), 'none at position 3');
});

test.each<[string, (folder: string) => void]>([
  ['no labels.npy', (folder) => rmSync(join(folder, 'labels.npy'))],
  ['has 4 labels', (folder) => saveNpy(join(folder, 'labels.npy'), [4], () => 0)],
  ['truncated', (folder) => truncateSync(join(folder, 'fog.npy'), 5000)],
  ['shape (15, 3, 32, 32)', (folder) => saveNpy(join(folder, 'fog.npy'), [15, 3, 32, 32], () => 0)],
])('a faulty CIFAR-C is refused on opening: %s', async (message, damage) => {
  const folder = cifarC();
  damage(folder);
  await expectRefusal(openPublishedCorruptions(folder), message);
});

test('ImageNet-C is read by file stem, with or without group folders', async () => {
  const files = await openPublishedCorruptions(await imageNetC());
  expect(files).toMatchObject({ kind: 'imagenet-c', names: ['fog', 'contrast'] });
  const samples = named('goldfish/val_2.png', 'val\\val_1.JPEG');
  expect(lastLevelsAndLabels(await files.read('fog', 3, samples, VIEW))).toEqual([
    [120, 'n02'],
    [120, 'n01'],
  ]);
  expect(lastLevelsAndLabels(await files.read('contrast', 1, samples, VIEW))).toEqual([
    [40, 'n02'],
    [40, 'n01'],
  ]);
});

test('ImageNet-C is not cropped a second time for a model of another size', async () => {
  const files = await openPublishedCorruptions(await imageNetC());
  const [{ image }] = await files.read('fog', 5, named('val_1.JPEG'), { ...VIEW, width: 64, height: 64, resize: 80 });
  expect(image.width).toBe(64);
  expect(image.data[0]).toBeLessThan(5);
});

test('a file name that several classes share is told apart by its folder', async () => {
  const files = await openPublishedCorruptions(await imageNetC(['n01/0.JPEG', 'n02/0.JPEG']));
  expect(lastLevelsAndLabels(await files.read('fog', 1, named('n02/0.jpg'), VIEW))).toEqual([[40, 'n02']]);
  await expectRefusal(files.read('fog', 1, named('0.jpg'), VIEW), 'no file that matches');
});

test('a missing or damaged ImageNet-C file is named, as is a missing severity', async () => {
  const folder = await imageNetC();
  const files = await openPublishedCorruptions(folder);
  rmSync(join(folder, 'contrast/2/n01/val_1.JPEG'));
  writeFileSync(join(folder, 'contrast/3/n01/val_1.JPEG'), 'not an image');
  await files.read('contrast', 1, named('val_1.JPEG'), VIEW);
  await expectRefusal(files.read('contrast', 2, named('val_1.JPEG'), VIEW), 'matches the sample "val_1.JPEG"');
  await expectRefusal(files.read('contrast', 3, named('val_1.JPEG'), VIEW), 'val_1.JPEG: not a JPEG');
  renameSync(join(folder, 'contrast/4'), join(folder, 'contrast/4.partial'));
  await expectRefusal(openPublishedCorruptions(folder), 'lacks severity 4');
});

test('a wrong path is refused with what was expected', async () => {
  await expectRefusal(openPublishedCorruptions(emptyFolder()), 'neither CIFAR-C');
  await expectRefusal(openPublishedCorruptions(join(emptyFolder(), 'absent')), 'does not exist');
  await expectRefusal(openPublishedCorruptions(join(cifarC(), 'fog.npy')), 'is a file');
});
