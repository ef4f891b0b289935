import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { UserError } from '../../../core/errors.js';
import { formatBytes, LIMITS } from '../../../core/limits.js';
import { explainFileError, statFile } from '../../files/bytes.js';
import type { Column } from '../../files/columns.js';
import { LABEL_COLUMNS } from '../../files/labels.js';
import { UnreadableSample } from '../../files/unreadable.js';
import { decodeImage, hashPixels } from '../codec.js';
import type { Image } from '../image.js';
import { sampleOf } from '../working.js';
import type { SourceOptions, SourceRecord } from './source.js';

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
      return { image: sampleOf(full, view), contentHash: hashPixels(full), original };
    },
  };
}

export async function decodeFile(path: string): Promise<Image> {
  try {
    if ((await statFile(path)).size > LIMITS.imageBytes) {
      throw new UnreadableSample(`the file is larger than the limit of ${formatBytes(LIMITS.imageBytes)}`);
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

export function labelColumn(options: SourceOptions): Column {
  const cifar = `${options.cifarLabels ?? 'fine'}_label`;
  return {
    names: options.labelColumn ? [options.labelColumn] : [...LABEL_COLUMNS, cifar],
    setting: 'data.labelColumn',
  };
}

/** Turns planes shaped [channels, pixels] into interleaved pixels. */
export function interleave(planes: Uint8Array, channels: number): Uint8Array {
  const data = new Uint8Array(planes.length);
  for (let channel = 0, from = 0; channel < channels; channel++) {
    for (let to = channel; to < data.length; to += channels) data[to] = planes[from++];
  }
  return data;
}
