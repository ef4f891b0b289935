import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { UserError } from '../../../core/errors.js';
import { statPath } from '../../files/bytes.js';
import { readClassNames } from '../../files/class-names.js';
import { findFile } from '../../files/walk.js';
import { detectFile, detectFolder } from './detect.js';
import type { ImageSource, SourceOptions, SourceReader } from './source.js';

export { UnreadableSample } from '../../files/unreadable.js';
export type { ImageSource, LoadedImage, SourceOptions, SourceRecord } from './source.js';

const NAME_FILES = ['labels.txt', 'classes.txt'];
const CIFAR_10_NAMES = 'batches.meta.txt';
const cifar100Names = (options: SourceOptions): string => `${options.cifarLabels ?? 'fine'}_label_names.txt`;

/** The reader, and the folders in which a file of class names may lie, the nearest first. */
async function locate(given: string, options: SourceOptions): Promise<{ reader: SourceReader; nearby: string[] }> {
  const path = resolve(given);
  return (await statPath(path)).isDirectory()
    ? { reader: await detectFolder(path, options), nearby: [path, dirname(path)] }
    : { reader: await detectFile(path, options), nearby: [dirname(path)] };
}

async function findNameFiles(folders: string[], names: string[]): Promise<string[]> {
  const found = await Promise.all(folders.flatMap((folder) => names.map((name) => findFile(folder, [name]))));
  return found.filter((path) => path !== undefined);
}

/** Nobody named these files, so one that is no list of classes (such as a label for each sample) is passed over. */
async function firstClassNames(files: string[]): Promise<string[] | undefined> {
  for (const file of files) {
    try {
      const names = await readClassNames(file);
      if (new Set(names).size > names.length / 2) return names;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
  }
  return undefined;
}

/** Opens labelled images in any format that is read. It lists their labels, and decodes no image. */
export async function openImageSource(path: string, options: SourceOptions = {}): Promise<ImageSource> {
  const { reader, nearby } = await locate(path, options);
  const source = await reader.open();
  if (source.classNames) return source;
  const cifarNames = { 'CIFAR-10': [CIFAR_10_NAMES], 'CIFAR-100': [cifar100Names(options)] }[source.format] ?? [];
  const files = await findNameFiles(nearby, [...cifarNames, ...NAME_FILES]);
  return { ...source, classNames: await firstClassNames(files.filter((file) => file !== resolve(path))) };
}

/** A hash of the options and of the path, size and time of every file read. It changes when the data does. */
export async function sourceFingerprint(path: string, options: SourceOptions = {}): Promise<string> {
  const { reader, nearby } = await locate(path, options);
  const hash = createHash('sha256');
  hash.update(
    JSON.stringify([options.imageColumn, options.labelColumn, options.cifarLabels ?? 'fine', options.role ?? 'test']),
  );
  const nameFiles = await findNameFiles(nearby, [CIFAR_10_NAMES, cifar100Names(options), ...NAME_FILES]);
  for (const files of [reader.files(), nameFiles]) {
    for await (const file of files) {
      const stats = await stat(file).catch(() => undefined);
      hash.update(JSON.stringify([resolve(file), stats?.size, stats?.mtimeMs]));
    }
  }
  return hash.digest('hex');
}
