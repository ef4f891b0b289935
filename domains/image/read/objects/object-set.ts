import { checkCount, LIMITS } from '../../../../core/config/limits.js';
import type { Box, Size } from '../../../../core/samples/geometry.js';
import { UserError } from '../../../../core/util/errors.js';
import { count } from '../../../../core/util/format.js';
import { statPath } from '../../../../files/bytes.js';
import { walkFiles } from '../../../../files/walk.js';
import { quoteSome } from '../../../../files/wording.js';
import { IMAGE_NAME } from '../folders.js';
import { OR_UNLABELLED } from '../records.js';
import type { SourceOptions } from '../source.js';

export type ObjectFormat = 'coco' | 'yolo' | 'voc';

/** An object as its file has it. */
export interface WrittenObject {
  name: string;
  /** Shares of the picture in YOLO, and otherwise pixels from its top left corner. */
  edges: Box;
  area?: number;
  isCrowd?: boolean;
  /** Its place in the file, such as `line 3`. */
  place: string;
}

export interface Picture {
  name: string;
  file: string;
  /** The file that has its objects. */
  labelFile: string;
  /** The size that this file states. */
  stated?: Size;
  objects: WrittenObject[];
  groups?: Record<string, string>;
}

/** Detection data in any format, before a picture is decoded. */
export interface ObjectSet {
  format: ObjectFormat;
  isLabelled: boolean;
  /** The declared classes, in their order. */
  classNames: string[];
  classIds?: number[];
  pictures: Picture[];
  /** What was read beside the pictures and their label files. */
  otherFiles: string[];
}

const FILES_AT_ONCE = 32;

/** Maps over many small files, a few at a time. Of several errors, it throws that of the first file. */
export async function mapFiles<Item, Result>(items: Item[], read: (item: Item) => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  for (let from = 0; from < items.length; from += FILES_AT_ONCE) {
    for (const outcome of await Promise.allSettled(items.slice(from, from + FILES_AT_ONCE).map(read))) {
      if (outcome.status === 'rejected') throw outcome.reason;
      results.push(outcome.value);
    }
  }
  return results;
}

/** A lost label file and a picture without objects look alike, and the first would make right detections false alarms. */
export function checkLabelFiles(missing: string[], pictures: number, options: SourceOptions): void {
  if (missing.length === 0 || options.labelled === false) return;
  if (options.missingLabels === 'background' && missing.length < pictures) return;
  const others = missing.slice(1).map((file) => file.replace(/.*[\\/]/, ''));
  const files = missing[0] + (others.length > 0 ? ` is missing, as well as ${quoteSome(others, 4)}` : ' is missing');
  throw new UserError(
    missing.length === pictures
      ? `No picture has a label file: ${files}. Put the label files there. ${OR_UNLABELLED}`
      : `${count(missing.length)} of the ${count(pictures)} pictures ${others.length > 0 ? 'have' : 'has'} no label file: ` +
          `${files}. Restore what was lost. For a picture without objects, add an empty file, or set ` +
          'data.missingLabels: background.',
  );
}

/** Two classes with one name stay two: the later one gets its id. */
export function distinctNames(names: string[], ids: (string | number)[]): string[] {
  const seen = new Set<string>();
  return names.map((name, place) => {
    const isRepeated = seen.has(name);
    seen.add(name);
    return isRepeated ? `${name} (${ids[place]})` : name;
  });
}

/** NaN for what is no number. A decimal comma is taken, as some tools write one in their user's locale. */
export function numberIn(value: unknown): number {
  if (typeof value === 'number') return value;
  const text = typeof value === 'string' ? value.trim() : '';
  return /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text.replace(',', '.')) : Number.NaN;
}

/** Labelling tools write 0 where they could not read the size. */
export function statedSize(width: unknown, height: unknown): Size | undefined {
  const size: Size = [numberIn(width), numberIn(height)];
  return size.every((side) => side > 0 && Number.isFinite(side)) ? size : undefined;
}

/** The pictures at any depth below a folder, as relative paths. */
export async function picturesBelow(folder: string): Promise<string[]> {
  await statPath(folder);
  const names: string[] = [];
  for await (const name of walkFiles(folder)) {
    if (IMAGE_NAME.test(name)) checkCount(folder, names.push(name), LIMITS.samples, 'samples');
  }
  return names;
}
