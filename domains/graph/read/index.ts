import { basename, dirname, join } from 'node:path';
import { LIMITS } from '../../../core/config/limits.js';
import type { DataConfig } from '../../../core/config/schema.js';
import { range, uniqueBy } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { hashOf, sha256 } from '../../../core/util/hash.js';
import { statPath } from '../../../files/bytes.js';
import { charsetOf } from '../../../files/charset.js';
import { fingerprintFiles } from '../../../files/fingerprint.js';
import { withOneSpelling } from '../../../files/labels.js';
import { groupColumn, MissingColumn } from '../../../files/tables/columns.js';
import { compareText, listFiles } from '../../../files/walk.js';
import { quote } from '../../../files/wording.js';
import { LoadCache } from '../../../system/cache.js';
import { edgeKey, ordered, type StoredGraph } from '../graph.js';
import { type DataOptions, dataOptions } from '../options.js';
import type { Edge } from '../view.js';
import { readNpzGraph } from './npz.js';
import { checkLimit, type Nodes } from './raw-graph.js';
import { readContent, readEdgeList, readNodeTable, readSplits } from './tables.js';

/** The group that every graph has. */
export const DEGREE = 'degree';

export interface GraphData extends Pick<Nodes, 'labels' | 'groups'> {
  stored: StoredGraph;
  bytes: Uint8Array;
  hash: string;
  strayEdges: number;
}

type ReadOptions = DataOptions & Pick<DataConfig, 'encoding' | 'labelled'>;

interface GraphFiles {
  nodes: string;
  edges?: string;
  splits?: string;
}

export function readOptionsOf(data: DataConfig): ReadOptions {
  return { ...dataOptions.parse(data), encoding: data.encoding, labelled: data.labelled };
}

const CONTENT = /\.content(\.gz)?$/i;
const NPZ = /\.npz$/i;
const EDGES = /(^|[._-])(edges|edgelist|cites|links)(\.|$)/i;
const NODES = [CONTENT, /(^|[._-])nodes\./i, NPZ];

async function locate(path: string, options: ReadOptions): Promise<GraphFiles> {
  if (options.labelled === false) {
    throw new UserError('A graph needs the classes of its test nodes. Remove data.labelled: false.');
  }
  const isFolder = (await statPath(path)).isDirectory();
  const folder = isFolder ? path : dirname(path);
  const names = await listFiles(folder);
  const only = (pattern: RegExp, setting: string): string | undefined => {
    const all = names.filter((name) => pattern.test(name));
    const own = isFolder ? [] : all.filter((name) => name.startsWith(basename(path).split(/[._-]/)[0]));
    const [found, other] = own.length > 0 ? own : all;
    if (!other) return found && join(folder, found);
    throw new UserError(`${folder} has both ${quote(found)} and ${quote(other)}. Name the right one in ${setting}.`);
  };
  const pattern = NODES.find((each) => names.some((name) => each.test(name)));
  const nodes = isFolder ? pattern && only(pattern, 'data.test') : path;
  if (!nodes)
    throw new UserError(
      `${path} holds no graph. It needs nodes.csv and edges.csv, NAME.content and NAME.cites, or an .npz file.`,
    );
  const splits = options.splits ?? only(/(^|[._-])splits\.(csv|tsv|txt|jsonl)$/i, 'data.splits');
  if (NPZ.test(nodes)) return { nodes, splits };
  const edges = options.edges ?? only(EDGES, 'data.edges');
  if (edges && edges !== nodes) return { nodes, edges, splits };
  throw new UserError(
    `${path} needs a table of nodes and an edge list. Pass the nodes, and name the edges in data.edges.`,
  );
}

function placesOf(path: string, ids: string[]): Map<string, number> {
  const places = new Map(ids.map((id, node) => [id, node]));
  const twice = ids.find((id, node) => places.get(id) !== node);
  if (twice === undefined) return places;
  throw new UserError(`${path} has the node ${quote(twice)} twice. Give each node one row and an id of its own.`);
}

async function read(files: GraphFiles, options: ReadOptions, groups: string[]): Promise<GraphData> {
  const [path, charset] = [files.nodes, charsetOf(options)];
  const packed = NPZ.test(path) ? await readNpzGraph(path) : undefined;
  const nodes =
    packed?.nodes ??
    (await (CONTENT.test(path) ? readContent(path, charset) : readNodeTable(path, options, groups, charset)));
  const absent = groups.find((name) => !nodes.groups?.[name]);
  if (absent)
    throw new MissingColumn(
      groupColumn(absent),
      (setting) => `${path} has no column ${quote(absent)}. Set ${setting} to ${DEGREE}, or leave it out.`,
    );
  const { ids, features } = nodes;
  const labels = withOneSpelling(nodes.labels);
  if (ids.length === 0 || features.width < 1)
    throw new UserError(`${path} has no nodes with features. Check the file.`);
  const places = placesOf(path, ids);
  const { pairs, stray } = packed
    ? { ...packed, stray: 0 }
    : await readEdgeList(files.edges as string, places, charset);
  const edges = uniqueBy(pairs, ([a, b]) => edgeKey(a, b))
    .flatMap(([a, b]): Edge[] => (a === b ? [] : [ordered(a, b)]))
    .sort((x, y) => x[0] - y[0] || x[1] - y[1]);
  checkLimit(path, 'edges', edges.length, LIMITS.edges);

  const splits = withOneSpelling(files.splits ? await readSplits(files.splits, places, charset) : (nodes.splits ?? []));
  const labelled = range(ids.length).filter((node) => labels[node]);
  const isTrain = (node: number): boolean => /^train/i.test(splits[node] ?? '');
  const named = labelled.filter((node) => /^test/i.test(splits[node] ?? ''));
  const testNodes = named.length > 0 ? named : labelled.filter((node) => !isTrain(node));
  if (testNodes.length === 0)
    throw new UserError(`${path} has no labelled node outside its training split. Label some.`);
  const classNames = [...new Set(labelled.map((node) => labels[node]))].sort(compareText);
  const known = labelled.filter(isTrain).map((node): [number, number] => [node, classNames.indexOf(labels[node])]);
  const stored: StoredGraph = { ids, features, edges, classNames, known, testNodes };
  const bytes = Buffer.from(JSON.stringify(stored));
  return { stored, bytes, hash: sha256(bytes), strayEdges: stray, labels, groups: nodes.groups };
}

export async function graphFingerprint(path: string, options: ReadOptions, groups: string[]): Promise<string> {
  const files = Object.values(await locate(path, options)).filter(Boolean);
  return hashOf([await fingerprintFiles(files), options.idColumn, options.labelColumn, groups, options.encoding]);
}

const recent = new LoadCache<GraphData>(1);

/** A run opens its graph several times, so the last one is kept. */
export async function readGraph(path: string, options: ReadOptions, groups: string[] = []): Promise<GraphData> {
  const columns = groups.filter((name) => name !== DEGREE);
  return recent.get(await graphFingerprint(path, options, columns), async () =>
    read(await locate(path, options), options, columns),
  );
}
