// Tells from a path which format its detection data has and where the parts lie. It reads only the start of a few files.

import { basename, dirname, join, resolve, sep } from 'node:path';
import { readChunks, readHead, statPath } from '../../../../files/bytes.js';
import { listFiles, listFolder, walkFiles } from '../../../../files/walk.js';
import type { Role } from '../../../domain.js';
import { IMAGE_NAME } from '../folders.js';

export interface CocoLayout {
  format: 'coco';
  /** More than one where a folder does not tell which is meant. */
  files: string[];
  pictures?: string;
}

export interface YoloLayout {
  format: 'yolo';
  /** A `data.yaml`, a list of pictures or a folder of them. */
  path: string;
}

export interface VocLayout {
  format: 'voc';
  annotations: string;
  /** Absent where no folder of pictures is found. */
  pictures?: string;
  /** A file of `ImageSets`. */
  list?: string;
}

export type Layout = CocoLayout | YoloLayout | VocLayout;

const HEAD_BYTES = 64 * 1024;
/** A folder with a JSON file for each picture is not read through. */
const FILES_LOOKED_AT = 24;
export const JSON_NAME = /\.json(\.gz)?$/i;
export const YAML_NAME = /\.ya?ml$/i;
const PICTURES_FOLDER = /^(images|JPEGImages)$/i;
const XML_FOLDER = /^(annotations?|xmls?|labels)$/i;
/** The other files of COCO's own download. */
const NOT_INSTANCES = /^(captions|person_keypoints|panoptic|stuff|image_info)/i;
const SPLITS = {
  train: /(?<![a-z])train(ing)?(?![a-z])/i,
  val: /(?<![a-z])val(id|idation)?(?![a-z])/i,
  test: /(?<![a-z])test(ing)?(?![a-z])/i,
};

export const isSplit = (name: string): boolean => Object.values(SPLITS).some((split) => split.test(name));

/** The name without its extension, as it is on any file system. */
export const stemOf = (name: string): string => name.replace(/\.[^./\\]*$/, '').normalize('NFC');

/** Those of the role's split. Testing takes the validation split first, since a test split often has no labels. */
function ofRole(paths: string[], role: Role): string[] {
  const splits = role === 'train' ? [SPLITS.train] : [SPLITS.val, SPLITS.test];
  return splits.map((split) => paths.filter((path) => split.test(basename(path)))).find(({ length }) => length) ?? [];
}

async function headOf(file: string): Promise<string> {
  return String(await readHead(readChunks(file), HEAD_BYTES).catch(() => '')).replace(/^\ufeff/, '');
}

/** The files of a folder with such a name, whose start has all these patterns. */
export async function filesLike(folder: string, name: RegExp, ...patterns: RegExp[]): Promise<string[]> {
  const files = (await listFiles(folder)).filter((file) => name.test(file)).slice(0, FILES_LOOKED_AT);
  const heads = await Promise.all(files.map((file) => headOf(join(folder, file))));
  return files.filter((_, i) => patterns.every((pattern) => pattern.test(heads[i]))).map((file) => join(folder, file));
}

export async function subfolders(folder: string, name = /./): Promise<string[]> {
  const entries = await listFolder(folder).catch(() => []);
  return entries.flatMap((entry) => (entry.isFolder && name.test(entry.name) ? join(folder, entry.name) : []));
}

async function firstFile(folder: string, name: RegExp): Promise<string | undefined> {
  for await (const file of walkFiles(folder)) if (name.test(file)) return file;
  return undefined;
}

/** A folder has to be named for its split alone: `test_track` may be a place. */
export const splitsIn = (folder: string): Promise<string[]> =>
  subfolders(folder, /^(train(ing)?|val(id|idation)?|test(ing)?)[_-]?\d*$/i);

/** A folder's subfolder for the role, if it has just one. */
export async function splitIn(folder: string, role: Role): Promise<string | undefined> {
  const [own, ...others] = ofRole(await splitsIn(folder), role);
  return others.length === 0 ? own : undefined;
}

const COCO_START = /^\s*\{[\s\S]*"(images|annotations|categories)"\s*:\s*\[/;
export const YAML_CLASSES = /^["']?(names|nc)["']?\s*:/m;
const YAML_SPLITS = /^["']?(train|val|valid|validation|test)["']?\s*:/m;

async function cocoFilesIn(folder: string): Promise<string[]> {
  const folders = [folder, ...(await subfolders(folder, /^annotations?$/i))];
  const files = (await Promise.all(folders.map((each) => filesLike(each, JSON_NAME, COCO_START)))).flat();
  return files.filter((file) => !NOT_INSTANCES.test(basename(file)));
}

async function describedIn(folder: string, role: Role): Promise<Layout | undefined> {
  const yamls = await filesLike(folder, YAML_NAME, YAML_CLASSES, YAML_SPLITS);
  const yaml = yamls.length === 1 ? yamls[0] : yamls.find((file) => /^data(set)?\./i.test(basename(file)));
  if (yaml) return { format: 'yolo', path: yaml };
  const files = await cocoFilesIn(folder);
  const own = ofRole(files, role);
  return files.length > 0 ? { format: 'coco', files: own.length > 0 ? own : files } : undefined;
}

/** A folder of pictures whose COCO file lies above it and has its name, or is the only one beside `images`. */
async function cocoAbove(pictures: string): Promise<Layout | undefined> {
  const [name, parent] = [basename(pictures), dirname(pictures)];
  const files = await cocoFilesIn(PICTURES_FOLDER.test(basename(parent)) ? dirname(parent) : parent);
  const named = files.filter((file) =>
    `_${basename(file).replace(JSON_NAME, '')}`.replaceAll('-', '_').endsWith(`_${name.replaceAll('-', '_')}`),
  );
  const own = named.length === 0 && PICTURES_FOLDER.test(name) ? files : named;
  return own.length > 0 ? { format: 'coco', files: own, pictures } : undefined;
}

/** The parts of a path around its last `images` folder. */
export function aroundImages(folder: string): { root: string; below: string[] } | undefined {
  const parts = folder.split(sep);
  const at = parts.findLastIndex((part) => PICTURES_FOLDER.test(part));
  return at < 0 ? undefined : { root: parts.slice(0, at).join(sep) || sep, below: parts.slice(at + 1) };
}

/** The `labels` or `Annotations` beside the `images` that this folder is, or is a split of. */
async function labelsBeside(pictures: string): Promise<Layout | undefined> {
  const { root, below = [] } = aroundImages(pictures) ?? {};
  if (!root) return undefined;
  const [labels] = await subfolders(root, /^labels$/i);
  // An `images` far up the path may have nothing to do with the data.
  const hasOwn = labels && (below.length < 2 || (await listFiles(join(labels, ...below))).length > 0);
  const first = hasOwn ? await firstFile(labels, /(?<!classes)\.[^./]+(?<!\.cache)$/i) : undefined;
  if (first && /\.txt$/i.test(first)) return { format: 'yolo', path: pictures };
  for (const folder of await subfolders(root, XML_FOLDER)) {
    for (const annotations of [folder, ...(await subfolders(folder, XML_FOLDER))].map((each) => join(each, ...below))) {
      if ((await listFiles(annotations)).some((file) => /\.xml$/i.test(file)))
        return { format: 'voc', annotations, pictures };
    }
  }
  return hasOwn && !first ? { format: 'yolo', path: pictures } : undefined;
}

async function labelsAmong(folder: string): Promise<Layout | undefined> {
  const files = await listFiles(folder);
  const stems = new Set(files.filter((file) => IMAGE_NAME.test(file)).map(stemOf));
  const paired = files.filter((file) => stems.has(stemOf(file)));
  const texts = paired.filter((file) => /\.txt$/i.test(file)).slice(0, FILES_LOOKED_AT);
  // Captions lie beside pictures too.
  const heads = await Promise.all(texts.map((file) => headOf(join(folder, file))));
  if (heads.some((head) => /^\s*\d+([\s,;.]+[\d-]+){4}/.test(head))) return { format: 'yolo', path: folder };
  if ((await filesLike(folder, /\.xml$/i, /<annotation[\s>]/)).length === 0) return undefined;
  if (stems.size > 0) return { format: 'voc', annotations: folder, pictures: folder };
  const [pictures] = await subfolders(dirname(folder), PICTURES_FOLDER);
  return { format: 'voc', annotations: folder, pictures };
}

async function picturesAndLabelsIn(root: string, role: Role): Promise<Layout | undefined> {
  const [images] = await subfolders(root, PICTURES_FOLDER);
  if (!images) return undefined;
  const pictures = (await splitIn(images, role)) ?? images;
  const layout = (await labelsBeside(pictures)) ?? (await labelsAmong(pictures));
  if (layout?.format !== 'voc') return layout;
  const lists = await filesLike(join(root, 'ImageSets', 'Main'), /^(train|val|test)\.txt$/i, /\S/);
  return { ...layout, list: ofRole(lists, role)[0] };
}

async function folderLayout(folder: string, role: Role): Promise<Layout | undefined> {
  const own =
    (await describedIn(folder, role)) ?? (await picturesAndLabelsIn(folder, role)) ?? (await labelsAmong(folder));
  if (own) return own;
  if (/^labels$/i.test(basename(folder))) return picturesAndLabelsIn(dirname(folder), role);
  const split = await splitIn(folder, role);
  return (split && (await folderLayout(split, role))) || ((await labelsBeside(folder)) ?? cocoAbove(folder));
}

async function fileLayout(file: string): Promise<Layout | undefined> {
  if (JSON_NAME.test(file)) return { format: 'coco', files: [file] };
  if (YAML_NAME.test(file)) return { format: 'yolo', path: file };
  if (!/\.txt$/i.test(file)) return undefined;
  const sets = [dirname(file), dirname(dirname(file))].find((folder) => /^ImageSets$/i.test(basename(folder)));
  if (sets) {
    const [[annotations], [pictures]] = await Promise.all(
      [XML_FOLDER, PICTURES_FOLDER].map((name) => subfolders(dirname(sets), name)),
    );
    if (annotations) return { format: 'voc', annotations, pictures, list: file };
  }
  const [first] = (await headOf(file)).trim().split(/\s*[\r\n]/);
  return IMAGE_NAME.test(first) ? { format: 'yolo', path: file } : undefined;
}

/** Nothing where no boxes are in sight. Of several forms in one folder, a `data.yaml` comes first, and then COCO. */
export async function findLayout(given: string, role: Role = 'test'): Promise<Layout | undefined> {
  const path = resolve(given);
  return (await statPath(path)).isDirectory() ? folderLayout(path, role) : fileLayout(path);
}

export const isCocoFile = async (file: string): Promise<boolean> => COCO_START.test(await headOf(file));
