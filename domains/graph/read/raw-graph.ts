import { checkCount, LIMITS } from '../../../core/config/limits.js';
import { UserError } from '../../../core/util/errors.js';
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

export function checkLimit(path: string, what: string, found: number, limit: number): void {
  checkCount(path, found, limit, what, 'Pass a part of the graph.');
}

export function checkShape(path: string, nodes: number, width: number): void {
  checkLimit(path, 'nodes', nodes, LIMITS.nodes);
  checkLimit(path, 'feature values', nodes * width, LIMITS.featureValues);
}

export function emptyRows(width: number): SparseRows {
  return { width, starts: [0], columns: [], values: [] };
}

/** Adds a node's features: all of them, or those in the given `columns`. */
export function addRow(path: string, rows: SparseRows, values: ArrayLike<number>, columns?: ArrayLike<number>): void {
  for (let i = 0; i < values.length; i++) {
    if (values[i] === 0) continue;
    const column = columns?.[i] ?? i;
    if (!Number.isFinite(values[i]) || !(Number.isInteger(column) && column >= 0 && column < rows.width)) {
      throw new UserError(`${path}: feature ${column + 1} of node ${rows.starts.length} is no number. Fill it in.`);
    }
    rows.columns.push(column);
    checkLimit(path, 'feature values other than 0', rows.values.push(values[i]), LIMITS.activeFeatureValues);
  }
  checkShape(path, rows.starts.push(rows.values.length) - 1, rows.width);
}
