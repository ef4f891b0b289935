import { expect, it } from 'vitest';
import type { Agent, Message } from '../../../../agents/families/conversation.js';
import { FAMILIES } from '../../../../agents/families/index.js';
import { reasoning } from '../../../../agents/families/reasoning.js';
import { scriptedAgent } from '../../../../agents/solvers/scripted/index.js';
import { levelOf, meanScore, oracle, tasksOf } from '../../families/support.js';

const COUNTS: Record<string, number> = { coding: 8, optimiser: 3 };
const noisy = (skill: number) => scriptedAgent({ kind: 'noisy', skill });

it.each(FAMILIES)('lets a noisy agent do worse on the hard tasks of $name than on the easy', async (family) => {
  const scoreAt = (unit: number) =>
    meanScore(tasksOf(family, COUNTS[family.name] ?? 60, levelOf(family, unit)), noisy(0.5));
  expect(await scoreAt(0)).toBeGreaterThan(0.3 + (await scoreAt(1)));
});

it.each(FAMILIES.filter(({ name }) => !COUNTS[name]))('ranks agents by their skill in $name', async (family) => {
  const tasks = tasksOf(family, 200);
  const agents = [scriptedAgent({ kind: 'guesser' }), noisy(0.35), noisy(0.55), noisy(0.8), oracle];
  const scores = await Promise.all(agents.map((agent) => meanScore(tasks, agent)));
  for (let i = 1; i < scores.length; i++) expect(scores[i]).toBeGreaterThan(scores[i - 1]);
});

it('lets an agent learn from worked examples only if its script says so', async () => {
  const tasks = tasksOf(reasoning, 200);
  const { prompt, reply } = reasoning.example(tasks[0]);
  const lesson: Message[] = [
    { role: 'system', content: 'Think first.' },
    { role: 'user', content: prompt },
    { role: 'assistant', content: reply },
  ];
  const taught =
    (agent: Agent): Agent =>
    (messages, call) =>
      agent([...lesson, ...messages], call);
  const before = await meanScore(tasks, noisy(0.4));
  expect(await meanScore(tasks, taught(noisy(0.4)))).toBe(before);
  expect(await meanScore(tasks, taught(scriptedAgent({ kind: 'noisy', skill: 0.4, learning: 0.2 })))).toBeGreaterThan(
    before + 0.1,
  );
});
