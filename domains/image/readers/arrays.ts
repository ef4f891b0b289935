import { basename, dirname } from 'node:path';
import { UserError } from '../../../core/errors.js';
import { checkCount, LIMITS } from '../../../core/limits.js';
import { readRows, type StoredArray } from '../../files/array.js';
import { readChunks, readHead } from '../../files/bytes.js';
import { findColumn } from '../../files/columns.js';
import { openIdx } from '../../files/idx.js';
import { surveyLabels } from '../../files/labels.js';
import { isNpy, listNpz, openNpy } from '../../files/npy.js';
import { findFile } from '../../files/walk.js';
import { quote, quoteSome } from '../../files/wording.js';
import { readArrayLabels } from './array-labels.js';
import { rowDecoder } from './array-pixels.js';
import { makeRecord } from './records.js';
import type { ImageSource, SourceOptions, SourceReader, SourceRecord } from './source.js';

const IMAGE_WORDS = ['x', 'images', 'image', 'imgs', 'img', 'data', 'inputs', 'features'];
const LABEL_WORDS = ['y', 'labels', 'label', 'targets', 'target', 'lbls'];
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

async function findLabelsFile(path: string, options: SourceOptions): Promise<string> {
  if (options.labelsFile) return options.labelsFile;
  const name = basename(path).replace(/\.gz$/i, '');
  const names = [...labelNamesFor(name), ...(/\.npy$/i.test(name) ? ['labels.npy', 'y.npy'] : [])]
    .flatMap((labels) => [labels.replace(/idx[34]/i, 'idx1'), labels.replace(/idx[34]/i, 'idx2'), labels])
    .flatMap((labels) => [labels, `${labels}.gz`]);
  const found = await findFile(dirname(path), names);
  if (found && found !== path) return found;
  throw new UserError(
    `No labels were found for ${path}. If it holds the images, set data.labelsFile to the IDX or .npy file of their ` +
      'labels; if it holds the labels, name the file of images instead.',
  );
}

async function openArray(path: string): Promise<StoredArray> {
  const npy = isNpy(await readHead(readChunks(path), 8)) || /\.npy(\.gz)?$/i.test(path);
  return npy ? openNpy(path) : openIdx(path);
}

async function pairArrays(
  format: string,
  file: string,
  images: StoredArray,
  labels: StoredArray,
): Promise<ImageSource> {
  checkCount(images.name, images.shape[0], LIMITS.samples, 'samples');
  const decode = await rowDecoder(images);
  if (labels.shape[0] !== images.shape[0]) {
    throw new UserError(
      `${images.name} has ${images.shape[0]} images, but ${labels.name} has ${labels.shape[0]} labels. ` +
        'Name the labels that belong to them in data.labelsFile (for an array of an .npz, in data.labelColumn).',
    );
  }
  async function* records(): AsyncGenerator<SourceRecord> {
    const labelRows = readArrayLabels(labels);
    let position = 0;
    try {
      for await (const row of readRows(images)) {
        const { value } = await labelRows.next();
        yield makeRecord(position, `${file}#${position}`, value.label, () => decode(row));
        position++;
      }
    } finally {
      await labelRows.return(undefined);
    }
  }
  return { format, ...(await surveyLabels(labels.name, readArrayLabels(labels))), records };
}

/** An IDX or `.npy` file of images, with the labels in a second file. */
export async function arrayFileReader(format: string, path: string, options: SourceOptions): Promise<SourceReader> {
  const images = await openArray(path);
  const labelsFile = await findLabelsFile(path, options);
  return {
    open: async () => pairArrays(format, basename(path), images, await openArray(labelsFile)),
    files: () => [path, labelsFile],
  };
}

export function npzReader(path: string, options: SourceOptions): SourceReader {
  return {
    async open() {
      const members = [...(await listNpz(path))];
      const keys = members.map(([key]) => key);
      const pick = (role: string, setting: string, chosen: string | undefined, usual: string[]) => {
        const index = findColumn(keys, { names: chosen ? [chosen] : usual, setting });
        if (index !== undefined) return members[index];
        throw new UserError(
          `${path} has no array ${chosen ? `named ${quote(chosen)}` : `with a usual name for ${role}`}; ` +
            `it has ${quoteSome(keys) || 'none'}. Name the array of ${role} in ${setting}.`,
        );
      };
      const [key, openImages] = pick('images', 'data.imageColumn', options.imageColumn, imageKeys(options));
      const labelKeys = [...labelNamesFor(key), ...LABEL_WORDS];
      const labels = options.labelsFile
        ? await openArray(options.labelsFile)
        : await pick('labels', 'data.labelColumn', options.labelColumn, labelKeys)[1]();
      return pairArrays(`NumPy array ${key}`, basename(path), await openImages(), labels);
    },
    files: () => (options.labelsFile ? [path, options.labelsFile] : [path]),
  };
}
