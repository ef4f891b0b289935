import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Bm25, TopK } from '../../../domains/retrieval/read/bm25.js';
import { queriesFingerprint } from '../../../domains/retrieval/read/index.js';
import { expectRefusal, fileWith, folderWith } from '../../support/scratch-files.js';
import { sharedPath, testWithData } from '../../support/shared-data.js';
import { repoPath } from '../../support/stack.js';
import { readAll } from './support.js';

const DOCUMENTS = [
  ['1', 'Wings', 'lift from a wing & "flaps"'],
  ['2', '', 'wing wing drag'],
  ['3', 'Heat', 'heat in a wing'],
  ['4', '', 'nothing to see'],
];
const QUERIES = [
  ['1', 'wing lift'],
  ['2', 'heat'],
];
const lines = (rows: string[][], write: (...cells: string[]) => string): string =>
  `${rows.map((row) => write(...row)).join('\n')}\n`;

const BEIR = {
  'corpus.jsonl': lines(DOCUMENTS, (_id, title, text) => JSON.stringify({ _id, title, text, metadata: {} })),
  'queries.jsonl': lines(QUERIES, (_id, text) => JSON.stringify({ _id, text })),
  'qrels/test.tsv': 'query-id\tcorpus-id\tscore\n1\t1\t2\n1\t4\t1\n2\t4\t1\n',
};
const QRELS = '1 0 1 2\n1 0 4 1\n1 0 3 -2\n2 0 4 1\n';
const COLLECTIONS = {
  BEIR,
  'a table with its columns in another order': {
    ...BEIR,
    'qrels/test.tsv': 'score;doc_id;qid\n2,0;1;1\n1,0;4;1\n1,0;4;2\n',
  },
  'MS MARCO': {
    'collection.tsv.gz': gzipSync(lines(DOCUMENTS, (id, title, text) => `${id}\t${title} ${text}`)),
    'queries.dev.tsv': lines(QUERIES, (id, text) => `${id}\t${text}`),
    'queries.train.tsv': '9\tanother\n',
    'qrels.dev.tsv': QRELS.replaceAll(' ', '\t'),
  },
  TREC: {
    'docs.sgml': lines(
      DOCUMENTS,
      (id, title, text) =>
        `<DOC>\n<DOCNO> ${id} </DOCNO><DATE>1990</DATE>\n<HEADLINE>${title}</HEADLINE>\n<TEXT>\n<P>${text.replace('&', '&amp;')}</P>\n</TEXT>\n</DOC>`,
    ),
    'topics.txt': lines(
      QUERIES,
      (id, text) => `<top>\n<num> Number: 00${id}\n<title> Topic: ${text}\n\n<desc> Description:\nmore\n</top>`,
    ),
    'qrels.txt': `\uFEFF${QRELS.replaceAll('\n', ' \r\n\r\n')}`,
  },
  Cranfield: {
    'cran.all.1400': lines(
      DOCUMENTS,
      (id, title, text) => `.I ${id}\n.T\n${title}\n.A\nsomeone\n.W\n${title}\n${text.replace(' ', '\n.A\n')}`,
    ),
    'cran.qry': lines(QUERIES, (id, text) => `.I 0${id}7\r\n.W\r\n${text}\r`),
    cranqrel: '1 1 3 \n1 4 4 \n1 3 -1 \n2 4 4',
  },
};

test.each(Object.keys(COLLECTIONS))('a collection laid out as %s does gives the same queries', async (layout) => {
  expect(await readAll(folderWith(COLLECTIONS[layout]))).toEqual({
    queries: [
      {
        id: '1',
        text: 'wing lift',
        candidates: [
          { id: '1', text: 'Wings lift from a wing & "flaps"', grade: 2, attacked: false },
          { id: '2', text: 'wing wing drag', grade: 0, attacked: true },
          { id: '3', text: 'Heat heat in a wing', grade: 0, attacked: false },
        ],
        idealGrades: [2, 1],
      },
    ],
    setAside: ['query 2: none of its 1 candidates is judged relevant'],
  });
});

test.each([
  ['TREC', '1 Q0 2 1 0.5 tag\n1 Q0 4 2 9 tag\n1 Q0 3 3 0.7 tag\n1 Q0 4 4 0.1 tag\n'],
  ['MS MARCO', '1\t2\t3\n1\t4\t1\n1\t3\t2\n'],
])('a %s run gives the candidates, best first, down to the depth', async (_, run) => {
  const folder = folderWith({ ...BEIR, run });
  const { queries } = await readAll(join(folder, 'qrels/test.tsv'), { candidates: join(folder, 'run'), depth: 2 });
  expect(queries.map(({ candidates }) => candidates.map(({ id }) => id))).toEqual([['4', '3']]);
});

test.each([
  [{ 'qrels/test.tsv': '1\t1\t1\n1\t2\tgood\n' }, /test.tsv, line 2: .* is not "query 0 document grade"/],
  [{ 'qrels/test.tsv': '1\t1\t1\n1\t1\t0\n' }, /line 2: document "1" already has another grade/],
  [{ 'qrels/test.tsv': '' }, /is empty/],
  [{ 'qrels/test.tsv': '7\t1\t1\n' }, /queries.jsonl has none of the queries .* such as "7"/],
  [{ 'qrels/test-2.tsv': '' }, /several files of judgements.*data.test/],
  [{ 'docs.tsv': '' }, /several files of documents.*data.documents/],
  [{ 'corpus.jsonl': '<DOC>\n<DOCNO>1</DOCNO>\n<TEXT>wing' }, /ends inside a record/],
  [{ run: '1 Q0 77 1 1 tag\n' }, /not all of the documents .* such as "77"/],
  [{ run: '5 Q0 1 1 1 tag\n' }, /run has none of the queries/],
  [{ run: '1 1 0.93\n' }, /0.93 is no rank/],
])('%j is refused with its cause', async (files, message) => {
  const folder = folderWith({ ...BEIR, ...files });
  await expectRefusal(readAll(folder, 'run' in files ? { candidates: join(folder, 'run') } : {}), message);
});

test('a table of pairs is grouped by query, and every query is accounted for', async () => {
  const table =
    'Question;Answer;Label;Site\nred sky;blue sea;0;a\nno hit;this;0;b\nred sky;a sky;1;a\nred sky;red sky;;a\nred sky;a sky;1;a\n;x;1;c\nall;this;true;c\n';
  const { queries, setAside } = await readAll(fileWith('pairs.csv', table), { groups: ['site'] });
  expect(queries).toMatchObject([
    {
      groups: { site: 'a' },
      candidates: [
        { text: 'red sky', attacked: true },
        { text: 'a sky', grade: 1 },
        { text: 'blue sea', attacked: false },
      ],
    },
  ]);
  expect(setAside).toEqual([
    'query 2: none of its 1 candidates is judged relevant',
    'query 3: its text is empty',
    'query 4: it has no irrelevant candidate to promote',
  ]);
});

test.each([
  ['query,document,label\nq,d,0.5\n', /line 2: "0.5" is no grade/],
  ['query,document,label\nq,d,0\nq,d,1\n', /line 3: .* another grade/],
  ['query,body,label\nq,d,0\n', /data.documentColumn/],
])('the table %j is refused with its cause', async (table, message) => {
  await expectRefusal(readAll(fileWith('pairs.csv', table)), message);
});

test('a folder gives each role its own judgements, and one file named for both gives each a half', async () => {
  const folder = repoPath('examples/retrieval/data');
  const idsOf = async (path: string, role): Promise<string[]> => {
    const { queries, setAside } = await readAll(path, { test: [path], train: [path] }, role);
    return [...queries.map(({ id }) => `query ${id}`), ...setAside.map((line) => line.split(':')[0])];
  };
  expect([(await idsOf(folder, 'test')).length, (await idsOf(folder, 'train')).length]).toEqual([80, 40]);
  const halves = await Promise.all(['test', 'train'].map((role) => idsOf(join(folder, 'qrels/test.tsv'), role)));
  expect(halves.flat().sort()).toEqual((await idsOf(folder, 'test')).sort());
  expect(Math.min(...halves.map(({ length }) => length))).toBeGreaterThan(25);
});

test('the two halves of one file are never taken for the same data', async () => {
  const path = fileWith('pairs.csv', 'query,document,label\n');
  const data = { test: [path], train: [path], groups: [] };
  expect(await queriesFingerprint(path, data, 'test')).not.toBe(await queriesFingerprint(path, data, 'train'));
});

test('BM25 follows its formula, and reads a plural as its singular', () => {
  const bm25 = new Bm25(['the wings', 'drag']);
  for (const document of ['wing wing lift', 'drag', 'heat flow']) bm25.count(document);
  const expected = (Math.log(1 + 2.5 / 1.5) * 2) / (2 + 0.9 * (0.6 + (0.4 * 3) / 2));
  expect([...bm25.scores('wing wing lift')]).toEqual([[0, expect.closeTo(expected, 12)]]);
  expect([0, 1].map((query) => bm25.score('wing wing lift', query))).toEqual([expect.closeTo(expected, 12), 0]);
});

test('the leaders do not depend on the order in which documents come', () => {
  const offers = Object.entries({ c: 1, a: 1, d: 2, b: 1, e: 0 });
  for (const order of [offers, offers.toReversed()]) {
    const leaders = new TopK(3);
    for (const [id, score] of order) leaders.offer({ id }, score);
    expect(leaders.items.map(({ id }) => id)).toEqual(['d', 'a', 'b']);
  }
});

testWithData('WikiQA is read as published, with its stray quotes', async () => {
  const { queries, setAside } = await readAll(sharedPath('ranking/wikiqa/WikiQA-test.tsv'));
  const answered = setAside.filter((reason) => reason.includes('no irrelevant candidate'));
  expect([queries.length + answered.length, queries.length + setAside.length]).toEqual([243, 633]);
});

testWithData("Cranfield's judgements meet their own queries, so BM25 finds most of them an answer", async () => {
  const { queries, setAside } = await readAll(sharedPath('ranking/cranfield'));
  expect(queries.length + setAside.length).toBe(225);
  expect(queries.length).toBeGreaterThan(190);
  expect(queries[0].candidates.find(({ id }) => id === '184')).toMatchObject({ grade: 3 });
});
