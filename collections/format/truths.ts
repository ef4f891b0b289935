// The truths of a task without one class a sample, which may be as large as a mask.
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { fileInside } from '../../files/inside.js';
import { readLines } from '../../files/text.js';
import { taskOf } from '../../tasks/index.js';
import type { Collection } from './manifest.js';
import { parsedJson } from './sample-records.js';
import { RESTORE } from './samples.js';

export const TRUTHS_FILE = 'truths.jsonl';

/** A `label` is in the data's own terms, so it suits any order of classes. Without labels, the run's model gives a `truth`. */
type StoredTruth = { label: string } | { truth: unknown };

const lineSchema = z.object({ source_index: z.number(), label: z.unknown().optional(), truth: z.unknown().optional() });

/** A label that is a JSON object, list or number is written as one. */
function asJson(label: string): unknown {
  try {
    return /^[[{]/.test(label) || String(Number(label)) === label ? JSON.parse(label) : label;
  } catch {
    return label;
  }
}

export async function appendTruth(folder: string, sourceIndex: number, stored: StoredTruth): Promise<void> {
  const line = { source_index: sourceIndex, ...('label' in stored ? { label: asJson(stored.label) } : stored) };
  await appendFile(join(folder, TRUTHS_FILE), `${JSON.stringify(line)}\n`);
}

function isSound(stored: StoredTruth, collection: Collection): boolean {
  const task = taskOf(collection);
  if ('label' in stored && !stored.label?.trim()) return false;
  try {
    const truth = 'label' in stored ? task.truthsOf([stored.label], collection)[0] : stored.truth;
    return task.truthSchema?.(collection.classNames.length).safeParse(truth).success ?? false;
  } catch {
    // A task takes its labels from a reader, and so does not expect a damaged one.
    return false;
  }
}

/** Each original's label, or its truth where the collection has no labels. */
export async function readTruths(folder: string, collection: Collection): Promise<unknown[]> {
  const path = await fileInside(folder, TRUTHS_FILE);
  const found = new Map<number, StoredTruth>();
  let number = 0;
  for await (const text of readLines(path)) {
    const where = `Line ${++number} of ${path}`;
    if (!text.trim()) continue;
    const { source_index: sourceIndex, label, truth } = parsedJson(where, text, lineSchema);
    const stored = collection.unlabelled
      ? { truth }
      : { label: typeof label === 'string' ? label : JSON.stringify(label) };
    if (!isSound(stored, collection)) throw new UserError(`${where} is no truth of ${collection.task}. ${RESTORE}`);
    if (found.has(sourceIndex)) throw new UserError(`${where} repeats the source_index ${sourceIndex}. ${RESTORE}`);
    found.set(sourceIndex, stored);
  }
  const truths = collection.originals.flatMap(({ sourceIndex }) => found.get(sourceIndex) ?? []);
  if (truths.length === collection.originals.length)
    return truths.map((each) => ('label' in each ? each.label : each.truth));
  throw new UserError(
    `${path} has ${count(truths.length)} of the ${count(collection.originals.length)} truths. ${RESTORE}`,
  );
}
