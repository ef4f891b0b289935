import { execFile } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, describe, expect, test } from 'vitest';
import { AebClient } from '../../client/index.js';
import { isNearAny } from '../../core/search/neighbours.js';
import { kinds } from '../../db/kinds.js';
import { StoredResults } from '../../db/results.js';
import { candidates } from '../../db/schema.js';
import { historyOf } from '../../db/searches.js';
import { cacheFolder } from '../../system/folders.js';
import { asFlags, DEMO, QUICK, useHome } from '../support/stack.js';

const home = useHome();
const client = new AebClient({ env: home.env });
afterAll(() => client.close());

const SETTINGS = [...QUICK, 'conditions=all', 'search.population=16'];
const start = (id, ...set) => client.start({ id, models: [DEMO.model], data: DEMO.test, set: [...SETTINGS, ...set] });
const until = async (run, isThere) => {
  for await (const state of run.follow()) if (isThere(state)) return state;
  throw new Error(`The run ended first: ${JSON.stringify(await run.status())}`);
};
const lineageOf = async (id, search = 'round-1') =>
  (await (await client.backend.services()).db.select().from(candidates)).filter(
    (row) => row.runId === id && row.search === search,
  );

async function temporal(...args) {
  const { stack } = await client.backend.services();
  const cache = cacheFolder(home.env);
  const program = readdirSync(cache)
    .map((name) => join(cache, name, 'bin/temporal'))
    .find(existsSync);
  return (await promisify(execFile)(program, [...args, '--address', stack.temporalAddress])).stdout;
}

describe('an open run', () => {
  const run = client.run('open');
  const JPEG = { steps: [{ operator: 'jpeg', parameters: { quality: 17 } }] };

  test("pauses on a plain signal from Temporal's own CLI, and shows there where it stands", async () => {
    await start('open', 'search.generations=5000', 'search.exclude=[weather]');
    await until(run, ({ generations }) => generations >= 1);
    await temporal('workflow', 'signal', '--workflow-id', 'open', '--name', 'pause');
    await until(run, ({ status }) => status === 'paused');

    const metadata = await temporal('workflow', 'metadata', '--workflow-id', 'open');
    expect(metadata).toContain('**Phase:** paused');
    expect(metadata).toMatch(/Best flip rate on the search split:\*\* \d/);
    const listed = () => temporal('workflow', 'list', '--query', 'AebPhase="paused" AND AebModel="fashion-mnist"');
    await expect.poll(listed, { timeout: 30_000 }).toContain('open');
  });

  test.each([
    [['weights', 'open'], /name at least one/],
    [['weights', 'open', '--novelty', '7'], /from 0 to 1/],
    [['budget', 'open', '--rounds', '2'], /no "harden" section/],
    [['inject', 'open', '--recipe', '{"steps":[{"operator":"jpg","parameters":{}}]}'], /Did you mean "jpeg"/],
    [
      ['inject', 'open', '--recipe', '{"steps":[{"operator":"fog","parameters":{}}]}'],
      /not among this run's conditions/,
    ],
    [['inject', 'open', '--recipe', '{"steps":[{"operator":"jpeg","parameters":{"quality":0}}]}'], /from 5 to 100/],
    [['target', 'open', '--model', DEMO.model, '--replace', 'nobody'], /no target "nobody"/],
    [['target', 'open', '--model', DEMO.model, '--set', 'mean=50', '--set', 'scale=0.001'], /near chance/],
    [['review', 'open', '--reject', 'nothing'], /no challenge "nothing"/],
  ])('refuses %j and stays as it was', async (args, message) => {
    const { code, stderr } = await home.aeb(args);
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
    const { status, changes, models } = await run.result();
    expect([status, changes.map(({ kind }) => kind), models.length]).toEqual(['paused', ['pause'], 1]);
  });

  test('refuses a malformed update from another tool before it enters the history', async () => {
    const update = temporal(
      'workflow',
      'update',
      'execute',
      '--workflow-id',
      'open',
      '--name',
      'change',
      '--input',
      '{"kind":"budget","queries":-1}',
    );
    await expect(update).rejects.toThrow(/not valid at "queries"/);
  });

  test('takes weights, a recipe and a budget while paused, uses them, and records each', async () => {
    const { generations } = await run.status();
    await home.json(['weights', 'open', '--novelty', '0.25']);
    await home.json(['inject', 'open', '--recipe', JSON.stringify(JPEG)]);
    await home.json(['budget', 'open', '--generations', String(generations + 2)]);
    await temporal('workflow', 'signal', '--workflow-id', 'open', '--name', 'resume');
    const result = await run.wait();

    expect(result).toMatchObject({ status: 'completed', generations: generations + 2 });
    expect(result.changes.map(({ kind }) => kind)).toEqual(['pause', 'weights', 'inject', 'budget', 'resume']);
    expect((await lineageOf('open')).filter(({ origin }) => origin === 'injected')).toMatchObject([{ recipe: JPEG }]);
    const history = await historyOf((await client.backend.services()).db, 'open', 'round-1');
    expect([history[0].weights.novelty, history.at(-1).weights.novelty]).toEqual([0, 0.25]);
  });

  test('takes no more changes once it has ended, but can still be reviewed', async () => {
    await expect(run.setWeights({ novelty: 0 })).rejects.toThrow(/is completed/);
    const [first] = (await run.result()).challenges;
    await run.review(first.id, 'reject');
    expect((await run.result()).challenges.map(({ id }) => id)).not.toContain(first.id);
    await run.review(first.id, 'accept');
    expect((await run.result()).challenges[0].id).toBe(first.id);
  });
});

test('a run that is extended after its end has the digest of one that was that long from the start', async () => {
  const [short, long] = await Promise.all([start('short'), start('long', 'search.generations=5')]);
  const before = await short.wait();
  const extended = await home.json(['extend', 'short', '--generations', '2']);
  expect(extended.digest).not.toBe(before.digest);
  expect(extended.digest).toBe((await long.wait()).digest);
});

test('a required review holds across a restart, and a rejection stays out of the collection and later searches', async () => {
  const harden = [`data.train=${DEMO.train}`, 'harden={rounds: 1, epochsPerRound: 0.1, controls: [], maxCleanDrop: 1}'];
  const run = await start(
    'reviewed',
    'review=required',
    ...harden,
    'evaluation={corruptions: false, attackSamples: 0}',
  );
  const waiting = await until(run, ({ progress }) => progress.phase === 'review');
  expect(waiting.waitingFor).toMatch(/your review/);
  await home.json(['down']);
  const [rejected, ...others] = await home.json(['review', 'reviewed']);
  const { recipe } = (await run.result()).challenges[0];
  await home.json(['review', 'reviewed', '--reject', rejected.id, ...others.flatMap(({ id }) => ['--accept', id])]);

  await until(run, ({ progress }) => progress.phase === 'review' && progress.round === 2);
  for (const { id } of (await run.result()).rounds[1].challenges) await run.review(id, 'accept');
  const result = await run.wait();
  expect(result.status).toBe('completed');
  expect(result.challenges.map(({ id }) => id)).toEqual(others.map(({ id }) => id));
  const headline = await (await client.backend.services()).temporal.workflow.getHandle('reviewed').result();
  expect(headline.firstChallenge.description).toBe(result.challenges[0].description);
  const { operators } = await new StoredResults((await client.backend.services()).db, 'reviewed').need(kinds.prepared);
  const later = [...(await lineageOf('reviewed', 'round-2')), ...result.rounds[1].challenges];
  expect(later.length).toBeGreaterThan(16);
  expect(later.filter((each) => isNearAny(each.recipe, [recipe], operators))).toEqual([]);
}, 300_000);

test('a review that nobody gives times out, and the run goes on with a warning', async () => {
  const flags = asFlags([...SETTINGS, 'review=required', 'reviewTimeoutMinutes=0.02']);
  const result = await home.json(['start-run', '--model', DEMO.model, '--data', DEMO.test, ...flags]);
  expect(result.challenges.length).toBeGreaterThan(0);
  expect(result.notes).toContainEqual({ level: 'warning', text: expect.stringMatching(/review of round 1 timed out/) });
});
