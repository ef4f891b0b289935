import fc from 'fast-check';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { bodyOf } from '../../../models/endpoint/request-template.js';
import { expectRefusal } from '../../support/scratch-files.js';
import { loaded, register, scoresIn, serve, texts } from './support.js';

const PETS = ['cat', 'dog', 'eel'];
const ranked = [
  { label: 'dog', score: 0.7 },
  { label: 'cat', score: 0.2 },
];

async function answerTo(body, settings, batch = texts('a')) {
  const server = await serve(() => ({ body }));
  register({ url: server.url, request: { inputs: ['{{text}}'] }, ...settings });
  return (await loaded()).answer(batch);
}

test("a user's text stays text, whatever it holds", () => {
  const pieces = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('{{key}}', '{{text}}', '$&', '"}', '\\'));
  const request = { whole: '{{text}}', within: 'Say: {{ text }}!', token: '{{key}}' };
  const staysText = (parts: string[]) => {
    const text = parts.join('');
    const body = bodyOf({ name: 'it', request, key: 'K', isBatch: false }, [new Map([['text', text]])]);
    expect(body).toEqual({ whole: text, within: `Say: ${text}!`, token: 'K' });
  };
  fc.assert(fc.property(fc.array(pieces), staysText), { seed: 1 });
});

test('a batch repeats the list nearest to each place, and rows keep their types and gaps', async () => {
  const server = await serve(() => ({ body: [0.1, 0.2] }));
  const request = { all: [{ rows: ['{{row}}'] }], lists: [['{{row.n}}', 1]], values: ['{{values}}'], fixed: [1] };
  register({ url: server.url, request, batch: 2, scores: '.' });
  const columns = [
    { name: 'n', type: 'number', cells: [1.5, null] },
    { name: 'town', type: 'text', cells: ['7', 'Ely'] },
  ];
  expect(scoresIn(await (await loaded()).answer({ columns }))).toEqual([[0.1], [0.2]]);
  expect(JSON.stringify(server.posts()[0].json)).toBe(
    '{"all":[{"rows":[{"n":1.5,"town":"7"},{"n":null,"town":"Ely"}]}],"lists":[[1.5,1],[null,1]],"values":[[1.5,"7"],[null,"Ely"]],"fixed":[1]}',
  );
});

test('a picture arrives with its exact pixels', async () => {
  const server = await serve(() => ({ body: [1, 0] }));
  register({ url: server.url, request: { url: 'data:image/png;base64,{{picture}}', w: '{{width}}' }, scores: '.' });
  const data = Uint8Array.from({ length: 18 }, (_, i) => 13 * i);
  await (await loaded()).answer({ pictures: [{ width: 3, height: 2, data }] });
  const { url, w } = server.posts()[0].json;
  const pixels = await sharp(Buffer.from(url.split(',')[1], 'base64'))
    .raw()
    .toBuffer();
  expect([w, [...pixels]]).toEqual([3, [...data]]);
});

test.each([
  [{ label: 'dog', p: [0.2, 0.7, 0] }, { scores: 'p' }],
  [{ predictions: [[0.2, 0.7, 0]] }, { scores: '$.predictions[0]' }],
  [{ predictions: [{ p: [0.2, 0.7, 0] }] }, { scores: 'predictions.*.p', batch: 4 }],
  [{ p: { eel: 0, dog: 0.7, cat: 0.2 } }, { scores: 'p', classes: PETS }],
  [ranked, { scores: '*.score', labels: '*.label', classes: PETS }],
  [[ranked], { scores: '*.*.score', labels: '*.*.label', classes: PETS, batch: 4 }],
  [
    { ids: [1, 0], p: [0.7, 0.2] },
    { scores: 'p', labels: 'ids', classes: PETS },
  ],
  [
    { labels: PETS, p: [0.2, 0.7, 0] },
    { scores: 'p', labels: false },
  ],
])('scores are read in the order of the classes: %j', async (body, settings) => {
  expect(scoresIn(await answerTo(body, settings))).toEqual([[0.2, 0.7, 0]]);
});

test('boxes are read as lists or by their edges, and a picture may have none', async () => {
  const found = [{ label: 'dog', score: 0.9, list: [1, 2, 3, 4], box: { r: 3, b: 4, l: 1, t: 2 } }];
  const paths = { scores: '*.score', labels: '*.label', classes: PETS };
  const plain = ([answer]) => Object.values(answer).flatMap(({ data, shape }) => [[...data], shape]);
  for (const boxes of ['*.list', ['l', 't', 'r', 'b'].map((edge) => `*.box.${edge}`)]) {
    expect(plain(await answerTo(found, { ...paths, boxes }))).toEqual([
      [1, 2, 3, 4],
      [1, 1, 4],
      [1],
      [1, 1],
      [0.9],
      [1, 1],
    ]);
    expect(plain(await answerTo([], { ...paths, boxes }))).toEqual([[], [1, 0, 4], [], [1, 0], [], [1, 0]]);
  }
});

test.each([
  [ranked, { scores: '*.score' }, /any order.*Set "labels" to "\*\.label"/],
  [ranked[0], { scores: 'score' }, /any order/],
  [{ labels: ['dog', 'cat'], p: [0.7, 0.2] }, { scores: 'p' }, /any order/],
  [ranked, { scores: '*.score', labels: '*.label' }, /by label.*"classes"/],
  [ranked, { scores: '*.score', labels: '*.label', classes: ['cat'] }, /label "dog", which is none of cat/],
  [{ p: { cat: -3 } }, { scores: 'p', classes: PETS }, /leaves classes out/],
  [{ error: 'busy' }, { scores: 'p' }, /nothing at "p": it is {"error":"busy"}/],
  [{ p: [0.1, null] }, { scores: 'p' }, /should be numbers/],
  [{ p: ['0.1'] }, { scores: 'p' }, /should be numbers/],
  [{ p: [] }, { scores: 'p' }, /no scores/],
  [{ p: [[1], [2]] }, { scores: 'p', batch: 4 }, /2 answers at "p" for a batch of 1/],
  [{ p: [1], l: [0], b: [[1, 2, 3]] }, { scores: 'p', labels: 'l', boxes: 'b' }, /four numbers/],
  [{ p: [1], l: [0], b: [] }, { scores: 'p', labels: 'l', boxes: 'b' }, /0 boxes, 1 labels, 1 scores/],
  ['<h1>Sign in</h1>', { scores: 'p' }, /no JSON \(<h1>Sign in/],
  [[1], { scores: '.', request: '{{picture}}' }, /place {{picture}}, and the samples have none/],
])('a reply or a request that does not fit is an error, and never a score: %j', (body, settings, message) =>
  expectRefusal(answerTo(body, settings), message),
);

test('the second text of a pair is never dropped', () =>
  expectRefusal(answerTo([1], { scores: '.' }, { texts: [['a', 'b']] }), /pairs of texts.*{{text2}}/));

test('another version, number of scores or request in mid-run is noticed', async () => {
  let body = { p: [1, 0], model: 'v1' };
  const server = await serve(() => ({ body }));
  const change = register({ url: server.url, request: '{{text}}', scores: 'p', modelVersion: 'model' });
  const { answer } = await loaded();
  await answer(texts('a'));
  body = { p: [1, 0], model: 'v2' };
  await expectRefusal(answer(texts('a')), /its version was "v1", and is now "v2"/);
  body = { p: [1, 0, 0], model: 'v1' };
  await expectRefusal(answer(texts('a')), /number of scores was 2, and is now 3/);
  change({ request: 'Other: {{text}}' });
  await expectRefusal(answer(texts('a')), /have changed since this run began/);
});

test.each([
  [{}, /names no model/],
  [{ scores: 'p' }, /has "scores" and no "request"/],
  [{ request: '{{text}}' }, /has no "scores"/],
  [{ request: '{{txt}}', scores: 'p' }, /unknown place {{txt}}.*"text"/],
  [{ request: { inputs: { '{ text }': null } }, scores: 'p' }, /no place for the sample.*with the quotes/],
  [{ request: { a: '{{text}}' }, scores: 'p', batch: 2 }, /list of one item/],
  [{ request: '{{text}}', scores: 'p', boxes: 'b' }, /no "labels"/],
  [{ model: 'm', headers: { a: '{{key}}' } }, /place for its key/],
  [{ model: 'm', headers: { a: 'b\nc: d' } }, /HTTP does not allow/],
  [{ model: 'm', keyVariable: 'AEB_TEST_UNSET_KEY' }, /AEB_TEST_UNSET_KEY, which is not set/],
  [{ model: 'm', maxCall: 3 }, /Did you mean "maxCalls"/],
])('settings that cannot work are refused before any call: %j', async (settings, message) => {
  const server = await serve(() => ({}));
  register({ url: server.url, ...settings });
  await expectRefusal(loaded(), message);
  expect(server.seen.requests).toEqual([]);
});
