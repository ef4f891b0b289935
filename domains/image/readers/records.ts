import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { UserError } from '../../../core/errors.js';
import { explainFileError, formatBytes, MIB, statFile } from '../../files/bytes.js';
import type { Column } from '../../files/columns.js';
import { UnreadableSample } from '../../files/unreadable.js';
import { compareText } from '../../files/walk.js';
import { decodeImage, fitToView, hashPixels } from '../codec.js';
import type { Image } from '../image.js';
import type { SourceOptions, SourceRecord } from './source.js';

const MAX_IMAGE_BYTES = 512 * MIB;
const MAX_LABELS = 100_000;

export function makeRecord(
  position: number,
  name: string,
  label: string,
  decode: () => Image | Promise<Image>,
): SourceRecord {
  return {
    position,
    name,
    label,
    async load(view) {
      const full = await decode();
      if (!label) throw new UnreadableSample('it has no label');
      const original = { width: full.width, height: full.height };
      return { image: await fitToView(full, view), contentHash: hashPixels(full), original };
    },
  };
}

export async function decodeFile(path: string): Promise<Image> {
  try {
    if ((await statFile(path)).size > MAX_IMAGE_BYTES) {
      throw new UnreadableSample(`the file is larger than the limit of ${formatBytes(MAX_IMAGE_BYTES)}`);
    }
    return await decodeImage(await readFile(path));
  } catch (error) {
    const explained = explainFileError(path, error);
    throw explained instanceof UserError ? new UnreadableSample(explained.message) : explained;
  }
}

/** Resolves a path that may have been written on Windows, or on a Mac, which stores accents as separate marks. */
export async function locateFile(folder: string, written: string): Promise<string> {
  const portable = written.replaceAll('\\', '/');
  const spellings = new Set([portable, portable.normalize('NFC'), portable.normalize('NFD'), written]);
  if (spellings.size > 1) {
    for (const spelling of spellings) {
      const path = resolve(folder, spelling);
      if (await statFile(path).catch(() => undefined)) return path;
    }
  }
  return resolve(folder, portable);
}

/** pandas, spreadsheets and `numpy.savetxt` may write the index 3 as `3.0`, `3,0` or `3.000e+00`. */
export function cleanLabel(cell: string): string {
  const label = cell.trim();
  const plain = label.normalize('NFKC');
  if (/^\d+$/.test(plain)) return plain;
  // `1,000` and `1.000` stay as they are: they may mean one or a thousand.
  const number = /^\d+([.,]0{1,2}|([.,]\d+)?e\+\d+)$/i.test(plain) ? Number(plain.replace(',', '.')) : undefined;
  return Number.isSafeInteger(number) ? String(number) : label;
}

export function labelColumn(options: SourceOptions): Column {
  const usual = ['label', 'labels', 'class', 'class_name', 'category', 'target', 'class_id', 'label_id'];
  const cifar = `${options.cifarLabels ?? 'fine'}_label`;
  return { names: options.labelColumn ? [options.labelColumn] : [...usual, cifar], setting: 'data.labelColumn' };
}

/** Counts the records and collects their distinct labels, in one pass that decodes nothing. */
export async function surveyLabels(
  where: string,
  records: AsyncIterable<{ label: string }>,
): Promise<{ count: number; labels: string[] }> {
  const labels = new Set<string>();
  let count = 0;
  for await (const { label } of records) {
    count++;
    if (label) labels.add(label);
    if (labels.size > MAX_LABELS) {
      throw new UserError(`${where} has more than ${MAX_LABELS} different labels. Check that they are the classes.`);
    }
  }
  if (count === 0) throw new UserError(`${where} has no samples. Give data with at least one labelled image.`);
  if (labels.size === 0) throw new UserError(`No sample in ${where} has a label. Use a labelled split of the data.`);
  return { count, labels: [...labels].sort(compareText) };
}

/** Turns planes shaped [channels, pixels] into interleaved pixels. */
export function interleave(planes: Uint8Array, channels: number): Uint8Array {
  const data = new Uint8Array(planes.length);
  for (let channel = 0, from = 0; channel < channels; channel++) {
    for (let to = channel; to < data.length; to += channels) data[to] = planes[from++];
  }
  return data;
}
