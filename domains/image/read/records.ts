import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { formatBytes, LIMITS } from '../../../core/config/limits.js';
import { UserError } from '../../../core/util/errors.js';
import { explainFileError, statFile } from '../../../files/bytes.js';
import { LABEL_COLUMNS } from '../../../files/labels.js';
import { type Column, foldHeader, hasColumn, lacksColumn, requireColumn } from '../../../files/tables/columns.js';
import { findTruths, orOtherTask, type SampleTable, type Truths } from '../../../files/tables/truth-columns.js';
import { quoteSome } from '../../../files/wording.js';
import type { ImageView } from '../image.js';
import { decodeStored } from './codec.js';
import type { SourceOptions } from './source.js';
import type { Decoded } from './stored-pixels.js';
import { UnreadableSample } from './unreadable.js';

/** Handing a smaller file to another thread takes longer than reading it. */
const READ_AT_ONCE_BYTES = 32 << 10;

export async function readPictureFile(path: string): Promise<Buffer> {
  try {
    const { size } = await statFile(path);
    if (size > LIMITS.imageBytes) {
      throw new UnreadableSample(`the file is larger than the limit of ${formatBytes(LIMITS.imageBytes)}`);
    }
    return size < READ_AT_ONCE_BYTES ? readFileSync(path) : await readFile(path);
  } catch (error) {
    const explained = explainFileError(path, error);
    throw explained instanceof UserError ? new UnreadableSample(explained.message) : explained;
  }
}

export async function decodeFile(path: string, view?: ImageView): Promise<Decoded> {
  return decodeStored(await readPictureFile(path), { view });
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

export const OR_UNLABELLED = 'To test without labels, set data.labelled: false.';

/**
 * Data in which no labels were found is unlabelled only where nothing suggests that it has some. `problem` opens the
 * message, and the `candidates` are the columns, arrays or files that could be the labels.
 */
export function checkUnlabelled(problem: string, candidates: string[], fix: string, options: SourceOptions): void {
  const { labelled, labelColumn, labelsFile } = options;
  if (labelled === false || !(labelled || labelColumn || labelsFile || candidates.length > 0)) return;
  const others = candidates.length > 0 ? `, but there is ${quoteSome(candidates)}` : '';
  throw new UserError(`${problem}${others}. ${fix}. ${OR_UNLABELLED}`);
}

export function labelColumn(options: SourceOptions): Column {
  const cifar = `${options.cifarLabels ?? 'fine'}_label`;
  return {
    names: options.labelColumn ? [options.labelColumn] : [...LABEL_COLUMNS, cifar],
    setting: 'data.labelColumn',
  };
}

/** The task's truths among a table's columns, or the position of its classes. Neither in an unlabelled table. */
export async function findLabels(
  table: SampleTable,
  options: SourceOptions,
): Promise<{ truths?: Truths; place?: number }> {
  if (options.labelled === false) return {};
  const { path, names, taken } = table;
  const truths = options.truths && (await findTruths(options.truths, table, options));
  if (truths) return { truths };
  const column = labelColumn(options);
  if (!options.truths && hasColumn(names, column)) return { place: requireColumn(path, names, column) };
  const known = taken.map(foldHeader);
  const candidates = names.filter((name) => name.trim() && !known.includes(foldHeader(name)));
  const fix = 'Rename the column of labels, or name it in data.labelColumn';
  try {
    checkUnlabelled(lacksColumn(path, column), candidates, fix, options);
    return {};
  } catch (error) {
    throw await orOtherTask(error, table, options);
  }
}

/** Turns planes shaped [channels, pixels] into interleaved pixels. */
export function interleave<Values extends Uint8Array | Uint16Array>(planes: Values, channels: number): Values {
  const data = new (planes instanceof Uint16Array ? Uint16Array : Uint8Array)(planes.length) as Values;
  for (let channel = 0, from = 0; channel < channels; channel++) {
    for (let to = channel; to < data.length; to += channels) data[to] = planes[from++];
  }
  return data;
}
