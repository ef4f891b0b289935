import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { range } from '../../core/util/arrays.js';
import { privatize } from '../../pool/privatize.js';
import { readFiles } from '../../pool/readers/index.js';
import { rowsOf } from '../../pool/results/results.js';
import { expectRefusal, fileWith, folderWith } from '../support/scratch-files.js';
import { sharedPath, testWithData } from '../support/shared-data.js';

const read = async (path, options = {}) => (await readFiles([path], options)).results;
const jsonl = (records) => records.map((record) => JSON.stringify(record)).join('\n');
const parquet = (columns, index = []) =>
  new Uint8Array(
    parquetWriteBuffer({
      columnData: Object.entries(columns).map(([name, data]) => ({ name, data })),
      kvMetadata: [{ key: 'pandas', value: JSON.stringify({ index_columns: index }) }],
    }),
  );
const listed = ({ models, samples, cells }) =>
  rowsOf(cells, models.length).flatMap((row, i) =>
    row.samples.map((j, at) => `${models[i]} ${samples[j].name} ${row.values[at]}`),
  );

describe('tables', () => {
  test.each([
    ['wide.csv', 'model,q1,q2\nA,1,0.5\nB,,0\n'],
    ['pandas.csv', ',model,q1,q2\n0,A,1.0,0.5\n1,B,NaN,0.0\n'],
    ['r.csv', '"","q1","q2"\n"A",TRUE,0.5\n"B",NA,FALSE\n'],
    ['excel.csv', '\ufeffResults;;\r\nModell;q1;q2\r\nA;100%;0,5\r\nB;;0\r\n;;\r\n'],
    ['long.tsv', 'Model\tSample ID\tScore\nA\tq1\tpass\nA\tq2\t0\nA\tq2\t1\nB\tq2\t0\nB\tq1\t\n'],
    ['tall.csv', 'A,B,item\n1,,q1\n0.5,0,q2\n'],
    ['numbered.csv', ',llm,q1,q2\n0,A,1,0.5\n1,B,,0\n'],
    ['frame.parquet', parquet({ q1: [1, null], q2: [0.5, 0], __index_level_0__: ['A', 'B'] }, ['__index_level_0__'])],
    [
      'long.parquet',
      parquet({ model: ['A', 'A', 'B'], sample: ['q1', 'q2', 'q2'], score: [1, 0.5, 0], tags: [['x'], [], ['y']] }),
    ],
    ['spare.csv', 'model,id,f1\nA,q1,1\nA,q2,.5\nB,q2,0\n'],
    [
      'long.jsonl',
      jsonl([
        { model: 'A', sample: 'q1', correct: true, log: { turns: [] } },
        { model: 'A', sample: 'q2', correct: 0.5 },
        { model: 'B', sample: 'q2', correct: false },
      ]),
    ],
    [
      'wide.json',
      JSON.stringify([
        { model: 'A', q1: 1, q2: 0.5 },
        { model: 'B', q2: 0 },
      ]),
    ],
  ])('%s reads like the others', async (name, content) => {
    expect(listed(await read(fileWith(name, content)))).toEqual(['A q1 1', 'A q2 0.5', 'B q2 0']);
  });

  test('a model in another letter case is the same model, and a warning says so once', async () => {
    const { results, warnings } = await readFiles(
      [fileWith('a.csv', 'left,right,winner\nBase,B,base\nBASE,B,B\nB,BASE,tie\n')],
      {},
    );
    expect([results.models, results.votes.map(({ outcome }) => outcome)]).toEqual([
      ['Base', 'B'],
      [1, 0, 0.5],
    ]);
    expect(warnings).toEqual([expect.stringMatching(/line 3: "BASE" is taken for the model "Base"/)]);
  });

  test.each([
    ['a.csv', 'model,q1\n\xa3\xf3d\x9f,1\nB,0\n'],
    ['a.jsonl', '{"model":"\xa3\xf3d\x9f","q1":1}\n'],
    ['a.json', '[{"model":"\xa3\xf3d\x9f","q1":1}]'],
  ])('%s is read in the encoding that is named, and in no other', async (name, bytes) => {
    const file = fileWith(name, Buffer.from(bytes, 'latin1'));
    expect((await read(file, { encoding: 'windows-1250' })).models[0]).toBe('Łódź');
    await expectRefusal(read(file), /--encoding/);
  });

  test('--model does not merge the models that a table names', () =>
    expectRefusal(
      read(fileWith('a.csv', 'model,sample,value\nA,q1,1\nB,q1,0\n'), { model: 'M' }),
      /differ in "model"/,
    ));

  test('samples keep their text, tags and source, and grades follow their levels', async () => {
    const file = fileWith(
      'a.jsonl',
      jsonl([{ llm: 'A', id: 7, grade: 'Good', text: 'Why\0?', tags: ['x', 'y'], source: 'quiz' }]),
    );
    const results = await read(file, { levels: ['bad', 'fair', 'good'], columns: { model: 'llm' }, tags: ['mine'] });
    expect(results.samples).toEqual([{ source: 'quiz', name: '7', text: 'Why\ufffd?', tags: ['mine', 'x', 'y'] }]);
    expect(listed(results)).toEqual(['A 7 2']);
  });

  test.each([
    ['model,q1,q2\nA,1,good\nB,0,0\n', /line 2, column "q2": "good" is no result.*--levels/],
    ['model,q1,q2\nA,1,Infinity\nB,0,0\n', /is no result/],
    ['model,q1,q1\nA,1,0\nB,0,0\n', /two columns named "q1"/],
    ['model,q1,q2\nA,1,0\nA,0,0\n', /lines 2 and 3.*two rows/],
    ['model,q1,q2\nA,1,0\nB,0,0\nC,1', /line 4: 2 cells under a header of 3/],
    ['model,q1,q2\nA,1,0\n,0,0\n', /line 3: the model is empty/],
    ['model,sample,value\nA,q1,\n', /holds no results/],
    ['model,q1,Unnamed: 2\nA,1,0\nB,0,0\n', /line 2: column 3 has a value and no name/],
    ['sample,A,,B\nq1,1,0,1\nq2,1,0,0\n', /line 2: column 3 has a value and no name/],
    ['model,sample,metric,value\nA,q1,f1,1\nA,q1,seconds,9\n', /lines 2 and 3.*differ in "metric"/],
    ['sample,value\nq1,1\n', /--model/],
    ['model,sample,f1,seconds\nA,q1,1,2\n', /--column value=NAME/],
    ['left,right,winner\nA,B,C\n', /line 2: the winner "C" is neither model/],
    ['left,right,winner,epsilon\nA,B,left,0\n', /line 2: epsilon has to be above 0/],
  ])('a mistake names its place: %j', (content, message) => expectRefusal(read(fileWith('bad.csv', content)), message));

  test("a winner is a side, a tie or a model's name, which goes first", async () => {
    const outcomes = async (text) => (await read(fileWith('v.csv', text))).votes.map(({ outcome }) => outcome);
    expect(await outcomes('model_a,model_b,winner\nX,Y,model_b\nX,Y,tie (bothbad)\nX,Y,X\nB,A,A\nX,X,tie\n')).toEqual([
      0, 0.5, 1, 0,
    ]);
    expect(await outcomes('winner,loser\nX,Y\nY,X\n')).toEqual([1, 1]);
  });
});

describe('harnesses', () => {
  test('a log of lm-evaluation-harness takes its model and direction from the summary, and one filter', async () => {
    const record = (filter, wer) => ({
      doc_id: 0,
      doc: { question: 'Q', subject: 'law' },
      resps: [],
      filter,
      metrics: ['bleu', 'wer'],
      bleu: ['a', 'b'],
      wer,
    });
    const folder = folderWith({
      'samples_my_task_2025-01-02T03-04-05.6.jsonl': jsonl([record('strict', 3), record('loose', 2)]),
      'results_2025-01-02T03-04-05.6.json': JSON.stringify({
        model_name: 'M',
        higher_is_better: { my_task: { wer: false } },
      }),
    });
    const results = await read(folder);
    expect([listed(results), results.samples]).toEqual([
      ['M 0 3'],
      [{ source: 'my_task', name: '0', text: 'Q', tags: ['subject:law'] }],
    ]);
    expect(results.scales.get('my_task')).toMatchObject({ lowerIsBetter: true, metric: 'wer,strict' });
    expect(listed(await read(folder, { metric: 'wer,loose' }))).toEqual(['M 0 2']);
    await expectRefusal(read(folder, { metric: 'acc' }), /"wer,strict", "wer,loose"/);
  });

  test('both forms of an Inspect log average the epochs, and leave out what has no score', async () => {
    const header = { eval: { model: 'M', task: 'quiz' } };
    const input = [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: [{ type: 'text', text: 'Q' }] },
    ];
    const samples = [
      ...['C', 'P'].map((value) => ({ id: 1, input, scores: { match: { value } } })),
      { id: 2, input, error: {} },
    ];
    const members = Object.fromEntries(
      [['header.json', header], ...samples.map((each, i) => [`samples/${i}.json`, each])].map(([name, value]) => [
        name,
        strToU8(JSON.stringify(value)),
      ]),
    );
    for (const file of [
      fileWith('log.json', JSON.stringify({ ...header, samples })),
      fileWith('log.eval', zipSync(members)),
    ]) {
      const { results, warnings } = await readFiles([file], {});
      expect([listed(results), results.samples[0].text, warnings[0]]).toEqual([
        ['M 1 0.75'],
        'Q',
        expect.stringMatching(/1 samples have no score/),
      ]);
    }
    await expectRefusal(read(fileWith('cut.eval', zipSync(members).slice(0, 90))), /truncated/);
  });

  testWithData('real logs and votes have their known counts', async () => {
    const inspect = await read(sharedPath('scores/inspect'));
    expect(rowsOf(inspect.cells, 2).map(({ values }) => values.join(''))).toEqual(['100', '11111']);
    const harness = await read(sharedPath('scores/lm-eval'));
    expect([harness.models[0], harness.cells.value.join('')]).toEqual([
      expect.stringMatching(/^RylanSchaeffer\//),
      '0000000000',
    ]);
    const { votes, models, samples } = await read(sharedPath('scores/llmfao-crowd-comparisons.csv'));
    expect([1, 0, 0.5].map((share) => votes.filter(({ outcome }) => outcome === share).length)).toEqual([
      2911, 2549, 3471,
    ]);
    expect([models.length, samples.length, new Set(votes.map(({ voter }) => voter)).size]).toEqual([59, 13, 124]);
  });
});

describe('privatize', () => {
  const votes = (count) =>
    ['winner,loser,voter,comment', ...range(count).map((i) => `Z,=A,${i % 2 ? 'odd' : 'even'},Z was better`)].join(
      '\n',
    );

  test("answers flip at each voter's own rate, and nothing else in the file tells them", async () => {
    const { file, spent } = await privatize(fileWith('v.csv', votes(4000)), {
      epsilon: Math.log(3),
      epsilons: { odd: 8 },
    });
    const text = readFileSync(file, 'utf8');
    expect(text).not.toMatch(/better|^Z|^=/m);
    const { models, votes: noisy } = await read(file);
    const flipped = (who) => noisy.filter(({ voter, outcome }) => voter === who && outcome === 1).length / 2000;
    expect(models).toEqual(['=A', 'Z']);
    // Six standard errors.
    expect(Math.abs(flipped('even') - 0.25)).toBeLessThan(0.06);
    expect(flipped('odd')).toBeLessThan(0.01);
    expect(spent[0]).toEqual({ voter: 'odd', votes: 2000, epsilon: 16_000 });
  });

  test('asked again it repeats its answers, and a fresh file gets other noise', async () => {
    const folder = folderWith({ 'few.csv': votes(200), 'more.csv': votes(300) });
    const text = async (name, out, epsilon = 0.5) =>
      readFileSync((await privatize(join(folder, name), { epsilon, out: join(folder, out) })).file, 'utf8');
    const first = await text('few.csv', 'a.csv');
    expect(await text('few.csv', 'b.csv')).not.toBe(first);
    const grown = await text('more.csv', 'a.csv');
    expect([grown.startsWith(first), grown.trim().split('\n').length]).toEqual([true, 301]);
    await expectRefusal(text('few.csv', 'a.csv', 2), /at another epsilon/);
    await expectRefusal(text('a.csv', 'c.csv'), /private already/);
    await expectRefusal(text('few.csv', 'few.csv'), /not a file of private votes/);
    await expectRefusal(text('few.csv', 'd.csv', 0), /above 0/);
    expect(readFileSync(join(folder, 'few.csv'), 'utf8')).toBe(votes(200));
  });
});
