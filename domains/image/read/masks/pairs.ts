import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { checkCount, LIMITS } from '../../../../core/config/limits.js';
import { OtherTask, UserError } from '../../../../core/util/errors.js';
import { statPath } from '../../../../files/bytes.js';
import { COLLECTION_FILE, fileInside } from '../../../../files/inside.js';
import { type Column, groupColumn, hasColumn } from '../../../../files/tables/columns.js';
import { readColumnNames, readTable } from '../../../../files/tables/stream.js';
import { findFile } from '../../../../files/walk.js';
import { MANIFEST_FILES, MANIFEST_NAME } from '../detect.js';
import { IMAGE_NAME } from '../folders.js';
import { pathColumnOf } from '../manifest.js';
import { locateFile } from '../records.js';
import type { SourceReader } from '../source.js';
import { folderPairs, isVocList, listedPairs, picturesFolderIn } from './layout.js';
import type { MaskOptions, Pair, PairSet } from './pair-set.js';

const MASK_COLUMNS = ['mask', 'segmentation', 'annotation', 'label', 'gt', 'target'].flatMap((word) => [
  word,
  ...['s', '_path', '_file', '_file_name', '_name'].map((ending) => word + ending),
]);

/** Nothing for a table without a column of masks. */
async function manifestPairs(path: string, options: MaskOptions): Promise<PairSet | undefined> {
  const { labelColumn, groups = [], charset } = options;
  const pathColumn = pathColumnOf(options);
  const maskColumn: Column = { names: labelColumn ? [labelColumn] : MASK_COLUMNS, setting: 'data.labelColumn' };
  const headers = await readColumnNames(path, [pathColumn, maskColumn], undefined, charset);
  if (options.labelled === false || !(labelColumn || hasColumn(headers, maskColumn))) return undefined;
  const folder = dirname(path);
  const locate = existsSync(join(folder, COLLECTION_FILE)) ? fileInside : locateFile;
  const pairs: Pair[] = [];
  for await (const { cells } of readTable(
    path,
    [pathColumn, maskColumn, ...groups.map(groupColumn)],
    undefined,
    charset,
  )) {
    const [file, mask, ...values] = cells;
    // A row of units or totals names no file, and one of a classifier's data no mask.
    if (!IMAGE_NAME.test(mask) && !IMAGE_NAME.test(file)) continue;
    const pair = {
      name: file.replaceAll('\\', '/'),
      file: await locate(folder, file),
      mask: IMAGE_NAME.test(mask) ? await locate(options.masks ?? folder, mask) : undefined,
      groups: Object.fromEntries(groups.map((name, i) => [name, values[i]])),
    };
    checkCount(path, pairs.push(pair), LIMITS.samples, 'samples');
  }
  return pairs.some(({ mask }) => mask) ? { pairs, masksIn: path, list: path, nearby: [folder] } : undefined;
}

/** The manifest that a folder has, or else the path itself. */
export async function manifestOrPath(given: string): Promise<string> {
  const path = resolve(given);
  return ((await statPath(path)).isDirectory() && (await findFile(path, ['pairs.csv', ...MANIFEST_FILES]))) || path;
}

/** Each picture with its mask. Nothing for a file that lists no masks, such as an array of pictures. */
export async function findPairs(given: string, options: MaskOptions): Promise<PairSet | undefined> {
  const path = await manifestOrPath(given);
  if ((await statPath(path)).isDirectory()) return folderPairs(path, options);
  if (isVocList(path)) return listedPairs(path, options);
  return MANIFEST_NAME.test(path) ? manifestPairs(path, options) : undefined;
}

/** For the reader of classes. What cannot be read as pairs is left to that reader's own messages. */
async function refuseMasks(path: string, options: MaskOptions): Promise<void> {
  const set = await findPairs(path, options).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
  });
  if (!set?.pairs.some(({ mask }) => mask)) return;
  throw new OtherTask(
    'segmentation',
    `${path} has a mask for each picture, which is the label of a segmenter. ` +
      'Set task: segmentation, or name data with a class for each picture.',
  );
}

/**
 * Gives the reader of classes that `detect` finds, and throws `OtherTask` for segmentation data. A class may be called
 * "mask", so masks are only looked for where that reader fails, or would take `images` for a class.
 */
export async function unlessMasks(
  path: string,
  options: MaskOptions,
  detect: () => Promise<SourceReader>,
): Promise<SourceReader> {
  if (isVocList(path) || (await picturesFolderIn(path))) await refuseMasks(path, options);
  const orRefuse = async (error: unknown): Promise<never> => {
    if (error instanceof UserError) await refuseMasks(path, options);
    throw error;
  };
  const reader = await detect().catch(orRefuse);
  return { ...reader, open: () => reader.open().catch(orRefuse) };
}
