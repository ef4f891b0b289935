import { UserError } from '../../../core/errors.js';
import { count } from '../../../core/format.js';
import type { SparseRows } from '../graph.js';

/** The nodes as a file has them. Each list has an entry for every node. */
export interface Nodes {
  ids: string[];
  /** Empty for a node without one. */
  labels: string[];
  features: SparseRows;
  /** `train`, `test` or anything else, where the file tells. */
  splits?: string[];
  /** The columns of `data.groups`. */
  groups?: Record<string, string[]>;
}

const MAX_NODES = 1_000_000;
const MAX_VALUES = 10_000_000;
/** A model takes the features as one dense tensor. */
const MAX_DENSE_VALUES = 250_000_000;
export const MAX_EDGES = 3_000_000;

export function checkLimit(path: string, what: string, found: number, limit: number): void {
  if (found > limit) throw new UserError(`${path} has more than ${count(limit)} ${what}. Pass a part of the graph.`);
}

export function emptyRows(width: number): SparseRows {
  return { width, starts: [0], columns: [], values: [] };
}

/** Adds a node's features: all of them, or those in the given `columns`. */
export function addRow(path: string, rows: SparseRows, values: ArrayLike<number>, columns?: ArrayLike<number>): void {
  for (let i = 0; i < values.length; i++) {
    if (values[i] === 0) continue;
    const column = columns?.[i] ?? i;
    if (!Number.isFinite(values[i]) || !(column >= 0 && column < rows.width)) {
      throw new UserError(`${path}: feature ${column + 1} of node ${rows.starts.length} is no number. Fill it in.`);
    }
    rows.columns.push(column);
    rows.values.push(values[i]);
  }
  const nodes = rows.starts.push(rows.values.length) - 1;
  checkLimit(path, 'nodes', nodes, MAX_NODES);
  checkLimit(path, 'feature values other than 0', rows.values.length, MAX_VALUES);
  checkLimit(path, 'feature values', nodes * rows.width, MAX_DENSE_VALUES);
}
