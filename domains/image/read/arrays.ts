import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { checkCount, LIMITS } from '../../../core/config/limits.js';
import { UserError } from '../../../core/util/errors.js';
import { readRows, type StoredArray } from '../../../files/arrays/array.js';
import { openIdx } from '../../../files/arrays/idx.js';
import { isNpy, listNpz, openNpy } from '../../../files/arrays/npy.js';
import { readChunks, readHead } from '../../../files/bytes.js';
import { surveyLabels } from '../../../files/labels.js';
import { findColumn } from '../../../files/tables/columns.js';
import { findFile, listFiles } from '../../../files/walk.js';
import { quote, quoteSome } from '../../../files/wording.js';
import { arrayTruths, readArrayLabels } from './array-labels.js';
import { rowDecoder } from './array-pixels.js';
import { checkUnlabelled, OR_UNLABELLED } from './records.js';
import type { SourceOptions, SourceReader, StoredRecord, StoredSource } from './source.js';
import { withTruth } from './truths.js';

const IMAGE_WORDS = ['x', 'images', 'image', 'imgs', 'img', 'data', 'inputs', 'features'];
const LABEL_WORDS = ['y', 'labels', 'label', 'targets', 'target', 'lbls'];
export const ARRAY_NAME = /(\.npy|ubyte)(\.gz)?$/i;
const LABELS_NAME = /label|target|truth|annot/i;
/** In an `.npz` with several splits, the first of these is read, unless it is read for training. */
const SPLITS = ['test', 'val', 'valid', 'validation', '', 'train'];

function imageKeys({ role }: SourceOptions): string[] {
  const splits = role === 'train' ? ['train', ...SPLITS] : SPLITS;
  return [...splits.flatMap((split) => IMAGE_WORDS.flatMap((word) => [word + split, split + word])), 'arr_0'];
}

/** What the labels of these images are usually called: `y_test` for `x_test`, `t10k-labels-idx1` for MNIST's. */
function labelNamesFor(images: string): string[] {
  if (images === 'arr_0') return ['arr_1'];
  const split = `(?:${SPLITS.join('|')})`;
  const word = new RegExp(`(?<=(?:^|[^a-z])${split})(?:${IMAGE_WORDS.join('|')})(?=${split}(?:$|[^a-z]))`, 'gi');
  return [...images.matchAll(word)]
    .reverse()
    .flatMap(({ index, 0: found }) =>
      LABEL_WORDS.map((label) => images.slice(0, index) + label + images.slice(index + found.length)),
    );
}

async function openArray(path: string): Promise<StoredArray> {
  const npy = isNpy(await readHead(readChunks(path), 8)) || /\.npy(\.gz)?$/i.test(path);
  return npy ? openNpy(path) : openIdx(path);
}

function openLabelsFile(path: string): Promise<StoredArray> {
  if (existsSync(path)) return openArray(path);
  throw new UserError(`${path} does not exist. Correct data.labelsFile. ${OR_UNLABELLED}`);
}

/** The files beside the images that are named like labels, or are arrays with a short row for each image. */
async function possibleLabelFiles(path: string, images: StoredArray): Promise<string[]> {
  const found: string[] = [];
  for (const name of await listFiles(dirname(path))) {
    if (name === basename(path)) continue;
    const array = ARRAY_NAME.test(name) ? await openArray(join(dirname(path), name)).catch(() => null) : null;
    if (array ? array.shape.length <= 2 && array.shape[0] === images.shape[0] : LABELS_NAME.test(name))
      found.push(name);
  }
  return found;
}

async function findLabelsFile(path: string, images: StoredArray, options: SourceOptions): Promise<string | undefined> {
  if (options.labelled === false) return undefined;
  if (options.labelsFile) return options.labelsFile;
  const name = basename(path).replace(/\.gz$/i, '');
  const names = [...labelNamesFor(name), ...(/\.npy$/i.test(name) ? ['labels.npy', 'y.npy'] : [])]
    .flatMap((labels) => [labels.replace(/idx[34]/i, 'idx1'), labels.replace(/idx[34]/i, 'idx2'), labels])
    .flatMap((labels) => [labels, `${labels}.gz`]);
  const found = await findFile(dirname(path), names);
  if (found && found !== path) return found;
  const fix = 'Set data.labelsFile to the IDX or .npy file of its labels';
  checkUnlabelled(`No labels were found for ${path}`, await possibleLabelFiles(path, images), fix, options);
  return undefined;
}

async function pairArrays(
  path: string,
  images: StoredArray,
  labels: StoredArray | undefined,
  { bitDepth, truths: kind }: SourceOptions,
): Promise<StoredSource> {
  const [count] = images.shape;
  checkCount(images.name, count, LIMITS.samples, 'samples');
  const decode = await rowDecoder(images, bitDepth);
  if (labels && labels.shape[0] !== count) {
    throw new UserError(
      `${images.name} has ${count} images, but ${labels.name} has ${labels.shape[0]} labels. ` +
        'Name the labels that belong to them in data.labelsFile (for an array of an .npz, in data.labelColumn).',
    );
  }
  const truths = labels && kind && arrayTruths(labels, kind);
  async function* records(): AsyncGenerator<StoredRecord> {
    const labelRows = labels && (truths?.read() ?? readArrayLabels(labels));
    let position = 0;
    try {
      for await (const row of readRows(images)) {
        const label = labelRows ? (await labelRows.next()).value.label : '';
        yield withTruth({ position, name: `${basename(path)}#${position++}`, decode: () => decode(row) }, label);
      }
    } finally {
      await labelRows?.return(undefined);
    }
  }
  if (truths) return { labels: truths.labels, hasTruths: true, records };
  return { labels: labels ? await surveyLabels(labels.name, readArrayLabels(labels)) : [], records };
}

/** An IDX or `.npy` file of images, with any labels in a second file. */
export async function arrayFileReader(path: string, options: SourceOptions): Promise<SourceReader> {
  const images = await openArray(path);
  const labelsFile = await findLabelsFile(path, images, options);
  return {
    async open() {
      const labels = labelsFile === undefined ? undefined : await openLabelsFile(labelsFile);
      return pairArrays(path, images, labels, options);
    },
    files: () => (labelsFile ? [path, labelsFile] : [path]),
  };
}

export function npzReader(path: string, options: SourceOptions): SourceReader {
  const labelsFile = options.labelled === false ? undefined : options.labelsFile;
  return {
    async open() {
      const members = [...(await listNpz(path))];
      const keys = members.map(([key]) => key);
      const find = (chosen: string | undefined, usual: string[]) =>
        members[findColumn(keys, { names: chosen ? [chosen] : usual, setting: '' }) ?? -1];
      const missing = (role: string, chosen: string | undefined): string =>
        `${path} has no array ${chosen ? `named ${quote(chosen)}` : `with a usual name for ${role}`}`;
      const found = find(options.imageColumn, imageKeys(options));
      if (!found) {
        throw new UserError(
          `${missing('images', options.imageColumn)}; it has ${quoteSome(keys) || 'none'}. ` +
            'Name the array of images in data.imageColumn.',
        );
      }
      const [key, openImages] = found;
      const openLabels = async (): Promise<StoredArray | undefined> => {
        if (labelsFile) return openLabelsFile(labelsFile);
        const member = options.labelled !== false && find(options.labelColumn, [...labelNamesFor(key), ...LABEL_WORDS]);
        if (member) return member[1]();
        const candidates = keys.filter((other) => other !== key);
        const fix = 'Name the array of labels in data.labelColumn';
        checkUnlabelled(missing('labels', options.labelColumn), candidates, fix, options);
        return undefined;
      };
      const labels = await openLabels();
      return pairArrays(path, await openImages(), labels, options);
    },
    files: () => (labelsFile ? [path, labelsFile] : [path]),
  };
}
