import { basename } from 'node:path';
import { LIMITS } from '../../../core/config/limits.js';
import { range } from '../../../core/util/arrays.js';
import { OtherTask, UserError } from '../../../core/util/errors.js';
import {
  describeShape,
  isNumeric,
  numbersOf,
  readRows,
  rowLength,
  type StoredArray,
  textOf,
} from '../../../files/arrays/array.js';
import { flagReader, type Truth, type TruthKind } from '../../../files/tables/truths.js';

function oneHotLabel(where: string, values: number[]): string {
  if (values.every((value) => value === 0)) return '';
  const hot = values.findIndex((value) => value > 0.5);
  const total = values.reduce((sum, value) => sum + Math.abs(value), 0);
  // Smoothed labels pass: they too add up to 1, with one class in the majority.
  if (hot >= 0 && Math.abs(total - 1) < 0.01) return String(hot);
  const problem = `${where} is not one-hot. Give each image exactly one class`;
  if (values.some((value) => value !== 0 && value !== 1)) throw new UserError(`${problem}.`);
  throw new OtherTask('multi-label', `${problem}, or set "task: multi-label".`);
}

function indexLabel(where: string, value: number): string {
  if (Number.isNaN(value)) return '';
  // Whether -1 is a class or marks a sample without a label depends on the model.
  if (Number.isSafeInteger(value)) return String(value);
  throw new OtherTask(
    'regression',
    `${where} has the label ${value}. Labels must be class names, or whole numbers. For a quantity, set "task: regression".`,
  );
}

/** Streams labels that are stored as indices, one-hot rows or strings, flat or as a column. */
export async function* readArrayLabels(array: StoredArray): AsyncGenerator<{ label: string }> {
  const length = rowLength(array);
  const numeric = isNumeric(array.type);
  if (length > 1 && (!numeric || array.shape.length > 2 || length > LIMITS.labels)) {
    throw new UserError(`${describeShape(array)}, which is not a list of labels. Give (N,), (N, 1) or one-hot rows.`);
  }
  let position = 0;
  for await (const row of readRows(array)) {
    const where = `Row ${position++} of ${array.name}`;
    if (!numeric) yield { label: textOf(row, array.type).trim() };
    else if (length === 1) yield { label: indexLabel(where, numbersOf(row, array.type)[0]) };
    else yield { label: oneHotLabel(where, Array.from(numbersOf(row, array.type))) };
  }
}

/** A number for each picture, or a row of 0s and 1s. None for any other array, whose labels are read as texts first. */
export function arrayTruths(
  array: StoredArray,
  kind: TruthKind,
): { labels: string[]; read(): AsyncGenerator<{ label: Truth }> } | undefined {
  const length = rowLength(array);
  if (kind === 'regression' && length > 1) {
    throw new UserError(`${describeShape(array)}, and a regression judges one number a picture. Give (N,) or (N, 1).`);
  }
  const isMatrix = length > 1 && array.shape.length === 2 && length <= LIMITS.labels;
  if (!isNumeric(array.type) || (kind === 'multi-label' && !isMatrix)) return undefined;
  const flags = flagReader(range(length).map(String));
  return {
    labels: isMatrix ? flags.labels : [basename(array.name)],
    async *read() {
      for await (const row of readRows(array)) {
        const values = Array.from(numbersOf(row, array.type));
        if (isMatrix) yield { label: flags.read(values.map(String)) };
        else yield { label: Number.isFinite(values[0]) ? String(values[0]) : '' };
      }
    },
  };
}
