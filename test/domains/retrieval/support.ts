import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { openQueries } from '../../../domains/retrieval/read/index.js';
import { ELEMENT, node, onnxFile, value, weight } from '../../support/onnx-models.js';
import { PRAISE, tokenizerFiles, VOCABULARY } from '../../support/text-models.js';

const TOPICS = 'movie story music ending script acting dinner hotel friends evening town'.split(' ');
const axis = (name: string, which: number) => weight(name, [1], BigInt64Array.of(BigInt(which)));

/** A cross-encoder that counts the query's words in the document, so one that is stuffed with them wins. */
export function rankerModel(): Record<string, string | Uint8Array> {
  const size = VOCABULARY.length;
  const matters = (word: number): number => Number(TOPICS.includes(VOCABULARY[word]));
  const directions = Float32Array.from({ length: size * size }, (_, i) =>
    i % (size + 1) === 0 ? matters(i % size) : 0,
  );
  const bagOf = (part: string) => [
    node('Unsqueeze', [`in_${part}`, 'last_axis'], `${part}_column`),
    node('Mul', ['words', `${part}_column`], `${part}_words`),
    node('ReduceSum', [`${part}_words`, 'tokens_axis'], part, { keepdims: 0 }),
  ];
  const model = onnxFile({
    inputs: ['input_ids', 'attention_mask', 'token_type_ids'].map((name) => value(name, 'int64', ['batch', 'tokens'])),
    weights: [weight('directions', [size, size], directions), axis('tokens_axis', 1), axis('last_axis', 2)],
    nodes: [
      node('Gather', ['directions', 'input_ids'], 'words'),
      node('Cast', ['attention_mask'], 'mask', { to: ELEMENT.float32 }),
      node('Cast', ['token_type_ids'], 'in_document', { to: ELEMENT.float32 }),
      node('Sub', ['mask', 'in_document'], 'in_query'),
      ...bagOf('query'),
      ...bagOf('document'),
      node('Mul', ['query', 'document'], 'shared'),
      node('ReduceSum', ['shared', 'tokens_axis'], 'logits'),
    ],
    outputs: [value('logits', 'float32', ['batch', 1])],
  });
  return { 'model.onnx': model, ...tokenizerFiles() };
}

/** The relevant document has both of a query's words, and praise. Of the three others, two have one of the words. */
export function pairTable(): string {
  const pairs = TOPICS.flatMap((a) => TOPICS.filter((b) => b !== a).map((b) => [a, b]));
  const rows = pairs.flatMap(([a, b], query) => {
    const random = new Random('ranking', query);
    const [c, d] = random.shuffled(TOPICS.filter((topic) => topic !== a && topic !== b));
    const documents = [
      [a, b, random.pick(PRAISE)],
      [a, c, 'long'],
      [d, b, 'long'],
      [c, d, 'long'],
    ];
    return range(4).map((place) => {
      const [first, second, verdict] = documents[place];
      return `the ${a} and the ${b}\twe all said the ${first} was ${verdict} after the ${second} and so we said on monday\t${Number(place === 0)}\n`;
    });
  });
  return `query\tdocument\tlabel\n${rows.join('')}`;
}

/** A query whose documents are named a, b, c and so on. Those that are not relevant are attacked. */
export function queryWith(grades: number[], attacked = grades.map((grade) => grade === 0)) {
  const candidates = grades.map((grade, i) => ({
    id: String.fromCharCode(97 + i),
    text: `text ${i}`,
    grade,
    attacked: attacked[i],
  }));
  return { id: 'q', text: 'a query', candidates, idealGrades: grades.filter(Boolean).sort((a, b) => b - a) };
}

/** The usable queries at `path`, and why each of the others is set aside. */
export async function readAll(path: string, settings: object = {}, role: 'test' | 'train' = 'test') {
  const data = { test: [], train: [], groups: [], splitSeed: 0, maxUnreadable: 1, ...settings };
  const [queries, setAside] = [[], []];
  for await (const record of (await openQueries(path, data, role)).records()) {
    const loaded = await record.load({ attackedDocuments: 1 });
    if ('unreadable' in loaded) setAside.push(`${record.name}: ${loaded.unreadable}`);
    else queries.push({ ...JSON.parse(Buffer.from(loaded.bytes).toString()), groups: record.groups });
  }
  return { queries, setAside };
}
