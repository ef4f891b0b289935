import { expect, it } from 'vitest';
import type { Agent } from '../../../agents/families/conversation.js';
import { playEpisode } from '../../../agents/families/index.js';
import { silo } from '../../../agents/families/silo/index.js';
import { deliveriesIn, MESSAGE_LENGTH, type Team } from '../../../agents/families/silo/network.js';
import { scriptedAgent } from '../../../agents/solvers/scripted/index.js';
import { range } from '../../../core/util/arrays.js';
import { meanScore, oracle, playAll, saying, tasksOf } from './support.js';

const team: Team = {
  problem: 'maximum',
  shape: { members: 4, shard: 2, largest: 9 },
  names: ['Ada', 'Ben', 'Cleo', 'Dev'],
  shards: [[3, 9], [4], [7], [1]],
};
const task = { ...tasksOf(silo, 1)[0], view: team, truth: [[9], [9], [9], [9]] };

it('counts gather and reply as six messages', async () => {
  const { measures } = await playEpisode(task, oracle);
  expect(measures).toEqual({ success: 1, partial: 1, rounds: 2, bytes: 6, referenceBytes: 6, density: 0.5 });
});

it('scores three of four right, at twice the bytes, 0.375', async () => {
  const wasteful: Agent = async (messages, call) =>
    call.seat === 'Dev, answer' ? '1' : (await oracle(messages, call)).replace(/^(TO .*)/, '$1!');
  expect(await playEpisode(task, wasteful)).toMatchObject({ score: 0.375, solved: false, measures: { bytes: 12 } });
});

it('is never solved by a team that does not talk', async () => {
  const episodes = await playAll(tasksOf(silo, 300), scriptedAgent({ kind: 'hoarder' }));
  expect(episodes.filter(({ solved }) => solved)).toEqual([]);
});

it('gives no constant answer clearly more than chance', async () => {
  const tasks = tasksOf(silo, 400, { level: 1, digits: 1, members: 3 });
  for (const answer of range(10)) expect(await meanScore(tasks, saying(String(answer)))).toBeLessThan(0.16);
});

it('delivers messages as models write them, cut to size, and only within reach', () => {
  const sent = (reply: string, problem = team.problem) =>
    deliveriesIn(reply, { ...team, problem }, 1, 1).map(({ to, text }) => `${to} ${text}`);
  expect(sent('To find it, I send:\n- **to ada:** 4\nTO <Cleo>, Dev: 5\nTO Ben: 6\nTO Zed: 7')).toEqual([
    '0 4',
    '2 5',
    '3 5',
  ]);
  expect(sent('TO ALL: 4', 'prefix')).toEqual(['0 4', '2 4']);
  expect(sent(`TO Ada: ${'9'.repeat(500)}`)).toEqual([`0 ${'9'.repeat(MESSAGE_LENGTH)}`]);
});
