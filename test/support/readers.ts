import { dirname, join } from 'node:path';
import { readCollection } from '../../collections/format/manifest.js';
import { storedSamples } from '../../collections/replay/sample-set.js';
import { range } from '../../core/util/arrays.js';
import { readGraph } from '../../domains/graph/read/index.js';
import { readPreprocessorConfig } from '../../domains/image/preprocess/model-settings/preprocessor-config.js';
import { encodePng } from '../../domains/image/read/codec.js';
import { domainNamed } from '../../domains/index.js';
import { holdsText } from '../../domains/table/read/column-kinds.js';
import { placeOf, readLabelledTable } from '../../domains/table/read/labelled-table.js';
import { loadConfig } from '../../engine/config-file.js';
import { charsetOf } from '../../files/charset.js';
import { readClassNames } from '../../files/class-names.js';
import { readAgentsFile } from '../../models/chat/settings.js';
import { readTokenizerFiles } from '../../models/text/tokenizer-files.js';
import { privatize } from '../../pool/privatize.js';
import { readFiles } from '../../pool/readers/index.js';
import { mapLabels } from '../../tasks/label-mapping.js';

type Files = Record<string, string | Uint8Array>;

/** One place where a user's file is read, with a clean file for it. */
export interface Reader {
  name: string;
  file: string;
  /** A table's first row is its header, unless it is `bare`. */
  content: string | string[][];
  bare?: boolean;
  delimiter?: string;
  /** The columns whose letter case is free below the first row. */
  labels?: number[];
  /** The columns that hold paths. */
  paths?: number[];
  beside?: Files;
  /** Something that only a right reading of the clean file has in its JSON. */
  holds: string;
  /** No setting names another encoding for it. */
  isAlwaysUtf8?: boolean;
  read(path: string, encoding?: string): Promise<unknown>;
}

const table = (...lines: string[]): string[][] => lines.map((line) => line.split('|'));
const jsonLines = (...rows: object[]): string => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
const json = (value: unknown): string => `${JSON.stringify(value, null, 1)}\n`;
export const written = (rows: string[][], delimiter = ','): string =>
  rows
    .map((cells) => `${cells.map((cell) => (cell.includes(delimiter) ? `"${cell}"` : cell)).join(delimiter)}\n`)
    .join('');

const VIEW = { width: 8, height: 8, channels: 1, resize: 8, interpolation: 'nearest' };
const png = (level: number) => encodePng({ width: 8, height: 8, channels: 1, data: new Uint8Array(64).fill(level) });

/** Each sample as the model would get it, with the output that its label stands for. */
async function samplesOf(domain: string, test: string, view: unknown, classes?: string[], more = {}): Promise<unknown> {
  const { data } = await loadConfig({ config: { domain, models: 'model.onnx', data: { test, ...more } } });
  const source = await domainNamed(domain).read.open(test, data);
  const mapping = classes && mapLabels({ labels: source.labels, outputs: classes.length, modelClassNames: classes });
  const samples: unknown[] = [];
  for await (const { label, load } of source.records()) {
    const loaded = await load(view);
    if ('unreadable' in loaded) samples.push(loaded);
    else
      samples.push([mapping?.outputOf[label], domain === 'image' ? loaded.bytes[0] : JSON.parse(String(loaded.bytes))]);
  }
  return samples;
}

const PHOTOS = { 'my photos/café.png': await png(11), 'my photos/b.png': await png(22), 'c.png': await png(33) };
const photos = {
  beside: PHOTOS,
  holds: '[0,11],[1,22]',
  read: (path, encoding) => samplesOf('image', path, VIEW, ['crème', 'dog'], { encoding }),
};

const REVIEWS = table('id|text|weight|label', '1|très bon, vraiment|0.5|good', '2|dull|1.25|bad', '3|fine|2.5|good');
const REVIEW_OBJECTS = REVIEWS.slice(1).map(([id, text, , label]) => ({ id: Number(id), text, label }));
const texts = {
  holds: '[1,["très bon, vraiment"',
  read: (path, encoding) => samplesOf('text', path, undefined, ['bad', 'good'], { encoding }),
};

async function readRows(path: string, encoding?: string): Promise<unknown> {
  const read = await readLabelledTable(path, { encoding });
  const columns = ['age', 'income', 'city'].map((name) => ({
    name,
    isText: holdsText(read, placeOf(read.names, name, 'The model')),
  }));
  return samplesOf('table', path, { columns }, ['no', 'yes'], { encoding });
}

const NODES = table(
  'id|size|weight|label|split',
  'zoé|1|0|red|train',
  'bo|0|0.5|blue|test',
  'cy|1|1.25|red|test',
  'di|2|1|red|train',
);
const EDGES = table('source|target', 'zoé|bo', 'bo|cy', 'cy|di');
const graph = {
  holds: '"edges":[[0,1],[1,2],[2,3]],"classNames":["blue","red"],"known":[[0,1],[3,1]]',
  read: (path, encoding) =>
    readGraph(dirname(path), { encoding }).then(({ stored, labels, strayEdges }) => [stored, labels, strayEdges]),
};

const DOCUMENTS = table('1|a café, with wings', '2|wings and drag', '3|heat in the wings');
const QUERIES = table('7|café wings', '8|heat, of wings', '9|drag of wings');
const QRELS = table('query-id|corpus-id|score', '7|1|2', '8|3|1', '9|2|1');
const ranked = (file: string, settings = (_path: string) => ({})) => ({
  file,
  beside: {
    ...(!/^corpus/.test(file) && { 'corpus.tsv': written(DOCUMENTS, '\t') }),
    ...(!/^queries/.test(file) && { 'queries.tsv': written(QUERIES, '\t') }),
    ...(!/^qrels/.test(file) && { 'qrels.tsv': written(QRELS, '\t') }),
  },
  holds: '"text":"café wings","candidates":[{"id":"1","text":"a café, with wings","grade":2',
  read: (path, encoding) =>
    samplesOf('retrieval', dirname(path), { attackedDocuments: 1 }, undefined, { ...settings(path), encoding }),
});

async function readPool(path: string, encoding?: string): Promise<unknown> {
  const { models, samples, cells, votes } = (await readFiles([path], { encoding })).results;
  // A matrix has the names of its samples or its models in the header.
  const names = [...models, ...samples.map(({ name }) => name)].map((name) => name.toLowerCase());
  return { names, values: [...cells.value], votes };
}
const scores = { holds: '"names":["zoé","base","q1","q2"],"values":[1,0.25,0.5,0]', read: readPool };
const SCORES = table('model|sample|score', 'zoé|q1|1', 'zoé|q2|0.5', 'base|q1|0.25', 'base|q2|0');
const VOTES = table('left|right|winner|voter', 'zoé|base|left|rené', 'base|zoé|zoé|al', 'base|zoé|tie|al');

const classes = {
  holds: '["crème","dog, big","owl"]',
  read: (path, encoding) => readClassNames(path, charsetOf({ encoding })),
};

const CHANGES = table(
  'file_name|label|challenge|source_index|fidelity|clean_prediction|prediction',
  'changed/ab12/3.png|0|ab12|3|0.95|0|1',
  'changed/ab12/1007.png|1|ab12|1007|0.875|1|1',
);
export const COLLECTION = {
  formatVersion: 1,
  ...{ name: 'café', domain: 'image', runId: 'run', digest: '0', seed: 0, minFidelity: 0.8 },
  classNames: ['crème', 'dog'],
  outputOf: [
    ['0', 0],
    ['1', 1],
  ],
  model: { name: 'model', sha256: '0', output: 'out', scores: 'logits' },
  preprocessing: {
    description: '',
    view: VIEW,
    encoding: {
      input: 'image',
      type: 'float32',
      layout: 'nchw',
      scale: 1 / 255,
      mean: [0],
      std: [1],
      channelOrder: 'rgb',
    },
  },
  challenges: [
    {
      ...{ id: 'ab12', description: '', family: 'noise', flipRate: 0.5, validShare: 1, coverage: 1, changed: 2 },
      recipe: { steps: [{ operator: 'gaussian_noise', parameters: { sigma: 10 } }] },
    },
  ],
  originals: [3, 1007].map((n, label) => ({
    file: `originals/${n}.png`,
    sourceIndex: n,
    key: n,
    label,
    prediction: label,
  })),
};
export const COLLECTION_FILES = {
  'collection.json': json(COLLECTION),
  'metadata.csv': written(CHANGES),
  'originals/3.png': await png(40),
  'originals/1007.png': await png(200),
  'changed/ab12/3.png': await png(190),
  'changed/ab12/1007.png': await png(210),
};
const collection = {
  isAlwaysUtf8: true,
  beside: COLLECTION_FILES,
  holds: '["crème","dog"],[0,1],[190,210]',
  async read(path: string): Promise<unknown> {
    const read = await readCollection(dirname(path));
    const sampleSet = await storedSamples(dirname(path), read);
    for await (const { places, samples } of sampleSet.changed(read.challenges[0], [])) {
      return [read.classNames, places, samples.map(({ data }) => data[0])];
    }
  },
};

const VOCABULARY = '[PAD]\n[UNK]\n[CLS]\n[SEP]\ncafé\n';
const tokenizer = { isAlwaysUtf8: true, read: (path) => readTokenizerFiles(dirname(path), 'model') };

export const READERS: Reader[] = [
  {
    name: 'a manifest',
    file: 'metadata.csv',
    content: table('file_name|weight|label', 'my photos/café.png|0.5|crème', 'my photos/b.png|1.5|dog', 'c.png|2|dog'),
    labels: [2],
    paths: [0],
    ...photos,
  },
  {
    name: 'a manifest of JSON lines',
    file: 'metadata.jsonl',
    content: jsonLines(...Object.keys(PHOTOS).map((path, i) => ({ path, label: i ? 'dog' : 'crème' }))),
    ...photos,
  },
  { name: 'sentences', file: 'reviews.csv', content: REVIEWS, labels: [3], ...texts },
  {
    name: 'pairs of sentences',
    file: 'pairs.tsv',
    content: table(
      'premise|hypothesis|label',
      'très bon, vraiment|it is good|good',
      'dull|it is fun|bad',
      'fine|so-so|good',
    ),
    delimiter: '\t',
    labels: [2],
    ...texts,
  },
  { name: 'sentences in JSON', file: 'reviews.json', content: json(REVIEW_OBJECTS), ...texts },
  { name: 'sentences in JSON lines', file: 'reviews.jsonl', content: jsonLines(...REVIEW_OBJECTS), ...texts },
  {
    name: 'a table',
    file: 'people.csv',
    content: [
      ['age', 'income', 'city', 'label'],
      ...range(30).map((i) => [`${20 + i}`, `${1234.5 * i - 12.25}`, i % 3 ? 'Paris' : 'Köln', i % 2 ? 'no' : 'yes']),
    ],
    labels: [3],
    holds: '[1,[20,-12.25,"Köln"]],[0,[21,1222.25,"Paris"]]',
    read: readRows,
  },
  {
    name: 'nodes',
    file: 'nodes.csv',
    content: NODES,
    labels: [3, 4],
    beside: { 'edges.csv': written(EDGES) },
    ...graph,
  },
  { name: 'edges', file: 'edges.csv', content: EDGES, beside: { 'nodes.csv': written(NODES) }, ...graph },
  {
    name: "a graph's splits",
    file: 'splits.csv',
    content: NODES.map((cells) => [cells[0], cells[4]]),
    labels: [1],
    beside: { 'nodes.csv': written(NODES.map((cells) => cells.slice(0, 4))), 'edges.csv': written(EDGES) },
    ...graph,
  },
  {
    name: "nodes in Cora's layout",
    file: 'g.content',
    content: NODES.slice(1).map((cells) => cells.slice(0, 4)),
    ...{ bare: true, delimiter: '\t', labels: [3] },
    beside: { 'g.cites': written(EDGES.slice(1), '\t'), 'splits.csv': 'id,split\nzoé,train\ndi,train\n' },
    ...graph,
  },
  { name: 'judgements', content: QRELS, delimiter: '\t', ...ranked('qrels.tsv') },
  {
    name: "TREC's judgements",
    content: QRELS.slice(1).map((cells) => cells.toSpliced(1, 0, '0')),
    ...{ bare: true, delimiter: ' ' },
    ...ranked('qrels.txt'),
  },
  {
    name: "a first stage's run",
    content: table(
      ...['7', '8', '9'].flatMap((id) => [`${id}|Q0|3|3|0.25|x`, `${id}|Q0|1|1|9.5|x`, `${id}|Q0|2|2|2.125|x`]),
    ),
    ...{ bare: true, delimiter: ' ' },
    ...ranked('run.txt', (candidates) => ({ candidates })),
  },
  { name: 'queries', content: QUERIES, bare: true, delimiter: '\t', ...ranked('queries.tsv') },
  { name: 'documents', content: [['doc_id', 'text'], ...DOCUMENTS], ...ranked('corpus.csv') },
  {
    name: 'documents in JSON lines',
    content: jsonLines(...DOCUMENTS.map(([_id, text]) => ({ _id, text }))),
    ...ranked('corpus.jsonl'),
  },
  {
    name: "TREC's documents",
    content: DOCUMENTS.map(([id, text]) => `<DOC>\n<DOCNO>${id}</DOCNO>\n<TEXT>${text}</TEXT>\n</DOC>\n`).join(''),
    ...ranked('corpus.sgml'),
  },
  {
    name: 'pairs of a query and a document',
    file: 'pairs.csv',
    content: table(
      'query|doc_id|document|label',
      ...DOCUMENTS.map(([id, text], i) => `café wings|${id}|${text}|${i ? 0 : '2.0'}`),
    ),
    holds: ranked('').holds,
    read: (path, encoding) => samplesOf('retrieval', path, { attackedDocuments: 1 }, undefined, { encoding }),
  },
  { name: 'a score matrix', file: 'scores.csv', content: table('model|q1|q2', 'zoé|1|0.5', 'base|0.25|0'), ...scores },
  {
    name: 'a matrix with a row for each sample',
    file: 'scores.csv',
    content: table('sample|zoé|base', 'q1|1|0.25', 'q2|0.5|0'),
    ...scores,
  },
  { name: 'a row for each score', file: 'scores.csv', content: SCORES, labels: [0], ...scores },
  {
    name: 'scores in JSON lines',
    file: 'scores.jsonl',
    content: jsonLines(...SCORES.slice(1).map(([model, sample, score]) => ({ model, sample, score: Number(score) }))),
    ...scores,
  },
  {
    name: 'votes',
    file: 'votes.csv',
    content: VOTES,
    labels: [0, 1, 2],
    holds: '"left":1,"right":0,"outcome":0,',
    read: readPool,
  },
  {
    name: "voters' epsilons",
    file: 'epsilons.csv',
    content: table('voter|epsilon', 'rené|1.5', 'al|0.25'),
    beside: { 'votes.csv': written(VOTES) },
    holds: '{"voter":"rené","votes":1,"epsilon":1.5}',
    read: async (epsilons, encoding) =>
      (await privatize(join(dirname(epsilons), 'votes.csv'), { epsilons, encoding })).spent,
  },
  { name: 'class names', file: 'labels.txt', content: 'crème\ndog, big\nowl\n', ...classes },
  {
    name: 'a table of class names',
    file: 'labels.csv',
    content: table('id|name', '0|crème', '1|dog, big', '2|owl'),
    ...classes,
  },
  {
    name: 'class names in JSON',
    file: 'config.json',
    content: json({ id2label: { 0: 'crème', 1: 'dog, big', 2: 'owl' } }),
    ...classes,
  },
  {
    name: 'a config',
    file: 'aeb.yaml',
    isAlwaysUtf8: true,
    content:
      'name: Café\nmodels:\n  - path: /net.onnx\n    mean: [0.5, 0.25, 0.5]\ndata:\n  test: /my photos/é\nsearch:\n  queries: 30000\n  racing: false\n',
    holds: '"test":["/my photos/é"]',
    read: (config) => loadConfig({ config }),
  },
  {
    name: "a worker's agents",
    file: 'agents.yaml',
    isAlwaysUtf8: true,
    content: 'zoé:\n  command: python agent.py\n  concurrency: 2\n',
    holds: '["zoé",{"command":"python agent.py"',
    read: async (path) => [...(await readAgentsFile(path))],
  },
  {
    name: 'a preprocessor_config.json',
    file: 'preprocessor_config.json',
    isAlwaysUtf8: true,
    content: json({ author: 'Zoé', size: 224, do_normalize: true, image_mean: [0.5, 0.25, 0.5], image_std: 0.5 }),
    holds: '"mean":[0.5,0.25,0.5]',
    read: (path) => readPreprocessorConfig(dirname(path), 'model'),
  },
  {
    name: 'a tokenizer.json',
    file: 'tokenizer.json',
    content: json({ model: { vocab: { café: 4 } } }),
    holds: '"café":4',
    ...tokenizer,
  },
  { name: 'a vocab.txt', file: 'vocab.txt', content: VOCABULARY, holds: '"café":4', ...tokenizer },
  { name: "a collection's table", file: 'metadata.csv', content: CHANGES, paths: [0], ...collection },
  { name: 'a collection.json', file: 'collection.json', content: json(COLLECTION), ...collection },
];

export const cleanText = ({ content, delimiter }: Reader): string =>
  typeof content === 'string' ? content : written(content, delimiter);
