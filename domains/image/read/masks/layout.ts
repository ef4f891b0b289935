// Finds each picture's mask by the names of folders and files. It decodes nothing.

import { basename, dirname, join, relative, resolve } from 'node:path';
import { LIMITS } from '../../../../core/config/limits.js';
import { groupBy } from '../../../../core/util/arrays.js';
import { UserError } from '../../../../core/util/errors.js';
import { readTextFile } from '../../../../files/text.js';
import { findFile } from '../../../../files/walk.js';
import { quoteSome } from '../../../../files/wording.js';
import { isSplit, splitIn, stemOf, subfolders } from '../objects/layout.js';
import { picturesBelow } from '../objects/object-set.js';
import type { MaskOptions, PairSet } from './pair-set.js';

const PICTURE_WORD = /(jpeg)?images?|leftimg8bit|imgs?|photos?|frames?|rgb/i;
const MASK_WORD =
  /segmentation_?class|ground[\s_-]?truths?|gtfine|gts?|masks?|labels?|ann(ot(ation)?)?s?|seg(mentation)?s?|targets?/i;
/** A folder's name without its kind: `val` of both `val_images` and `valannot`, and nothing of `img_dir`. */
const restOf = (folder: string, word: RegExp): string =>
  basename(folder)
    .replace(word, '')
    .replace(/[\s_-]|dir$/gi, '')
    .toLowerCase();
const isNamed = (folder: string, word: RegExp): boolean =>
  word.test(folder) && (restOf(folder, word) === '' || isSplit(restOf(folder, word)));
const foldersOf = (name: string): string[] => name.split('/').slice(0, -1);
/** The folders that tell pictures apart, such as those of patients or videos. */
const ownFolders = (name: string): string[] =>
  foldersOf(name).filter((folder) => !isNamed(folder, PICTURE_WORD) && !isNamed(folder, MASK_WORD));
/** Cityscapes' pictures lie in `leftImg8bit/val/CITY`. */
const MOST_LEVELS = 3;

const PICTURE_MARK = /^(image|img)([_-]|(?=\d))|[_.-](leftImg8bit|image|img|rgb|sat)$/i;
const MASK_MARK =
  /^(mask|label|gt|seg)([_-]|(?=\d))|[_.-](gt(Fine|Coarse)_label(Train)?Ids|masks?|gt|labels?|seg(mentation)?|ann(ot(ation)?)?|L)$/i;

/** The path without the extension and the mark of its kind, in one letter case. */
function keyOf(name: string, mark?: RegExp): string {
  const stem = stemOf(basename(name));
  return join(...ownFolders(name), (mark && stem.replace(mark, '')) || stem).toLowerCase();
}

/** Looks a picture's mask up: by its whole name before its name without marks, and in its own subfolder before any. */
function maskFinder(folder: string, masks: string[]): (picture: string) => string | undefined {
  const byKey = [undefined, MASK_MARK].map((mark) => groupBy(masks, (name) => keyOf(name, mark)));
  const byName = [undefined, MASK_MARK].map((mark) => groupBy(masks, (name) => keyOf(basename(name), mark)));
  return (picture) => {
    const among = (name: string, [whole, unmarked]: Map<string, string[]>[]): string[] | undefined =>
      whole.get(keyOf(name)) ?? unmarked.get(keyOf(name)) ?? unmarked.get(keyOf(name, PICTURE_MARK));
    // Frames of several videos have the same names, so a mask in another video's folder is not this picture's.
    const elsewhere = among(basename(picture), byName)?.filter((mask) =>
      [mask, picture].some((each) => ownFolders(each).length === 0),
    );
    const found = among(picture, byKey) ?? elsewhere ?? [];
    const trainIds = found.filter((name) => /labelTrainIds/i.test(name));
    const [mask, ...others] = trainIds.length > 0 ? trainIds : found;
    if (others.length === 0) return mask && join(folder, mask);
    throw new UserError(
      `${folder} has several masks for ${picture}: ${quoteSome(found)}. Name the right folder in data.masks, ` +
        'or list the pairs in a CSV file with the columns image and mask.',
    );
  };
}

/** The folders that have a name of masks and lie as this folder of pictures does, the nearest first. */
async function maskFoldersBeside(pictures: string): Promise<string[]> {
  const found: string[] = [];
  for (let level = 0, folder = pictures; level < MOST_LEVELS; level++, folder = dirname(folder)) {
    if (level > 0 && !PICTURE_WORD.test(basename(folder))) continue;
    const beside = (await subfolders(dirname(folder), MASK_WORD)).filter(
      (each) => each !== folder && ['', restOf(folder, PICTURE_WORD)].includes(restOf(each, MASK_WORD)),
    );
    for (const masks of beside) {
      const [split] = relative(folder, pictures).split(/[\\/]/);
      const hasSplit = (await subfolders(masks)).some((each) => basename(each) === split);
      found.push(hasSplit ? join(masks, relative(folder, pictures)) : masks);
    }
  }
  return found;
}

export async function picturesFolderIn(root: string): Promise<string | undefined> {
  return (await subfolders(root, PICTURE_WORD)).find((folder) => restOf(folder, PICTURE_WORD) === '');
}

async function pairedIn(pictures: string, names: string[], options: MaskOptions): Promise<PairSet> {
  const nearby = [pictures, dirname(pictures), dirname(dirname(pictures))];
  const setOf = (own: string[], masksIn?: string, masks: string[] = []): PairSet => {
    const find = maskFinder(masksIn ?? '', masks);
    return { nearby, masksIn, pairs: own.map((name) => ({ name, file: join(pictures, name), mask: find(name) })) };
  };
  const keys = new Set(names.flatMap((name) => [keyOf(name), keyOf(name, PICTURE_MARK)]));
  const isMask = (name: string): boolean =>
    foldersOf(name).some((folder) => isNamed(folder, MASK_WORD) || join(pictures, folder) === options.masks) ||
    (keyOf(name, MASK_MARK) !== keyOf(name) && keys.has(keyOf(name, MASK_MARK)));
  const among = new Set(names.filter(isMask));
  const own = names.filter((name) => !among.has(name));
  if (options.labelled === false) return setOf(own);
  if (options.masks && options.masks !== pictures) return setOf(own, options.masks, await picturesBelow(options.masks));
  if (among.size > 0) return setOf(own, pictures, [...among]);
  let unpaired: PairSet | undefined;
  for (const folder of await maskFoldersBeside(pictures)) {
    const masks = await picturesBelow(folder);
    const set = setOf(own, folder, masks);
    if (set.pairs.some(({ mask }) => mask)) return set;
    if (masks.length > 0) unpaired ??= set;
  }
  return unpaired ?? setOf(own);
}

export const isVocList = (file: string): boolean => /[\\/]ImageSets[\\/]Segmentation[\\/][^\\/]+\.txt$/i.test(file);

/** VOC has masks for few of its pictures, and lists those. */
export async function listedPairs(list: string, options: MaskOptions): Promise<PairSet> {
  const root = resolve(list, '../../..');
  const pictures = (await picturesFolderIn(root)) ?? join(root, 'JPEGImages');
  const byStem = new Map((await picturesBelow(pictures)).map((name) => [stemOf(name), name]));
  const lines = (await readTextFile(list, LIMITS.streamedBytes, options.charset)).split('\n');
  const stems = lines.map((line) => line.trim().normalize('NFC')).filter(Boolean);
  const names = stems.map((stem) => byStem.get(stem) ?? `${stem}.jpg`);
  return { ...(await pairedIn(pictures, names, options)), list };
}

/** `folder` holds the pictures, or their folder, or a folder for each split. */
export async function folderPairs(folder: string, options: MaskOptions): Promise<PairSet> {
  const { role = 'test' } = options;
  const lists = role === 'train' ? ['train.txt', 'default.txt'] : ['val.txt', 'test.txt', 'default.txt'];
  const list = await findFile(join(folder, 'ImageSets', 'Segmentation'), lists);
  if (list) return listedPairs(list, options);
  const inner = (await picturesFolderIn(folder)) ?? (await splitIn(folder, role));
  return inner ? folderPairs(inner, options) : pairedIn(folder, await picturesBelow(folder), options);
}
