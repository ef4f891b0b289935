// The reader of segmentation data: pictures with masks, or without labels.

import { resolve } from 'node:path';
import type { DataConfig } from '../../../../core/config/schema.js';
import { range } from '../../../../core/util/arrays.js';
import { UserError } from '../../../../core/util/errors.js';
import { count, shortList } from '../../../../core/util/format.js';
import { statFile } from '../../../../files/bytes.js';
import { maskOptions } from '../../../../tasks/segmentation/settings.js';
import type { Reader, Role, Source, SourceRecord } from '../../../domain.js';
import type { Image, ImageView } from '../../image.js';
import { findNameFiles, firstClassNames, openImages, sourceFingerprint, sourceOptions } from '../index.js';
import { objectFormatOf } from '../objects/index.js';
import { distinctNames, mapFiles } from '../objects/object-set.js';
import { asStored, hashFiles, pictureLoader, storedPictures } from '../pictures.js';
import { OR_UNLABELLED } from '../records.js';
import { UnreadableSample, whyUnreadable } from '../unreadable.js';
import { annotationOf, codingOf, readMask } from './coding.js';
import type { MaskOptions, Pair, PairSet } from './pair-set.js';
import { findPairs, manifestOrPath } from './pairs.js';

const NAME_FILES = ['classes.txt', 'labels.txt', 'class_names.txt'];
const FORMS =
  'Name a folder with images/ and masks/, or a CSV file with the columns image and mask, or name the folder of masks in data.masks.';

const optionsFor = (data: DataConfig, role?: Role): MaskOptions => ({
  ...sourceOptions(data, role),
  ...maskOptions.parse(data),
});

/** Nothing for pictures that the reader of classes has to read, such as those in an array. */
async function pairsIn(path: string, options: MaskOptions): Promise<PairSet | undefined> {
  const set = await findPairs(path, options);
  if (set?.masksIn === undefined && options.labelled !== false && (await objectFormatOf(path, options.role))) {
    throw new UserError(
      `${path} has boxes or outlines, and a segmenter's labels are mask files. ${FORMS} ${OR_UNLABELLED}`,
    );
  }
  return set?.pairs.length ? set : undefined;
}

async function openPlain(path: string, data: DataConfig, role?: Role): Promise<Source<ImageView>> {
  const source = await openImages(await manifestOrPath(path), data, role);
  if (source.labels.length === 0) return source;
  throw new UserError(
    `${path} has a label for each picture, and a segmenter's labels are masks. ${FORMS} ${OR_UNLABELLED}`,
  );
}

/** The masks' files. To pass over a picture without one would leave it untested. */
async function checkedMasks({ pairs, masksIn }: PairSet): Promise<string[]> {
  const found = await mapFiles(pairs, async ({ mask }) => mask && (await statFile(mask).catch(() => undefined)));
  const missing = pairs.filter((_, place) => !found[place]);
  if (missing.length === 0) return pairs.map(({ mask }) => mask as string);
  const names = missing.map(({ name, mask }) => (mask ? `${name} (${mask} is missing)` : name));
  const fix =
    missing.length === pairs.length
      ? `A mask has its picture's name, perhaps with an ending such as _mask. ${FORMS} ${OR_UNLABELLED}`
      : 'Restore the masks, or take those pictures out. A picture with nothing in it needs a mask of background.';
  throw new UserError(
    `${masksIn} has no mask for ${count(missing.length)} of the ${count(pairs.length)} pictures: ${shortList(names, 4)}. ${fix}`,
  );
}

function checkSize(
  { file, mask }: Pair,
  picture: Pick<Image, 'width' | 'height'>,
  { width, height }: typeof picture,
): void {
  if (width === picture.width && height === picture.height) return;
  const fix =
    width === picture.height && height === picture.width
      ? 'The picture may be turned by its EXIF orientation: turn the mask with it, or remove that tag.'
      : 'Check that it is the right mask, and resize it by nearest neighbour.';
  throw new UserError(
    `The mask ${mask} is ${width}x${height}, and its picture ${file} is ${picture.width}x${picture.height}. ${fix}`,
  );
}

async function open(path: string, data: DataConfig, role?: Role): Promise<Source<ImageView>> {
  const options = optionsFor(data, role);
  const set = await pairsIn(path, options);
  if (!set) return openPlain(path, data, role);
  const { pairs, masksIn, nearby } = set;
  const listed = await firstClassNames(await findNameFiles(nearby, NAME_FILES), options);
  const names = listed && distinctNames(listed, range(listed.length));
  const coding = masksIn === undefined ? undefined : await codingOf(await checkedMasks(set), names, options);
  const loadPicture = pictureLoader(
    path,
    pairs.map(({ file }) => file),
    options.bitDepth,
  );
  const load = async (pair: Pair, view: ImageView): ReturnType<SourceRecord<ImageView>['load']> => {
    const loaded = await loadPicture(pair.file, view);
    if (!coding || !pair.mask) return asStored(loaded, view);
    const mask = await readMask(pair.mask, options).catch(whyUnreadable);
    if ('unreadable' in mask) throw new UnreadableSample(`its mask ${pair.mask}: ${mask.unreadable}`);
    checkSize(pair, loaded.original, mask);
    return { ...asStored(loaded, view), label: JSON.stringify(annotationOf(mask, pair.mask, coding)) };
  };
  return {
    labels: coding?.labels ?? [],
    classNames: coding?.classNames ?? names,
    async *records() {
      for (const [position, pair] of pairs.entries()) {
        const { name, groups } = pair;
        yield { position, name, label: '', groups, load: (view) => load(pair, view).catch(whyUnreadable) };
      }
    },
  };
}

async function fingerprint(path: string, data: DataConfig, role?: Role): Promise<string> {
  const options = optionsFor(data, role);
  const set = await pairsIn(path, options);
  if (!set) return sourceFingerprint(await manifestOrPath(path), options);
  const { bitDepth, ignore = 'usual', colours, charset } = options;
  return hashFiles(
    ['masks', resolve(path), bitDepth, ignore, colours, charset?.name],
    set.pairs.flatMap(({ file, mask }) => (mask ? [file, mask] : [file])),
    [set.list ?? [], await findNameFiles(set.nearby, NAME_FILES)].flat(),
  );
}

/** A record's label, which `load` gives, is the JSON of a `MaskAnnotation`. */
export const maskReader: Reader<Image, ImageView> = { ...storedPictures, open, fingerprint };
