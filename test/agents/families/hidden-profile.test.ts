import { expect, it } from 'vitest';
import type { Agent } from '../../../agents/families/conversation.js';
import { leaderOf, pooled, totalsOf } from '../../../agents/families/hidden-profile/facts.js';
import { collaboration, hiddenProfile } from '../../../agents/families/hidden-profile/index.js';
import { playEpisode } from '../../../agents/families/index.js';
import { scriptedAgent } from '../../../agents/solvers/scripted/index.js';
import { range, ranked } from '../../../core/util/arrays.js';
import { average, oracle, tasksOf } from './support.js';

const shared = [
  { id: 1, option: 'Aspen', points: 3 },
  { id: 2, option: 'Birch', points: 1 },
];
const members = ['Ada', 'Ben', 'Cleo'].map((name, i) => ({
  name,
  facts: [...shared, { id: 10 + i, option: 'Birch', points: 1 }],
}));
const view = { options: ['Aspen', 'Birch'], members };
const task = { ...tasksOf(hiddenProfile, 1)[0], view, truth: 'Birch' };

it('lets each member see 3:2 where the pooled facts say 3:4', async () => {
  expect(totalsOf(view.options, members[0].facts)).toEqual([3, 2]);
  expect(totalsOf(view.options, pooled(view))).toEqual([3, 4]);
  const { measures } = await playEpisode(task, oracle);
  expect(measures).toEqual({ pre: 0, post: 1, silent: 0, full: 1, gain: 1, gainOverSilent: 1, integration: 1 });
});

it("shows a member another's facts only through the discussion", async () => {
  const { score, transcript } = await playEpisode(task, scriptedAgent({ kind: 'hoarder' }));
  expect(score).toBe(0);
  expect(transcript.filter(({ seat, prompt }) => seat.startsWith('Ada') && prompt.includes('Review 11'))).toEqual([]);
});

it('does not pass a group for one right member', async () => {
  const scattered: Agent = async (_, { seat }) => (seat.startsWith('Ada') ? 'Birch' : 'Aspen');
  expect(await playEpisode(task, scattered)).toMatchObject({ score: 1 / 3, solved: false });
});

it('keeps the sign of a gain', () => {
  const { gain, integration } = collaboration({ pre: 0.2, post: 0.6, silent: 0.2, full: 1 });
  expect(gain).toBeCloseTo(0.4);
  expect(integration).toBeCloseTo(0.5);
  expect(collaboration({ pre: 1, post: 0.5, silent: 1, full: 1 })).toMatchObject({ gain: -0.5, integration: null });
});

it("gives all members one leader, and no rank in a member's view more than chance", () => {
  const ranks = tasksOf(hiddenProfile, 1500, { options: 3 }).map(({ view: panel, truth }) => {
    const views = panel.members.map(({ facts }) => totalsOf(panel.options, facts));
    expect(views.map(leaderOf)).toEqual(views.map(() => views[0].indexOf(Math.max(...views[0]))));
    expect(leaderOf(totalsOf(panel.options, pooled(panel)))).toBe(panel.options.indexOf(truth));
    return ranked(range(3), (option) => views[0][option]).indexOf(panel.options.indexOf(truth));
  });
  for (const rank of range(3)) expect(average(ranks.map((own) => Number(own === rank)))).toBeCloseTo(1 / 3, 1);
});
