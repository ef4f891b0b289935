import { expect, test } from 'vitest';
import { range } from '../../core/util/arrays.js';
import { ResultFiles } from '../../pool/files.js';
import { readFiles } from '../../pool/readers/index.js';
import { expectRefusal, folderWith } from '../support/scratch-files.js';
import { COMMITS, INPUTS, inspectLog, lmEvalLog, PASSES, perplexityLogs, REVISIONS, right } from './logs.js';

const rank = (files, options = {}, query = {}) => new ResultFiles(folderWith(files), options).rank(query);
const scores = ({ ranking }) => ranking.map(({ model, score }) => `${model} ${score.toFixed(2)}`);
const read = async (files) => (await readFiles([folderWith(files)], {})).results;

test.each([
  [
    'revisions are models of their own',
    REVISIONS,
    ['lab/tiny@step9000 0.90', 'lab/other 0.50', 'lab/tiny@step100 0.20'],
  ],
  ['so are commits of one branch', COMMITS, ['lab/tiny 0.90', 'lab/tiny@bbbbbbb 0.20']],
  ['passes count as their mean', PASSES, ['M 0.60', 'N 0.50']],
  ['other inputs under the same ids are other samples', INPUTS, ['M 0.90', 'N 0.50']],
])('%s', async (_, files, expected) => expect(scores(await rank(files))).toEqual(expected));

test("a model's name has what changes its answers, in either form, and no secret", async () => {
  const { models } = await read({
    ...lmEvalLog(1, 'pretrained=M,dtype=auto,device=cuda:1,trust_remote_code=True,token=hf_abc', right(1)),
    ...lmEvalLog(2, 'pretrained=M,load_in_4bit=True', right(1), { prefix: 'mine' }),
    ...lmEvalLog(3, { pretrained: 'M', load_in_4bit: true, batch_size: 8 }, right(1)),
    ...lmEvalLog(4, 'pretrained=M,peft=lora', right(1), { summary: { model_name: 'lora', chat_template: '{{ x }}' } }),
    ...lmEvalLog(5, 'model=M,base_url=http://a:b@c/v1,api_key=abc', right(1), { config: { gen_kwargs: 'top_p=0.90' } }),
    ...inspectLog(1, 'M', 1, {
      header: { task: 'other', model_generate_config: { reasoning_effort: 'low', max_connections: 9 } },
    }),
  });
  expect(models.sort()).toEqual([
    'M',
    'M (load_in_4bit=true)',
    'M (reasoning_effort=low)',
    'M (top_p=0.9)',
    'lora (chat_template=true, pretrained=M)',
  ]);
});

test("a task with other arguments is another source, which the task's name still selects", async () => {
  const at = (level) => ({ header: { task_args: { level, subset: null } } });
  const files = {
    ...inspectLog(1, 'M', 36, at('easy')),
    ...inspectLog(2, 'N', 32, at('easy')),
    ...inspectLog(3, 'O', 12, at('hard')),
    ...inspectLog(4, 'P', 4, at('hard')),
    ...lmEvalLog(5, 'pretrained=Q', right(1), { summary: { 'n-shot': { quiz: 5 } } }),
  };
  const board = await rank(files, {}, { sources: ['quiz'] });
  expect(board.byGroup.map(({ sources }) => sources)).toEqual([['quiz (level=easy)'], ['quiz (level=hard)']]);
  expect([scores(board), board.notComparable]).toEqual([['M 0.90', 'N 0.80', 'O 0.30', 'P 0.10'], ['Q']]);
});

test('results of different scorers are never ranked together', async () => {
  const files = { ...inspectLog(1, 'M', 36), ...inspectLog(2, 'N', 20, { scorer: 'includes' }) };
  await expectRefusal(rank(files), /2_quiz.json scores "quiz" by includes.*earlier file by match.*--metric/);
  const graded = (model) => ({ header: { scorers: [{ name: 'match', options: { model } }] } });
  const board = await rank({ ...inspectLog(1, 'M', 36, graded('mild')), ...inspectLog(2, 'N', 20, graded('strict')) });
  expect(board.notComparable).toEqual(['M', 'N']);
});

test("Python's NaN and Infinity in a log are missing results, and stay as they are in a text", async () => {
  const logs = {
    ...lmEvalLog(1, 'pretrained=M', (id) => ({ acc: id < 2 ? '?' : 1, other: 0 }), { summary: { stderr: '?' } }),
    ...inspectLog(1, 'N', 30, { header: { task: 'other' }, input: 'Is "NaN" \\' }),
  };
  const files = Object.entries(logs).map(([name, text]) => [
    name,
    text.replaceAll('"?"', '-Infinity').replaceAll('"I"', 'NaN'),
  ]);
  const { results, warnings } = await readFiles([folderWith(Object.fromEntries(files))], {});
  expect([results.cells.value.join(''), results.samples[0].text]).toEqual(['1'.repeat(30 + 38), 'Is "NaN" \\0']);
  expect(warnings.join()).toMatch(/10 samples have no score.*2 samples have no finite acc/);
});

test("epochs count as the task's reducer says", async () => {
  const reductions = [{ scorer: 'match', samples: range(40).map((id) => ({ sample_id: id, value: Number(id < 30) })) }];
  const header = { config: { epochs: 4, epochs_reducer: ['pass_at_2'] } };
  const { cells, scales } = await read(inspectLog(1, 'M', 10, { header, more: { reductions } }));
  expect([cells.value.filter(Boolean).length, scales.get('quiz').metric]).toEqual([30, 'match,pass_at_2 of 4']);
});

test.each([
  ['perplexity', (value) => value, {}],
  ['perplexity', (value) => value, { lowerIsBetter: true }],
  ['word_perplexity', (value) => [20 * value, 20], {}],
  ['perplexity', (value) => Math.exp(-value), {}],
])('the model with the least %s is first (%#)', async (metric, written, options) => {
  for (const method of [undefined, 'mean']) {
    const { ranking } = await rank(perplexityLogs(metric, written), options, { method });
    expect(ranking.map(({ model }) => model)).toEqual(['best', 'middle', 'worst']);
  }
});

test.each([
  ['other models', 'X,Y,X\nX,Y,Y\nY,X,X'],
  ['the same models', 'M,N,N\nM,N,M\nN,M,N'],
])("votes on %s leave a benchmark's scores as they are", async (_, votes) => {
  const board = await rank({ ...PASSES, 'arena.csv': `left,right,winner\n${votes}` });
  expect(scores(board).slice(0, 2)).toEqual(['M 0.60', 'N 0.50']);
  expect(board.byGroup).toMatchObject([
    { sources: ['quiz'], method: 'irt', samples: 40 },
    { sources: ['arena'], method: 'plackett-luce', votes: 3 },
  ]);
});
