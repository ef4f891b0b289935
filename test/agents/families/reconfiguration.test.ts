import { expect, it } from 'vitest';
import type { Agent } from '../../../agents/families/conversation.js';
import { reconfiguration, recoveryOf } from '../../../agents/families/reconfiguration/index.js';
import { average, meanScore, oracle, playAll, saying, tasksOf } from './support.js';

it('measures recovery in steps', () => {
  const measures = recoveryOf(0.8, [0.2, 0.5, 0.8, 0.8]);
  expect(measures.recovery).toBe(2);
  expect(measures.efficiency).toBeCloseTo(0.3);
  expect(measures.after).toBeCloseTo(0.575);
  expect(measures.cost).toBeCloseTo(0.9);
  expect(recoveryOf(1, [0.2, 0.5])).toMatchObject({ recovered: 0, recovery: null, efficiency: null });
  expect(recoveryOf(1, [1, 1])).toMatchObject({ recovery: 0, efficiency: 0, cost: 0 });
});

it('leaves an agent that keeps the old rule no better than chance', async () => {
  const stubborn: Agent = ([{ content }], call) =>
    oracle([{ role: 'user', content: content.replace(/^Day [4-9]:.*\n/gm, '') }], call);
  const episodes = await playAll(tasksOf(reconfiguration, 100, { history: 3 }), stubborn);
  expect(average(episodes.map(({ measures }) => measures.before))).toBe(1);
  expect(average(episodes.map(({ score }) => score))).toBeLessThan(0.5);
});

it('gives a constant answer chance', async () => {
  expect(await meanScore(tasksOf(reconfiguration, 200, { questions: 2 }), saying('red, red'))).toBeCloseTo(0.5, 1);
});
