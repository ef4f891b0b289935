import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import { afterAll, describe, expect, test } from 'vitest';
import { simulatedItems } from '../../bench/pool/simulated.js';
import { serveDashboard } from '../../client/dashboard/server.js';
import { AebClient, ResultFiles, replay, shrinkCollection } from '../../client/index.js';
import { deleteRuns } from '../../client/storage/delete-runs.js';
import { collectGarbage } from '../../client/storage/gc.js';
import { range } from '../../core/util/arrays.js';
import { sha256 } from '../../core/util/hash.js';
import { Random } from '../../core/util/random.js';
import { resultFiles } from '../../pool/readers/index.js';
import { writeLinearModel } from '../collections/linear-model.js';
import { COMMITS, INPUTS, PASSES, perplexityLogs, REVISIONS } from '../pool/logs.js';
import { useBrowser } from '../support/browser.js';
import { MODEL_NAME } from '../support/markup-names.js';
import { expectRefusal, folderWith } from '../support/scratch-files.js';
import { DEMO, QUICK, useHome } from '../support/stack.js';

const { folder, env, aeb, json } = useHome();
const openPage = useBrowser();
const client = new AebClient({ env });
const { pool } = client;
afterAll(() => client.close());

function file(name: string, rows: unknown[][]): string {
  writeFileSync(join(folder, name), stringify(rows));
  return join(folder, name);
}

const { rows } = simulatedItems(24, 60, 0.4, new Random(1));
const MATRIX = [['model', ...range(60).map((j) => `q${j}`)], ...rows.map((row, i) => [`m${i}`, ...row])];
const matrix = file('matrix.csv', MATRIX);
const LONG = ['model', 'sample', 'value', 'tags', 'text'];
const TOPICS = { plants: 'How do leaves turn sunlight into sugar?', sums: 'What is seventeen times twelve?' };
const TAG = '"><b class=injected>';
const quiz = (model: string, best: string) =>
  Object.entries(TOPICS).flatMap(([topic, text]) =>
    range(4).map((i) => [model, `${topic}${i}`, Number(topic === best), `${topic};${TAG}`, text]),
  );
const leaders = ({ ranking }) => ranking.map(({ model }) => model);

test('rank, compress and estimate work from a file, and start nothing', async () => {
  const [{ ranking }, subset] = await Promise.all([
    json(['pool', 'rank', matrix]),
    json(['pool', 'compress', matrix, '--size', '8', '--out', 'subset.json']),
  ]);
  expect(ranking).toHaveLength(24);
  expect(ranking[0]).toMatchObject({
    model: expect.stringMatching(/^m/),
    score: expect.any(Number),
    low: expect.any(Number),
    high: expect.any(Number),
  });
  expect(subset.items).toEqual(range(8).map(() => expect.stringMatching(/^q\d+$/)));
  const fresh = file('fresh.csv', [
    ['model', ...subset.items.toReversed()],
    ['all right', ...range(8).map(() => 1)],
    ['all wrong', ...range(8).map(() => 0)],
  ]);
  const {
    estimates: [best, worst],
  } = await json(['pool', 'estimate', 'subset.json', fresh]);
  expect([best.model, best.low > worst.high]).toEqual(['all right', true]);
  expect(await aeb(['pool', 'compress', matrix, '--size', '61'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/1 to 60/),
  });
  expect(existsSync(env.AEB_HOME)).toBe(false);
});

describe('the pool', () => {
  test('a file counts once, also when added twice at once or under another name, and ranks as it does alone', async () => {
    await expectRefusal(pool.rank(), /pool is empty/);
    const both = await Promise.all([pool.add(matrix), pool.add(matrix)]);
    expect(both.map(({ added }) => added).sort()).toEqual([0, 1440]);
    expect(await json(['pool', 'add', file('copy.csv', MATRIX)])).toMatchObject({
      added: 0,
      changed: 0,
      unchanged: 1440,
      sources: ['matrix'],
    });
    const scores = ({ ranking }) => ranking.map(({ model, score, rank }) => [model, score, rank]);
    expect(scores(await pool.rank())).toEqual(scores(await new ResultFiles(matrix).rank()));
  });

  test('a mistake in any input adds nothing', async () => {
    const before = await pool.list();
    await expectRefusal(
      pool.add([file('other.csv', MATRIX.slice(0, 3)), matrix], { lowerIsBetter: true }),
      /holds numbers \(higher is better\)/,
    );
    await expectRefusal(pool.add([join(folder, 'other.csv'), 'no-such-run']), /neither a file nor a run/);
    expect(await pool.list()).toEqual(before);
  });

  test('a saved query grows with the pool, and a later result replaces an earlier one', async () => {
    await pool.add(file('quiz.csv', [LONG, ...quiz(MODEL_NAME, 'plants'), ...quiz('adder', 'sums')]));
    expect(leaders(await pool.rank({ tags: ['sums'], saveAs: 'maths' }))).toEqual(['adder', MODEL_NAME]);
    const more = file('more.csv', [
      LONG,
      ...quiz('late', 'sums'),
      ['adder', 'sums0', 0, '', ''],
      ['late', 'sums9', 1, 'sums', ''],
    ]);
    expect(await pool.add(more, { source: 'quiz' })).toMatchObject({ added: 9, changed: 1 });
    const grown = await json(['pool', 'rank', '--query', 'maths']);
    expect([leaders(grown), grown.samples]).toEqual([['late', 'adder', MODEL_NAME], 5]);
    await expectRefusal(pool.rank({ tags: ['summs'] }), /No sample has the tag "summs".*sums/);
  });

  test('equal votes of another file are new, and those of a file that has grown are not', async () => {
    const add = async (...winners) =>
      (
        await pool.add(file('votes.csv', [['left', 'right', 'winner'], ...winners.map((side) => ['X', 'Y', side])]), {
          source: 'arena',
        })
      ).added;
    expect([await add('X', 'X', 'tie'), await add('X', 'X', 'tie', 'X'), await add('Y', 'X')]).toEqual([3, 1, 2]);
    expect(await pool.rank({ sources: ['arena'] })).toMatchObject({
      method: 'plackett-luce',
      votes: 6,
      ranking: [{ model: 'X' }, { model: 'Y' }],
    });
    await pool.remove({ sources: ['arena'] });
    await expectRefusal(pool.rank({ sources: ['arena'] }), /No sample has the source/);
  });

  test.each([
    ['revisions', 'quiz-revisions', REVISIONS],
    ['commits of one branch', 'quiz-commits', COMMITS],
    ['passes', 'quiz-passes', PASSES],
    ['other inputs', 'quiz-inputs', INPUTS],
  ])('logs of %s rank as their folder does, added one by one and then again', async (_, source, files) => {
    const logs = folderWith(files);
    const figures = ({ ranking, notComparable }) => [
      ranking.map(({ model, score, results }) => [model, score.toFixed(6), results]),
      notComparable,
    ];
    for (const path of await resultFiles(logs)) await pool.add(path, { source });
    expect(await pool.add(logs, { source })).toMatchObject({ added: 0, changed: 0 });
    const board = await pool.rank({ sources: [source] });
    expect(figures(board)).toEqual(figures(await new ResultFiles(logs).rank()));
    const models = [...leaders(board), ...board.notComparable];
    expect((await pool.list()).sources.find(({ name }) => name === source).models).toBe(models.length);
    await pool.remove({ models });
    expect((await pool.list()).sources.find(({ name }) => name === source).results).toBe(0);
    await pool.remove({ sources: [source] });
  });

  test("a table's result replaces a model's passes, and the other way round", async () => {
    const logs = folderWith(PASSES);
    const mean = async () =>
      (await pool.rank({ sources: ['both'], method: 'mean' })).ranking.find(({ model }) => model === 'M').score;
    await pool.add(logs, { source: 'both' });
    await pool.add(
      file('both.csv', [
        ['model', ...range(40)],
        ['M', ...range(40).map(() => 1)],
      ]),
    );
    expect(await mean()).toBe(1);
    await pool.add(logs, { source: 'both' });
    expect(await mean()).toBe(0.6);
    await pool.remove({ sources: ['both'] });
  });

  test("log-likelihoods that are stored with the perplexity's direction rank the right way", async () => {
    const { db } = await client.backend.services();
    await pool.add(folderWith(perplexityLogs('perplexity', (value) => value)), { source: 'stored' });
    const scale = JSON.stringify({ lowerIsBetter: true, levels: null, metric: 'perplexity,none' });
    await db.execute(`update aeb.pool_sources set scale = '${scale}' where name = 'stored'`);
    expect(leaders(await pool.rank({ sources: ['stored'] }))).toEqual(['best', 'middle', 'worst']);
    await pool.remove({ sources: ['stored'] });
  });

  test('a query by meaning finds samples that share no word with it', async (context) => {
    const { Embedder } = await import('../../models/text/embedder.js');
    await Embedder.open().catch(({ message }) => context.skip(`No sentence encoder: ${message}`));
    for (const _again of [false, true]) {
      const board = await pool.rank({ about: 'photosynthesis' });
      expect([leaders(board)[0], board.samples, board.examples[0].text]).toEqual([MODEL_NAME, 4, TOPICS.plants]);
    }
  });

  test('the leaderboard shows names as text, draws intervals and answers its query box', async (context) => {
    const { page, problems } = await openPage(context);
    const { url, close } = await serveDashboard(client, 0);
    context.onTestFinished(close);
    await page.goto(url);
    await page.getByRole('link', { name: 'Leaderboard' }).click();
    await expect(page.getByText(/not comparable/).count()).resolves.toBe(1);
    expect(await page.locator('.standings h3').allTextContents()).toEqual(['matrix', 'quiz']);
    expect(await page.locator('svg.interval').count()).toBe(27);
    await page.getByLabel('Tag').selectOption('plants');
    await page.getByRole('button', { name: 'Rank' }).click();
    await page.waitForURL(/tag=plants/);
    expect(await page.locator('td[data-name=Model]').first().textContent()).toBe(MODEL_NAME);
    expect(await page.locator('.injected').count()).toBe(0);
    await page.goto(`${url}/leaderboard?${new URLSearchParams({ source: TAG, about: TAG })}`);
    expect(await page.locator('main [role=alert]').textContent()).toContain(`No sample has the source "${TAG}"`);
    expect([
      await page.locator('[name=about]').inputValue(),
      await page.locator('.injected').count(),
      problems,
    ]).toEqual([TAG, 0, []]);
  });

  test('a compression that was ended goes on from its stored parts, to what the file gives', async () => {
    const { db, temporal } = await client.backend.services();
    const options = { sources: ['matrix'], size: 8 };
    // The constraint holds back one part, so that the workflow is known to be half done.
    await db.execute(`alter table aeb.compressions add constraint held check (key <> 'part/3')`);
    const first = pool.compress(options).catch((error) => error);
    const parts = () => db.execute(`select id from aeb.compressions where key like 'part/%'`);
    await expect.poll(async () => (await parts()).length, { timeout: 60_000 }).toBe(5);
    const [{ id }] = await parts();
    await temporal.workflow.getHandle(id).terminate();
    expect((await first).message).toMatch(/takes it on from there/);
    await collectGarbage(client.backend, { graceMinutes: 0 });
    await db.execute('alter table aeb.compressions drop constraint held');
    const found = await pool.compress(options);
    expect(found.heldOut.folds).toBe(5);
    const snapshot = await new ResultFiles(file('matrix.csv', [MATRIX[0], ...MATRIX.slice(1).sort()])).compress(
      options,
    );
    expect(found).toEqual(snapshot);
    expect((await collectGarbage(client.backend, { graceMinutes: 0 })).freed.artifacts.count).toBe(1);
    expect((await pool.estimate(found)).estimates).toHaveLength(24);
  });
});

test("a run's results rank by family and outlive it, and its collection shrinks to a suite that replays", async () => {
  const linear = writeLinearModel(join(folder, 'linear.onnx'));
  const run = await client.start({
    id: 'both',
    models: [DEMO.model, linear],
    data: DEMO.test,
    set: [...QUICK, 'search.generations=1', 'search.minFidelity=0.6'],
  });
  const { challenges } = await run.wait();
  const [full, small] = [join(folder, 'full'), join(folder, 'small')];
  await run.export(full);
  expect((await pool.add('both')).added).toBeGreaterThan(0);
  expect((await pool.add('both')).added).toBe(0);
  await deleteRuns(client.backend, ['both']);
  await collectGarbage(client.backend, { graceMinutes: 0 });
  const [{ id, family, targets }] = challenges;
  const { ranking } = await pool.rank({ families: [family], tags: [`challenge:${id}`] });
  expect(ranking.map(({ results }) => results)).toEqual(targets.map(({ valid }) => valid.count));
  expect(leaders(await pool.rank({ tags: ['clean'] }))).toEqual(
    [/^fashion-mnist@/, /^linear@/].map((name) => expect.stringMatching(name)),
  );

  const shrunk = await shrinkCollection({ collection: full, size: 40, out: small, models: [linear] });
  const replayed = await replay({ collection: small, model: DEMO.model });
  expect([replayed.samples.count, readdirSync(join(small, 'originals')).length, shrunk.heldOut.rmse > 0]).toEqual([
    40,
    40,
    true,
  ]);
  for (const [i, { flipRate, collectionFlipRate }] of replayed.challenges.entries()) {
    expect(flipRate).toBe(collectionFlipRate);
    expect(Math.abs(flipRate - challenges[i].targets[0].flips.value)).toBeLessThan(0.05);
  }
  expect(readFileSync(join(small, 'croissant.json'), 'utf8')).toContain(
    sha256(readFileSync(join(small, 'metadata.csv'))),
  );
});
