import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Helpers } from '../../../activities/search/helpers.js';
import { startStack } from '../../../client/stack/index.js';
import { range } from '../../../core/util/arrays.js';
import { sha256 } from '../../../core/util/hash.js';
import { type Connection, openDatabase } from '../../../db/database.js';
import { useHome } from '../../support/stack.js';

const { env } = useHome();
let connection: Connection;
beforeAll(async () => {
  connection = await openDatabase((await startStack({ env, worker: false })).databaseUrl);
});
afterAll(() => connection.close());

const answer = (by) => async (trials) => {
  await sleep(20);
  return { results: trials, seconds: 0, by };
};

/** Scores twelve jobs with one other worker about, and says who did each. */
async function scoredBeside(team: string, other: object, trialsOf = (job) => [job]) {
  const setup = { messages: connection.messages, team, processes: 1, isIdle: () => true };
  const [own, helper] = [
    new Helpers({ ...setup, score: answer('self') }),
    new Helpers({ ...setup, score: answer('helper'), ...other }),
  ];
  await Promise.all([own.listen(), helper.listen()]);
  await own.call();
  await sleep(300);
  const jobs = range(12).map(trialsOf);
  // Its own process is slow enough for a helper to answer in time on a busy machine.
  const scored = await Promise.all(jobs.map((trials) => own.score(trials, 0.5, () => answer('here')(trials))));
  expect(scored.map(({ results }) => results)).toEqual(jobs);
  return new Set(scored.map(({ by }) => by));
}

test('an idle worker takes jobs, also those of several notifications', async () => {
  const large = (job) => range(600).map((each) => sha256(`${job} ${each}`));
  expect(await scoredBeside('idle', {}, large)).toEqual(new Set(['here', 'helper']));
});

test.each([
  ['is busy', { isIdle: () => false }],
  ['has another release or namespace', { team: 'another' }],
  ['fails', { score: () => Promise.reject(new Error('no such model')) }],
  ['never answers', { score: () => new Promise(() => {}) }],
])('all jobs are done here where the other worker %s', async (team, other) => {
  expect(await scoredBeside(team, other)).toEqual(new Set(['here']));
});
