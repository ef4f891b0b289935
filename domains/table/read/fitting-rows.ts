import type { DataConfig } from '../../../core/config/schema.js';
import { clusterKeys } from '../../../core/samples/clusters.js';
import { heldOutOf, sampleKey } from '../../../core/samples/target.js';
import { UserError } from '../../../core/util/errors.js';
import { shortList } from '../../../core/util/format.js';
import type { TableRow, ViewColumn } from '../view.js';
import type { LabelledTable } from './labelled-table.js';
import { clusterReader, rowHasher, rowReader } from './source.js';

/** Half of fewer rows give no spread, and the other half no figure. */
const LEAST_TO_SPLIT = 20;

interface KeyedRow {
  row: TableRow;
  key: number;
  cluster: string;
}

/** The rows that ingest would keep. */
function keyedRows(tables: LabelledTable[], columns: ViewColumn[], data: DataConfig, needsLabel: boolean): KeyedRow[] {
  return tables.flatMap((table) => {
    const [read, hash] = [rowReader(table, columns), rowHasher(table, columns)];
    const clusterOf = data.cluster ? clusterReader(table, data.cluster) : () => '';
    return table.rows.flatMap(({ cells }, position) => {
      const row = read(cells);
      if (typeof row === 'string' || (needsLabel && !table.labels[position])) return [];
      return { row, key: sampleKey(hash(cells)), cluster: clusterOf(cells) };
    });
  });
}

/** The rows of these tables that are neither held out, nor copies of held-out rows, nor in their clusters. */
export function fittingRows(
  tables: LabelledTable[],
  testTables: LabelledTable[],
  columns: ViewColumn[],
  data: DataConfig,
  isLabelled: boolean,
): TableRow[] {
  const test = keyedRows(testTables, columns, data, isLabelled);
  const own = data.train.length > 0 ? keyedRows(tables, columns, data, false) : test;
  const keys = test.map(({ key }) => key);
  const isHeldOut = heldOutOf(
    { keys, clusters: clusterKeys({ keys, named: test.map(({ cluster }) => cluster) }) },
    data.splitSeed,
  );
  const heldOut = test.length < LEAST_TO_SPLIT ? [] : test.filter((_, sample) => isHeldOut[sample]);
  const heldKeys = new Set(heldOut.map(({ key }) => key));
  const heldClusters = new Set(heldOut.map(({ cluster }) => cluster));
  const rows = own.filter(({ key, cluster }) => (cluster ? !heldClusters.has(cluster) : !heldKeys.has(key)));
  if (rows.length > 0) return rows.map(({ row }) => row);
  throw new UserError(
    `${shortList(tables.map(({ path }) => path))} has no readable row that is not held out. Check its cells and labels, or pass more rows or clusters.`,
  );
}
