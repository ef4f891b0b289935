import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../../../../core/util/errors.js';
import { describeShape, rowLength, type StoredArray } from '../../../../files/arrays/array.js';
import { openNpy } from '../../../../files/arrays/npy.js';
import { isGzip } from '../../../../files/bytes.js';
import { listFolder } from '../../../../files/walk.js';
import { fitToView } from '../../preprocess/fit.js';
import { readArrayLabels } from '../../read/array-labels.js';
import type { PublishedCorruptions, PublishedImage } from './published.js';
import { CORRUPTIONS, SEVERITIES } from './suite.js';

/** Each `NAME.npy` is the whole test set five times over, from severity 1 to 5. Null if the folder has none. */
export async function openCifarC(folder: string): Promise<PublishedCorruptions | null> {
  const present = new Set((await listFolder(folder)).map(({ name }) => name));
  const names = CORRUPTIONS.map(({ name }) => name).filter((name) => present.has(`${name}.npy`));
  if (names.length === 0) return null;
  if (!present.has('labels.npy')) {
    throw new UserError(`${folder} has ${names[0]}.npy but no labels.npy. Copy it from the same archive.`);
  }
  const labels: string[] = [];
  for await (const { label } of readArrayLabels(await openNpy(join(folder, 'labels.npy')))) labels.push(label);
  const openNamed = (name: string): Promise<StoredArray> => openStack(join(folder, `${name}.npy`), labels.length);
  // A damaged file is reported now rather than in the middle of an evaluation.
  for (const name of names) await openNamed(name);

  return {
    kind: 'cifar-c',
    names,
    async read(name, severity, samples, view) {
      const stack = await openNamed(name);
      const [rows, height, width] = stack.shape;
      const perSeverity = rows / SEVERITIES.length;
      const results: PublishedImage[] = [];
      const file = await open(stack.name);
      try {
        for (const { position } of samples) {
          if (!(position >= 0 && position < perSeverity)) {
            throw new UserError(
              `${stack.name} covers ${perSeverity} images, so it has none at position ${position}. ` +
                'Evaluate on the test set it was made from, in its original order, or leave out evaluation.corruptionsFolder.',
            );
          }
          const row = (severity - 1) * perSeverity + position;
          const data = new Uint8Array(rowLength(stack));
          await file.read(data, 0, data.length, stack.headerBytes + row * data.length);
          const image = fitToView({ width, height, channels: 3, data }, view);
          results.push({ image, label: labels[row % labels.length] });
        }
      } finally {
        await file.close();
      }
      return results;
    },
  };
}

async function openStack(path: string, labelCount: number): Promise<StoredArray> {
  const stack = await openNpy(path);
  const { shape, type, fortranOrder } = stack;
  const isBytes = type.kind === 'u' && type.bytes === 1 && !fortranOrder && !(await isGzip(path));
  if (!isBytes || shape.length !== 4 || shape[3] !== 3 || shape[0] % SEVERITIES.length !== 0) {
    throw new UserError(
      `${describeShape(stack)}. A CIFAR-C file is uncompressed uint8 in C order, shaped ` +
        '(5 × images, height, width, 3). Use the file as it was published.',
    );
  }
  // Some copies list the labels once instead of once for each severity.
  if (labelCount !== shape[0] && labelCount * SEVERITIES.length !== shape[0]) {
    throw new UserError(
      `${path} has ${shape[0]} images, but labels.npy has ${labelCount} labels. Take both from the same archive.`,
    );
  }
  return stack;
}
