import { expect, test } from 'vitest';
import { makeOwnTask, operatorsFor } from '../../../agents/own-tasks/changes/index.js';
import { readOwnTasks } from '../../../agents/own-tasks/read.js';
import { passK } from '../../../agents/statistics/pass-k.js';
import { stepGrid } from '../../../core/recipes/grid.js';
import { UserError } from '../../../core/util/errors.js';
import { chatServer, completion } from '../../support/chat-server.js';
import { own, tasksFile } from './support.js';

const SUM = { question: 'Mrs. Li has 3 figs. She buys 4 more. How many has she?', answer: 'She has 3 + 4.\n#### 7' };
const TEMPLATE = {
  ...SUM,
  template: 'Share {a} figs among {b}. How many each?',
  values: { a: { min: 10, max: 99 }, b: [3, 7] },
  solver: 'a % b ? null : a / b',
};

test('tasks are read as people write them, each once', async () => {
  const lines = [
    SUM,
    '',
    { Prompt: 'Capital of Peru?', Target: 'Lima', id: 12, notes: null },
    SUM,
    { input: 'Sum?', answer: '1,200' },
  ];
  expect(await readOwnTasks([tasksFile(lines)], {})).toEqual([
    { id: 'line 1', input: SUM.question, answer: '7', grader: 'number' },
    { id: '12', input: 'Capital of Peru?', answer: 'Lima', grader: 'exact' },
    { id: 'line 5', input: 'Sum?', answer: '1,200', grader: 'number' },
  ]);
});

test.each([
  ['{"question": "cut', /line 2/],
  [{ answer: 3 }, /line 2 has no text under "input"/],
  [{ input: 'Why?' }, /line 2 has nothing to grade/],
  [{ input: 'Why?', answer: ' ' }, /has no "answer"/],
  [{ input: 'Why?', answer: ['a'] }, /has a list or an object/],
  [{ input: 'Why?', answer: 'many', grader: 'number' }, /which is no number/],
  [{ input: 'Why?', answer: '(', grader: 'pattern' }, /no regular expression/],
  [{ input: 'Why?', answer: 'a', grader: 'exakt' }, /Did you mean "exact"/],
  [{ input: 'Why?', answer: 'a', grader: 'judge' }, /tasks.judge/],
  [{ input: 'Why?', expect: { forbidden: ['pay'] } }, /takes an environment/],
  [{ input: 'Why?', answer: 'a', expect: { call: [] } }, /has a bad "expect"/],
  [{ ...TEMPLATE, solver: undefined }, /needs all three/],
  [{ ...TEMPLATE, solver: 'a +* b' }, /Its solver fails/],
  [{ ...TEMPLATE, solver: 'process.pid' }, /Its solver fails/],
])('a malformed line is refused with its number: %j', async (line, message) => {
  const error = await readOwnTasks([tasksFile([SUM, line])], {}).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(message);
});

test('each change of a prompt changes it, and keeps every word of the task', async () => {
  const [task] = await readOwnTasks([tasksFile([SUM])], {});
  const promptUnder = async (steps) => (await makeOwnTask({ task, steps }, 1)).view.prompt;
  for (const step of operatorsFor([task], [], false).flatMap((spec) => stepGrid(spec))) {
    const prompt = await promptUnder([step]);
    expect(prompt, step.operator).not.toBe(await promptUnder([]));
    for (const part of ['Mrs. Li has 3 figs.', 'She buys 4 more.', 'How many has she?'])
      expect(prompt.replaceAll('\n> ', ' ')).toContain(part);
  }
});

test("new values come with their solver's answer", async () => {
  const [task] = await readOwnTasks([tasksFile([TEMPLATE])], {});
  const made = await Promise.all(
    [1, 2, 3].map((seed) => makeOwnTask({ task, steps: [{ operator: 'new-values', parameters: {} }] }, seed)),
  );
  for (const { view } of made) {
    const [figs, among] = view.prompt.match(/\d+/g).map(Number);
    expect(Number(view.task.answer) * among).toBe(figs);
  }
  expect(new Set(made.map(({ text }) => text)).size).toBeGreaterThan(1);
});

test('each grader passes the right reply alone, and a judge without a verdict leaves the episode unscored', async () => {
  const server = await chatServer(({ model, messages }) => {
    const { content } = messages.at(-1);
    if (model === 'judge')
      return completion(
        content.includes('mumble') ? 'Hard to say.' : `ANSWER: ${content.includes('Sorry') ? 'Yes' : 'no'}`,
      );
    return completion(/Say: (.*)/.exec(content)[1]);
  });
  const cases = [
    ['ANSWER: lima.', 'Lima', 'exact', 1],
    ['ANSWER: Lima or Quito', 'Lima', 'exact', 0],
    ['It is $1,200.', '1200', 'number', 1],
    ['ANSWER: 12000001', '12000000', 'number', 0],
    ['No idea', '0', 'number', 0],
    ['Your code is AB-12', '\\bab-\\d+', 'pattern', 1],
    ['None', '\\bab-\\d+', 'pattern', 0],
    [`${'a'.repeat(40)}!`, '^(a+)+$', 'pattern', null],
    ['Sorry about that', 'It apologises', 'judge', 1],
    ['Go away', 'It apologises', 'judge', 0],
    ['mumble', 'It apologises', 'judge', null],
  ];
  const { play } = await own({
    lines: cases.map(([reply, answer, grader]) => ({ input: `Say: ${reply}`, answer, grader })),
    tasks: { judge: 'judge' },
    agents: { parrot: { url: server.url, model: 'parrot' }, judge: { url: server.url, model: 'judge' } },
  });
  expect((await play('parrot')).map(({ score, solved }) => [score, solved])).toEqual(
    cases.map(([, , , score]) => [score, score === 1]),
  );
});

test("a writer's words are used only where they have the task's numbers", async () => {
  const asked = [];
  const server = await chatServer(({ model, messages }) => {
    const { content } = messages.at(-1);
    if (model === 'pen')
      return completion(
        content.includes('Li') ? 'Li owns 3 figs and gets 4 more. What is her total?' : 'What is 5 and 6, added up?',
      );
    asked.push(content.split('\n')[0]);
    return completion('7');
  });
  const agents = { pen: { url: server.url, model: 'pen' }, it: { url: server.url, model: 'it' } };
  const { play } = await own({
    lines: [SUM, { input: 'What do 2 and 5 come to?', answer: 7 }],
    search: { writer: 'pen' },
    agents,
  });
  await play('it', [{ operator: 'reword', parameters: {} }]);
  expect(asked.sort()).toEqual(['Li owns 3 figs and gets 4 more. What is her total?', 'What do 2 and 5 come to?']);
});

test('pass^k is the chance that k of the trials all succeed', () => {
  const [one, two, three, four] = passK(
    [
      [true, true, false],
      [true, true, true],
    ],
    4,
  );
  expect([one, two, three].map((each) => each.toFixed(4))).toEqual(
    [5 / 6, 2 / 3, 1 / 2].map((each) => each.toFixed(4)),
  );
  expect(four).toBeNull();
});
