import { join } from 'node:path';
import { UserError } from '../../../core/util/errors.js';
import { parseIdxHeader } from '../../../files/arrays/idx.js';
import { isNpy } from '../../../files/arrays/npy.js';
import { readChunks, readHead } from '../../../files/bytes.js';
import { findFile, listSubfolders, walkFiles } from '../../../files/walk.js';
import { quoteSome } from '../../../files/wording.js';
import { ARRAY_NAME, arrayFileReader, npzReader } from './arrays.js';
import { cifarReader } from './cifar.js';
import { foldersReader, IMAGE_NAME } from './folders.js';
import { manifestReader } from './manifest.js';
import { parquetReader } from './parquet.js';
import { checkUnlabelled } from './records.js';
import type { SourceOptions, SourceReader } from './source.js';

const FORMATS =
  'a folder of images (with a subfolder for each class), a CSV or JSONL manifest, a CIFAR .bin, IDX, .npy, .npz or ' +
  'Parquet file';
export const MANIFEST_NAME = /\.(csv|tsv|txt|jsonl|ndjson)(\.gz)?$/i;
export const MANIFEST_FILES = ['metadata.csv', 'metadata.jsonl', 'metadata.tsv'];
const DATA_FILE_NAME = /(\.(csv|tsv|jsonl|ndjson|bin|npy|npz)|ubyte)(\.gz)?$/i;
/** Beside loose images, such a file may hold their labels. */
export const ANNOTATIONS_NAME = /^(?!readme|licen[cs]e).*\.(txt|json|xml|xlsx?|ods|mat|ya?ml)$/i;
const SPLIT_NAME = /^(train|training|test|testing|val|valid|validation|dev)$/i;

/** A dark CIFAR record can start like an IDX file, but its next bytes do not make a likely image size. */
function isIdx(path: string, head: Buffer): boolean {
  const sides = parseIdxHeader(head)?.shape.slice(1);
  if (!sides || !/\.bin(\.gz)?$/i.test(path)) return sides !== undefined;
  return sides.length >= 2 && sides.every((side) => side > 0 && side < 4096);
}

function whyUnknown(path: string, head: Buffer): string {
  const text = head.toString('latin1');
  if (IMAGE_NAME.test(path)) return 'is a single image';
  if (/\.(xlsx?|ods)$/i.test(path)) return 'is a spreadsheet; save it as CSV';
  if (text.startsWith('PK') || text.startsWith('ustar', 257)) return 'is an archive; unpack it first';
  if (head[0] === 0x80) return 'is a Python pickle, which is not read (of CIFAR, take the binary version)';
  return 'is in no format that is read';
}

export async function detectFile(path: string, options: SourceOptions): Promise<SourceReader> {
  const head = await readHead(readChunks(path), 512);
  const text = head.toString('latin1');
  if (head.length === 0) throw new UserError(`${path} is empty. Copy or download it again.`);
  if (text.startsWith('version https://git-lfs')) {
    throw new UserError(`${path} is a Git LFS pointer, not the data. Fetch the data with git lfs pull.`);
  }
  if (MANIFEST_NAME.test(path)) return manifestReader(path, options);
  if (text.startsWith('PAR1') || /\.parquet$/i.test(path)) return parquetReader([path], options);
  if (/\.npz$/i.test(path)) return npzReader(path, options);
  if (isNpy(head) || isIdx(path, head) || ARRAY_NAME.test(path)) return arrayFileReader(path, options);
  if (/\.bin(\.gz)?$/i.test(path)) return cifarReader(path, options);
  throw new UserError(`${path} ${whyUnknown(path, head)}. The data must be ${FORMATS}.`);
}

async function refuseSplitFolders(folder: string): Promise<void> {
  const subfolders = await listSubfolders(folder);
  const splits = subfolders.filter((name) => SPLIT_NAME.test(name));
  // One `train` among other folders is a class of vehicles.
  if (splits.length < 2 && (splits.length === 0 || subfolders.length > 1)) return;
  const example = splits.find((name) => /^test/i.test(name)) ?? splits.find((name) => !/^train/i.test(name));
  throw new UserError(
    `${folder} holds splits (${quoteSome(splits)}), not classes. Name one of them, such as ` +
      `${join(folder, example ?? splits[0])}.`,
  );
}

function shardsReader(folder: string, shards: string[], options: SourceOptions): SourceReader {
  const splits = new Set(
    shards.flatMap((shard) => shard.split(/[^a-z]+/i).findLast((word) => SPLIT_NAME.test(word)) ?? []),
  );
  if (splits.size > 1) {
    throw new UserError(
      `${folder} holds Parquet files of several splits (${quoteSome([...splits])}). Name one file, or put the ` +
        'shards of one split in a folder of their own.',
    );
  }
  const paths = shards.map((shard) => join(folder, shard));
  return parquetReader(paths, options);
}

export async function detectFolder(folder: string, options: SourceOptions): Promise<SourceReader> {
  const manifest = await findFile(folder, MANIFEST_FILES);
  if (manifest) return manifestReader(manifest, options);
  await refuseSplitFolders(folder);
  const shards: string[] = [];
  const dataFiles: string[] = [];
  const annotations: string[] = [];
  let looseImages = false;
  for await (const name of walkFiles(folder)) {
    if (/\.parquet$/i.test(name)) shards.push(name);
    else if (DATA_FILE_NAME.test(name)) dataFiles.push(name);
    else if (ANNOTATIONS_NAME.test(name)) annotations.push(name);
    else if (IMAGE_NAME.test(name) && name.includes('/')) return foldersReader(folder, options.labelled !== false);
    else looseImages ||= IMAGE_NAME.test(name);
  }
  if (shards.length > 0) return shardsReader(folder, shards, options);
  if (looseImages) {
    const fix = 'Move them into a subfolder for each class, or name a manifest with the columns file_name and label';
    checkUnlabelled(`The images in ${folder} are in no class folders`, [...dataFiles, ...annotations], fix, options);
    return foldersReader(folder, false);
  }
  if (dataFiles.length > 0) {
    throw new UserError(`${folder} has no class folders. Name one of its data files: ${quoteSome(dataFiles)}.`);
  }
  throw new UserError(`${folder} is empty or has no images. The data must be ${FORMATS}.`);
}
