// The reader of detection data: COCO, YOLO, Pascal VOC, or pictures without labels.

import { basename, resolve } from 'node:path';
import { checkCount, LIMITS } from '../../../../core/config/limits.js';
import type { DataConfig } from '../../../../core/config/schema.js';
import { UserError } from '../../../../core/util/errors.js';
import { statPath } from '../../../../files/bytes.js';
import { findFile, walkFiles } from '../../../../files/walk.js';
import { quoteSome } from '../../../../files/wording.js';
import type { Reader, Role, Source, SourceRecord } from '../../../domain.js';
import type { Image, ImageView } from '../../image.js';
import { ANNOTATIONS_NAME, MANIFEST_FILES } from '../detect.js';
import { openImages, sourceFingerprint, sourceOptions } from '../index.js';
import { asStored, hashFiles, pictureLoader, storedPictures } from '../pictures.js';
import { OR_UNLABELLED } from '../records.js';
import type { SourceOptions } from '../source.js';
import { whyUnreadable } from '../unreadable.js';
import { annotationOf, framedObjects } from './annotation.js';
import { readCocoSet } from './coco.js';
import { findLayout, splitsIn } from './layout.js';
import type { ObjectFormat, ObjectSet, Picture } from './object-set.js';
import { readVocSet } from './voc.js';
import { readYoloSet } from './yolo.js';

export type { ObjectFormat };

const FORMATS = "Name a COCO JSON file, a YOLO data.yaml, or a folder with YOLO's or Pascal VOC's label files.";

/** The format of the detection data at a path. Nothing for pictures without boxes. */
export async function objectFormatOf(path: string, role?: Role): Promise<ObjectFormat | undefined> {
  return (await findLayout(path, role))?.format;
}

/** Where no one split is the role's, reading them all would test on the training pictures. */
async function refuseSplits(path: string): Promise<void> {
  const splits = await splitsIn(path);
  if (splits.length < 2) return;
  throw new UserError(
    `${path} holds several splits (${quoteSome(splits.map((split) => basename(split)))}). Name the pictures of one.`,
  );
}

/** The pictures with their files and their objects as written. Nothing for pictures without boxes. */
export async function readObjectSet(path: string, options: SourceOptions): Promise<ObjectSet | undefined> {
  const layout = await findLayout(path, options.role);
  if (!layout) return undefined;
  if (layout.format === 'coco') return readCocoSet(layout, options);
  await refuseSplits(layout.format === 'yolo' ? layout.path : (layout.list ?? layout.annotations));
  return layout.format === 'yolo' ? readYoloSet(layout, options) : readVocSet(layout, options);
}

/** The settings with which the reader of classes gives mere pictures. Subfolders are no classes here. */
async function plainData(path: string, data: DataConfig): Promise<DataConfig> {
  if (/\.xml$/i.test(path)) throw new UserError(`${path} is a single XML file. ${FORMATS}`);
  if (data.labelled === false || !(await statPath(path)).isDirectory() || (await findFile(path, MANIFEST_FILES)))
    return data;
  const others: string[] = [];
  for await (const name of walkFiles(path)) {
    if (ANNOTATIONS_NAME.test(name.replace(/.*\//, '')) || /\.(csv|tsv|jsonl|parquet)$/i.test(name)) others.push(name);
  }
  if (others.length === 0) return { ...data, labelled: false };
  throw new UserError(
    `No boxes were found for the pictures in ${path}, but there is ${quoteSome(others, 4)}. ${FORMATS} ${OR_UNLABELLED}`,
  );
}

async function openPlain(path: string, data: DataConfig, role?: Role): Promise<Source<ImageView>> {
  const source = await openImages(path, await plainData(path, data), role);
  if (source.labels.length === 0) return source;
  throw new UserError(
    `${path} has a label for each row, and a detector's labels are boxes. ${FORMATS} ${OR_UNLABELLED}`,
  );
}

/** Checks all that can be checked without decoding a picture, so that a mistake shows at once. */
function classesWithObjects(
  path: string,
  { format, pictures, classNames }: ObjectSet,
  options: SourceOptions,
): string[] {
  checkCount(path, classNames.length, LIMITS.labels, 'classes', 'Check that it is the right data.');
  const occurring = new Set<string>();
  for (const picture of pictures) {
    const { name, labelFile, objects, stated } = picture;
    checkCount(labelFile, objects.length, LIMITS.pictureObjects, `objects in ${name}`, 'Cut the picture into tiles.');
    if (stated || format === 'yolo') framedObjects(picture, format, stated ?? [1, 1], options);
    for (const object of objects) occurring.add(object.name);
  }
  if (occurring.size > 0) return classNames.filter((name) => occurring.has(name));
  // Pictures of mere background are labelled too.
  if (classNames.length > 0) return classNames;
  throw new UserError(
    `No picture of ${path} has an object, and it names no classes. Add pictures that have. ${OR_UNLABELLED}`,
  );
}

async function open(path: string, data: DataConfig, role?: Role): Promise<Source<ImageView>> {
  const options = sourceOptions(data, role);
  const set = await readObjectSet(path, options);
  if (!set) return openPlain(path, data, role);
  const { format, isLabelled, classNames, classIds, pictures } = set;
  const loadPicture = pictureLoader(
    path,
    pictures.map(({ file }) => file),
    options.bitDepth,
  );
  const load = async (picture: Picture, view: ImageView): ReturnType<SourceRecord<ImageView>['load']> => {
    const loaded = await loadPicture(picture.file, view);
    if (!isLabelled) return asStored(loaded, view);
    const { width, height } = loaded.original;
    const annotation = await annotationOf(picture, format, [width, height], options);
    return { ...asStored(loaded, view), label: JSON.stringify(annotation) };
  };
  return {
    labels: isLabelled ? classesWithObjects(path, set, options) : [],
    ...(classNames.length > 0 && { classNames, classIds }),
    async *records() {
      for (const [position, picture] of pictures.entries()) {
        const { name, groups } = picture;
        yield { position, name, label: '', groups, load: (view) => load(picture, view).catch(whyUnreadable) };
      }
    },
  };
}

async function fingerprint(path: string, data: DataConfig, role?: Role): Promise<string> {
  const options = sourceOptions(data, role);
  const set = await readObjectSet(path, options);
  if (!set) return sourceFingerprint(path, sourceOptions(await plainData(path, data), role));
  const { bitDepth, clipBoxes, charset } = options;
  const files = new Set(set.pictures.flatMap(({ file, labelFile }) => [file, labelFile]));
  return hashFiles(
    [set.format, resolve(path), set.isLabelled, bitDepth, clipBoxes, charset?.name],
    files,
    set.otherFiles,
  );
}

/** A record's label, which `load` gives, is the JSON of an `Annotation`. */
export const objectReader: Reader<Image, ImageView> = { ...storedPictures, open, fingerprint };
