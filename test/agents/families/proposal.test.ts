import { expect, it } from 'vitest';
import type { Task } from '../../../agents/families/family.js';
import { environmentOf } from '../../../agents/families/index.js';
import type { ProgramView } from '../../../agents/families/program.js';
import { proposalPrompt, verifyProposal } from '../../../agents/families/proposal.js';
import { range } from '../../../core/util/arrays.js';
import { meanScore, oracle, saying } from './support.js';

async function verified(reply: string, seed = 0): Promise<Task<ProgramView, string>> {
  const result = await verifyProposal(reply, seed);
  if ('problem' in result) throw new Error(result.problem);
  return result.task as Task<ProgramView, string>;
}

it('takes the truth from the sandbox, for an input that the seed picks, and hides comments', async () => {
  const reply = 'Here it is:\n```js\nfunction f(x) { return 3 * x; // always 5\n}\n```\nThe output is 5.';
  const tasks = await Promise.all(range(5).map((seed) => verified(reply, seed)));
  expect(new Set(tasks.map(({ view }) => view.input)).size).toBeGreaterThan(2);
  for (const task of tasks) {
    expect(task.truth).toBe(String(3 * task.view.input));
    expect(environmentOf(task).example(task).prompt).not.toContain('always');
  }
  expect(await meanScore(tasks, oracle)).toBe(1);
});

it.each([
  ['I cannot do that.', /does not parse/],
  ['function g(x) { return x; }', /not defined/],
  ['function f(x) {}', /not plain data/],
  ['const f = (x) => [x, 0 / 0]', /not plain data/],
  ['const f = async (x) => x', /not plain data/],
  ['const f = (x) => x > 90', /same output/],
  ['const f = (x) => x + Math.random()', /not a function/],
  ['const f = (x) => x + Date.now()', /not defined/],
  ['function f(x) { while (x === 77); return x; }', /time/],
  ['const f = (x) => "a".repeat(9 * x)', /too much/],
])('refuses %s', async (reply, problem) => {
  expect(await verifyProposal(reply, 0)).toEqual({ problem: expect.stringMatching(problem) });
});

it('accepts a value however it is quoted, and no other value', async () => {
  const task = await verified('const f = (x) => ["a", x]');
  const scoreOf = (answer: string) =>
    meanScore([task], saying(`Let me see.\n${answer.replace('#', `${task.view.input}`)}`));
  for (const right of ['ANSWER: ["a",#]', "Answer: `[ 'a', # ]`", 'The answer is [a, #].'])
    expect(await scoreOf(right)).toBe(1);
  for (const wrong of ['ANSWER: ["a","#"]', 'ANSWER: ["a",#] or 3', 'ANSWER:']) expect(await scoreOf(wrong)).toBe(0);
});

it('gets longer programs from a scripted challenger whose last one was too easy', async () => {
  const propose = async (earlier: Parameters<typeof proposalPrompt>[0]) =>
    verified(
      await oracle([{ role: 'user', content: proposalPrompt(earlier, 1) }], { seat: 'challenger', maxTokens: 500 }),
    );
  const { text } = await propose([]);
  const [harder, easier] = await Promise.all([1, 0].map((successRate) => propose([{ text, successRate }])));
  expect(harder.text.length).toBeGreaterThan(text.length);
  expect(easier.text.length).toBeLessThan(text.length);
});
