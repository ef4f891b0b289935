import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { checkCount, LIMITS } from '../../../../core/config/limits.js';
import { UserError } from '../../../../core/util/errors.js';
import { statPath } from '../../../../files/bytes.js';
import { COLLECTION_FILE, fileInside } from '../../../../files/inside.js';
import { cellOf, type Fields, isObject, parseJson, withExactIds } from '../../../../files/json.js';
import { groupColumn, requireColumn } from '../../../../files/tables/columns.js';
import { readTextFile } from '../../../../files/text.js';
import { compareText } from '../../../../files/walk.js';
import { quote, quoteSome } from '../../../../files/wording.js';
import { locateFile } from '../records.js';
import type { SourceOptions } from '../source.js';
import { type CocoLayout, JSON_NAME } from './layout.js';
import {
  distinctNames,
  mapFiles,
  numberIn,
  type ObjectSet,
  type Picture,
  statedSize,
  type WrittenObject,
} from './object-set.js';

const COCO_FORM = 'an object with the lists "images", "annotations" and "categories"';
/** So many pictures, from all over the list, tell which folder has them. */
const PICTURES_LOOKED_FOR = 16;

async function readCoco(path: string, { charset }: SourceOptions): Promise<Fields> {
  const json = parseJson(path, withExactIds(await readTextFile(path, LIMITS.jsonBytes, charset)));
  if (isObject(json) && Array.isArray(json.images)) return json;
  if (Array.isArray(json) && isObject(json[0]) && 'bbox' in json[0] && 'score' in json[0]) {
    throw new UserError(
      `${path} holds a model's detections (COCO results), not the true boxes. Name the annotation file, ${COCO_FORM}.`,
    );
  }
  const found = isObject(json) ? `it has ${quoteSome(Object.keys(json)) || 'no keys'}` : 'it is no JSON object';
  throw new UserError(`${path} is no COCO annotation file: ${found}. Export the boxes as COCO, ${COCO_FORM}.`);
}

function entriesOf(path: string, json: Fields, key: string): Fields[] {
  const list = json[key] ?? [];
  if (Array.isArray(list) && list.every(isObject)) return list;
  throw new UserError(`${path}: "${key}" is no list of objects. Export the boxes as COCO, ${COCO_FORM}.`);
}

/** The id 7 and the id "7" are one. */
function idIn(entry: Fields, key: string, where: string): string {
  const id = cellOf(entry[key], where, key);
  if (id) return id;
  throw new UserError(`${where} has no "${key}". Add it.`);
}

function byId(path: string, entries: Fields[], key: string): Map<string, Fields> {
  const found = new Map<string, Fields>();
  for (const [place, entry] of entries.entries()) {
    const id = idIn(entry, 'id', `${path}, ${key}[${place}]`);
    if (found.has(id)) throw new UserError(`${path} has two ${key} with the id ${quote(id)}. Give each its own.`);
    found.set(id, entry);
  }
  return found;
}

/** Each category's name by its id, in the order of the ids. */
function classesOf(path: string, categories: Fields[], annotations: Fields[]): Map<string, string> {
  const used = new Set(annotations.map((entry) => cellOf(entry.category_id, path, 'category_id')));
  const declared = byId(path, categories, 'categories');
  const nameOf = (id: string): string => cellOf(declared.get(id)?.name, path, 'name').normalize('NFC') || id;
  const usedNames = new Set([...used].map(nameOf));
  const ids = [...(declared.size > 0 ? declared.keys() : used)]
    // Roboflow puts a category without objects first, often under the name of a real one.
    .filter((id) => used.has(id) || !usedNames.has(nameOf(id)))
    .sort((a, b) => Number(a) - Number(b) || compareText(a, b));
  const names = distinctNames(ids.map(nameOf), ids);
  return new Map(ids.map((id, place) => [id, names[place]]));
}

function objectOf(entry: Fields, place: string, path: string, classes: Map<string, string>): WrittenObject {
  const where = `${path}, ${place}`;
  const bbox = Array.isArray(entry.bbox) ? entry.bbox.map(numberIn) : [];
  if (bbox.length !== 4 || !bbox.every(Number.isFinite)) {
    throw new UserError(
      `${where} has no "bbox" of four numbers, [left, top, width, height] in pixels. ` +
        'Correct it, or name a file of object instances.',
    );
  }
  const id = idIn(entry, 'category_id', where);
  const name = classes.get(id);
  if (name === undefined) {
    throw new UserError(
      `${where} has the category_id ${quote(id)}, and "categories" has ${quoteSome([...classes.keys()])}. Add it there, or correct it.`,
    );
  }
  const [left, top, width, height] = bbox;
  const area = numberIn(entry.area);
  return {
    name,
    edges: [left, top, left + width, top + height],
    area: area > 0 && Number.isFinite(area) ? area : undefined,
    isCrowd: entry.iscrowd === true || numberIn(entry.iscrowd) === 1,
    place,
  };
}

/** Where the pictures of `annotations/instances_val2017.json` may be, the likeliest first. */
function pictureFolders(path: string, given: string | undefined, { role }: SourceOptions): string[] {
  const words = basename(path).replace(JSON_NAME, '').split(/[_.-]/);
  const splits = [words.slice(1).join('_'), words.slice(1).join('-'), words.join('_'), ...words.toReversed()];
  const bySplit = (folders: string[]): string[] =>
    folders.flatMap((folder) => splits.filter(Boolean).map((split) => join(folder, split)));
  const usual = [dirname(path), dirname(dirname(path))].flatMap((root) =>
    ['', 'images', 'Images', 'JPEGImages', 'data'].map((name) => join(root, name)),
  );
  // A folder that is named for the test data may have other pictures under the training data's names.
  const named = given ? [...bySplit([given]), ...(role === 'train' ? bySplit(usual) : []), given] : [];
  const all = given && role !== 'train' ? named : [...named, ...bySplit(usual), ...usual];
  return [...new Set(all)].filter((folder) => existsSync(folder));
}

/** The file of each name. Names from another machine are looked for without their folders. */
async function locatePictures(path: string, names: string[], folders: string[]): Promise<string[]> {
  if (existsSync(join(dirname(path), COLLECTION_FILE))) {
    return mapFiles(names, (name) => fileInside(dirname(path), name));
  }
  const bare = names.map((name) => name.replace(/.*\//, ''));
  const step = Math.ceil(names.length / PICTURES_LOOKED_FOR);
  let best = { found: 0, folder: '', written: names };
  for (const written of new Set(bare).size === new Set(names).size ? [names, bare] : [names]) {
    const some = written.filter((_, place) => place % step === 0);
    for (const folder of folders) {
      const files = await mapFiles(some, (name) => locateFile(folder, name));
      const found = files.filter((file) => existsSync(file)).length;
      if (found > best.found) best = { found, folder, written };
    }
  }
  if (best.found > 0) return mapFiles(best.written, (name) => locateFile(best.folder, name));
  throw new UserError(
    `The pictures that ${path} lists, such as ${quote(names[0])}, are not in ${folders.slice(0, 3).join(' or ')}. ` +
      'Name their folder in data.images.',
  );
}

function groupReader(path: string, images: Fields[], groups: string[]): (image: Fields) => Record<string, string> {
  const keys = groups.length > 0 ? [...new Set(images.flatMap(Object.keys))] : [];
  const fields = groups.map((group) => keys[requireColumn(`"images" in ${path}`, keys, groupColumn(group))]);
  return (image) => Object.fromEntries(groups.map((group, i) => [group, cellOf(image[fields[i]], path, fields[i])]));
}

export async function readCocoSet(layout: CocoLayout, options: SourceOptions): Promise<ObjectSet> {
  const [path, ...others] = layout.files;
  if (others.length > 0) {
    const names = layout.files.map((file) => basename(file));
    throw new UserError(`${dirname(path)} has several COCO files (${quoteSome(names)}). Name one of them.`);
  }
  const json = await readCoco(path, options);
  const images = entriesOf(path, json, 'images');
  if (images.length === 0) throw new UserError(`${path} lists no pictures in "images". Name a file that does.`);
  checkCount(path, images.length, LIMITS.samples, 'samples');
  const isLabelled = options.labelled !== false && json.annotations !== undefined;
  const annotations = isLabelled ? entriesOf(path, json, 'annotations') : [];
  const classes = classesOf(path, entriesOf(path, json, 'categories'), annotations);

  // LVIS has an address in place of a name.
  const names = images.map((image, place) =>
    image.file_name === undefined && typeof image.coco_url === 'string'
      ? basename(image.coco_url)
      : idIn(image, 'file_name', `${path}, images[${place}]`).replaceAll('\\', '/'),
  );
  const given = layout.pictures ?? options.images;
  if (given) await statPath(given);
  const files = await locatePictures(path, names, pictureFolders(path, given, options));
  const groupsOf = groupReader(path, images, options.groups ?? []);
  const pictures = new Map(
    [...byId(path, images, 'images')].map(([id, image], place): [string, Picture] => [
      id,
      {
        name: names[place],
        file: files[place],
        labelFile: path,
        stated: statedSize(image.width, image.height),
        objects: [],
        groups: groupsOf(image),
      },
    ]),
  );

  let isInPixels = annotations.length === 0;
  for (const [index, entry] of annotations.entries()) {
    const place = `annotations[${index}]${entry.id === undefined ? '' : ` (id ${cellOf(entry.id, path, 'id')})`}`;
    const object = objectOf(entry, place, path, classes);
    const id = idIn(entry, 'image_id', `${path}, ${place}`);
    const picture = pictures.get(id);
    if (!picture) {
      throw new UserError(
        `${path}, ${place} has the image_id ${quote(id)}, which "images" lacks. Add the picture, or remove its annotations.`,
      );
    }
    picture.objects.push(object);
    isInPixels ||= object.edges.some((edge) => edge > 2);
  }
  if (!isInPixels) {
    throw new UserError(
      `The boxes of ${path} seem to be shares of their pictures. Give each bbox as [left, top, width, height] in pixels.`,
    );
  }
  const ids = [...classes.keys()].map(Number);
  return {
    format: 'coco',
    isLabelled,
    classNames: [...classes.values()],
    classIds: ids.every(Number.isSafeInteger) ? ids : undefined,
    pictures: [...pictures.values()],
    otherFiles: [],
  };
}
