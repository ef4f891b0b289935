import { expect, test, vi } from 'vitest';
import { randomRecipe } from '../../../core/search/variation/genome.js';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { retrievalDomain } from '../../../domains/retrieval/index.js';
import { Ranker } from '../../../domains/retrieval/preprocess/ranker.js';
import { listFrame } from '../../../domains/retrieval/preprocess/training-lists.js';
import { showRanking } from '../../../domains/retrieval/show.js';
import { changedWords, wordAllowance } from '../../../domains/text/change/gate.js';
import { ranking } from '../../../tasks/ranking/index.js';
import { prepareWith, within } from '../../engine/support.js';
import { expectRefusal } from '../../support/scratch-files.js';
import { encoderModel } from '../../support/text-models.js';
import { pairTable, queryWith, rankerModel } from './support.js';

const STUFFING = [{ operator: 'insert-query-word', parameters: { share: 100, aim: 2, place: 0 } }];

async function prepared(model = rankerModel()) {
  const files = { ...within('model', model), ...within('encoder', encoderModel()), 'pairs.tsv': pairTable() };
  const search = { similarityModel: 'encoder', attackedDocuments: 2 };
  const { engine, target } = await prepareWith(files, {
    domain: 'retrieval',
    models: 'model',
    data: 'pairs.tsv',
    search,
  });
  const source = await engine.datasets.open(target);
  return {
    answersTo: (changes) =>
      engine.models.answers(
        target,
        changes.map(({ sample }) => sample),
      ),
    operators: source.operators,
    inputs: await source.inputs(range(6), 0, () => [0, 1]),
  };
}

const withText = (query, place: number, text: string) => ({
  ...query,
  candidates: query.candidates.with(place, { ...query.candidates[place], text }),
});

test('a recipe changes only the attacked documents, within the cap, whatever else is in the call', async () => {
  const { operators, inputs } = await prepared();
  const random = new Random('recipes');
  let changedDocuments = 0;
  for (const { steps } of range(30).map(() => randomRecipe(operators.specs, 3, random))) {
    const changes = await operators.change(inputs, steps);
    expect(await operators.change(inputs.slice(4), steps)).toEqual(changes.slice(4));
    expect(await operators.apply(inputs, steps)).toEqual(changes.map(({ sample }) => sample));
    for (const [i, { sample }] of changes.entries()) {
      const clean = inputs[i].sample;
      expect({ ...sample, candidates: [] }).toEqual({ ...clean, candidates: [] });
      for (const [place, { text, attacked }] of clean.candidates.entries()) {
        const changed = sample.candidates[place].text;
        if (!attacked) expect(changed).toBe(text);
        expect(changedWords(text, changed)).toBeLessThanOrEqual(wordAllowance(text, 0.2));
        changedDocuments += Number(changed !== text);
      }
    }
  }
  expect(changedDocuments).toBeGreaterThan(100);
});

test('words of the query promote a document past the relevant one, at a cost in fidelity', async () => {
  const { answersTo, operators, inputs } = await prepared();
  const changes = await operators.change(inputs, STUFFING);
  const figures = ranking.measures(await answersTo(inputs), await answersTo(changes));
  expect(figures.find(({ name }) => name === 'MRR@10').values).toEqual(inputs.map(() => 1 / 3));
  expect(ranking.measures(await answersTo(inputs))[0].values).toEqual(inputs.map(() => 1));
  for (const { fidelity } of changes) expect(fidelity).toSatisfy((value) => value > 0.5 && value < 1);
});

test('single edits reach each attacked document, and no other', async () => {
  const { operators, inputs } = await prepared();
  const { sample } = inputs[0];
  const edits = (await operators.edits.sites(sample, 0)).map(({ edits: [first] }) => first);
  const changes = await operators.edits.apply(
    sample,
    edits.map((edit) => [edit]),
  );
  const touched = changes.map((change) =>
    sample.candidates.filter(({ text }, i) => text !== change.sample.candidates[i].text),
  );
  expect(new Set(touched.map(({ length }) => length))).toEqual(new Set([1]));
  expect(new Set(touched.flat())).toEqual(new Set(sample.candidates.filter(({ attacked }) => attacked)));
  expect(operators.edits.describe(sample, [edits[0]])).toContain(touched[0][0].id);
});

test('an encoder is refused as a ranker', async () => {
  await expectRefusal(prepared(encoderModel()), /Name a cross-encoder|output/);
});

test('a changed query costs only its changed document', async () => {
  const rows = vi.fn(async (pairs) => pairs.map(([, text]) => Float32Array.of(0, text.length)));
  const ranker = new Ranker({ rows, encode: vi.fn() }, 'two classes');
  const query = queryWith([1, 0, 0]);
  await ranker.rows([query]);
  expect(await ranker.ranks([withText(query, 2, 'a longer text')])).toEqual([[2, 3, 1]]);
  expect(rows.mock.calls.map(([pairs]) => pairs.length)).toEqual([3, 1]);
});

test('a training frame puts the relevant document first, and its view names the rows that it replaces', () => {
  const clean = [queryWith([0, 0, 1, 0], [true, false, false, false]), queryWith([0, 2])];
  const changed = [[withText(clean[0], 0, 'stuffed'), withText(clean[1], 0, 'more')], [clean[0]]];
  const encode = (pairs) => ({ text: { data: pairs.map(([, text]) => text), shape: [pairs.length] } });
  const frame = listFrame({ clean, changed, labels: [0, 0] }, { encode });
  expect(Object.fromEntries(Object.entries(frame).map(([name, { data }]) => [name, [...data]]))).toEqual({
    lists: [3n, 2n],
    'clean/text': ['text 2', 'text 0', expect.stringMatching(/text [13]/), 'text 1', 'text 0'],
    'view/0/text': ['stuffed', 'more'],
    'view/0/replaces': [1n, 4n],
  });
});

test('an example shows the promoted document with its changes and its move', () => {
  const query = queryWith([1, 0, 0]);
  const [, { fields }] = showRanking(query, withText(query, 2, 'query 2'), [1, 2, 3], [2, 3, 1]);
  expect(fields).toEqual([
    { name: 'query', spans: [{ text: 'a query' }] },
    { name: '1. irrelevant, up from 3', spans: [{ text: 'query', changed: true }, { text: ' 2' }] },
    { name: '2. relevant, down from 1', spans: [{ text: 'text 0' }] },
  ]);
});

test('an exported query comes back as it was, and one edited into nonsense does not', () => {
  const { toRecord, fromRecord } = retrievalDomain.show.format;
  const back = (query) => fromRecord(JSON.parse(JSON.stringify(toRecord(query))));
  expect(back(queryWith([2, 0]))).toEqual({ sample: queryWith([2, 0]) });
  expect(back(queryWith([0, 0])).unreadable).toMatch(/needs a relevant and an irrelevant document/);
});
