import { expect, it } from 'vitest';
import { generateTask } from '../../../agents/families/index.js';
import { reasoning } from '../../../agents/families/reasoning.js';
import { range } from '../../../core/util/arrays.js';
import { levelOf, meanScore, saying, tasksOf } from './support.js';

it('starts at repeating one digit, then adding two', () => {
  const easiest = levelOf(reasoning, 0);
  expect(generateTask(reasoning, 0, easiest).text).toMatch(/^\d$/);
  expect(generateTask(reasoning, 0, { ...easiest, numbers: 2 }).text).toMatch(/^\d \+ \d$/);
});

it('gives no constant answer more than chance', async () => {
  const tasks = tasksOf(reasoning, 1000, { largest: 5 });
  for (const answer of range(6)) expect(await meanScore(tasks, saying(String(answer)))).toBeLessThan(1 / 6 + 0.04);
});
