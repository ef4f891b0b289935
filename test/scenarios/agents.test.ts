import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Ajv } from 'ajv';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { scriptedAgent } from '../../agents/solvers/scripted/index.js';
import { AebClient, replay, writeReport } from '../../client/index.js';
import { deriveSeed } from '../../core/util/random.js';
import { historiesOf } from '../../drill/histories.js';
import { useBrowser } from '../support/browser.js';
import { chatServer, completion, isGreeting, refusal } from '../support/chat-server.js';
import { repoPath } from '../support/stack.js';
import { until, useScenario } from './faults.js';

const KEY = 'secret-key-0123456789';
const MARKUP = '<img src=x onerror=alert(1)>';
const folder = mkdtempSync(join(tmpdir(), 'aeb-agents-'));
const agentsFile = join(folder, 'agents.yaml');
const environmentsFile = join(folder, 'environments.yaml');
const home = useScenario({ AEB_AGENTS: agentsFile, AEB_ENVIRONMENTS: environmentsFile, TEST_KEY: KEY });
const openPage = useBrowser();
const client = new AebClient({ env: home.env });
afterAll(async () => {
  await client.close();
  rmSync(folder, { recursive: true });
});

const SMALL = {
  domain: 'agent',
  tasks: { families: ['reasoning'], survey: 24, checks: 4 },
  search: { generations: 2, population: 3, firstSamples: 6, maxSamples: 12, finalists: 2, confirmSamples: 12 },
};
const COMPARISON = {
  ...SMALL,
  models: ['scripted:guesser', { agent: 'remote', name: 'ours', prompt: 'Be exact.\nBe brief.' }, 'scripted:oracle'],
  tasks: { families: ['reasoning', 'silo'], ranges: { silo: { members: 2 } }, survey: 10, checks: 4 },
};
const finished = async (id, config) => (await client.start({ id, config })).wait();

let [server, unbroken, paid] = [undefined, undefined, 0];
/** The server holds back its replies once it has had so many requests. */
let holdFrom = Infinity;

beforeAll(async () => {
  server = await chatServer(async (body, { authorization }) => {
    if (authorization !== `Bearer ${KEY}`) return refusal(401, `Wrong key ${authorization} for ${server.url}`);
    if (isGreeting(body)) return completion('OK');
    if (server.seen.requests.length > holdFrom) return { hang: 'before' };
    const proposals = tasksAsked().filter(({ temperature }) => temperature === 1);
    if (body.temperature === 1 && proposals.length === 1) return completion('I would rather not.');
    if (deriveSeed(body.messages.at(-1).content) % 25 === 0) return refusal(400, `Too long for ${server.url}`);
    const agent = scriptedAgent({ kind: 'noisy', skill: body.model === 'tuned' ? 1 : 0.4 });
    return completion(`${MARKUP} \0\n${await agent(body.messages, {})}`);
  });
  const remote = { url: server.url, model: 'base', keyVariable: 'TEST_KEY' };
  const trainer = 'cp "$(dirname "$1")/examples.jsonl" seen.jsonl; echo \'{"model": "tuned"}\'; true';
  const agents = { remote: { ...remote, trainer }, locked: { url: server.url, model: 'base', key: 'wrong-key-0123' } };
  const thinker = await chatServer(async ({ temperature, messages }) => {
    if (temperature !== undefined) return refusal(400, "'temperature' does not support 0 with this model.");
    const isCutOff = deriveSeed(messages.at(-1).content) % 5 > 0;
    return isCutOff ? completion('', 'length') : completion('ANSWER: 1');
  });
  writeFileSync(agentsFile, JSON.stringify({ ...agents, thinker: { url: thinker.url, model: 'm', maxTokens: 99 } }));
  unbroken = await finished('unbroken', COMPARISON);
  paid = tasksAsked().length;
});

const tasksAsked = () => server.seen.requests.filter((request) => !isGreeting(request));

test('agents are ranked, and a failed call is no wrong answer', () => {
  const { models, challenges, tasks, error } = unbroken;
  expect(error).toBeNull();
  expect(tasks.ranking).toEqual(['scripted:oracle', 'ours', 'scripted:guesser']);
  expect(models[2].cleanAccuracy).toBe(1);
  const ours = tasks.usage.find(({ model }) => model === 'ours');
  expect(ours.calls).toBe(paid);
  expect(ours.unscored.rejected).toBeGreaterThan(0);
  expect(models[1].clean.total).toBeLessThan(models[2].clean.total);
  expect(challenges).toHaveLength(2);
  for (const { flipRate, targets } of challenges) {
    expect(flipRate).toBeCloseTo(targets.reduce((total, { flips }) => total + flips.count / flips.total / 3, 0));
    expect(targets[1].flips.total).toBe(targets[1].valid.count);
  }
  const schema = JSON.parse(readFileSync(repoPath('schemas/result.schema.json'), 'utf8'));
  expect(new Ajv().validate(schema, unbroken)).toBe(true);
});

test('a run that is paused and then killed ends with the same digest, and pays for no reply twice', async () => {
  const holdSoon = async (more) => {
    holdFrom = server.seen.requests.length + more;
    await until(() => server.seen.requests.length >= holdFrom + 4);
  };
  const before = tasksAsked().length;
  const [run] = await Promise.all([client.start({ id: 'broken', config: COMPARISON }), holdSoon(20)]);
  expect((await run.pause()).status).toBe('paused');
  await Promise.all([holdSoon(80), run.resume()]);
  const stored = async () =>
    Number((await home.sql()`select count(*) from aeb.replies where run_id = 'broken'`)[0].count);
  // Four calls hung at the pause, and four hang now.
  await until(async () => (await stored()) === tasksAsked().length - before - 8);
  process.kill(await home.pidOf('worker'), 'SIGKILL');
  holdFrom = Infinity;
  expect(await run.wait()).toMatchObject({
    digest: unbroken.digest,
    challenges: unbroken.challenges,
    tasks: unbroken.tasks,
  });
  expect(tasksAsked().length - before).toBe(paid + 8);
});

test('a wrong key fails at once, and no key or address is in the history, the database or a file', async () => {
  const { code, stderr } = await home.aeb([
    'start-run',
    '--id',
    'locked',
    '--set',
    'domain=agent',
    '--model',
    'locked',
  ]);
  expect([code, stderr]).toEqual([
    2,
    expect.stringMatching(/"locked" rejects the request \(HTTP 401.*Check its "key"/),
  ]);
  await expect(client.start({ config: { ...SMALL, models: ['remot'] } })).rejects.toThrow(/Did you mean "remote"/);

  const out = join(folder, 'all');
  await client.run('unbroken').export(out);
  await writeReport(client.run('unbroken'), { out });
  const texts = [stderr, ...readdirSync(out).map((file) => readFileSync(join(out, file), 'utf8'))];
  for (const { tablename } of await home.sql()`select tablename from pg_tables where schemaname = 'aeb'`)
    texts.push(JSON.stringify(await home.sql().unsafe(`select whole::text from aeb.${tablename} whole`)));
  for (const id of ['unbroken', 'locked']) {
    const history = await historiesOf(home.temporal(), id);
    texts.push(JSON.stringify(history).replace(/"data":"([^"]+)"/g, (_, data) => atob(data)));
  }
  expect(texts.join()).toContain('Too long for [hidden]');
  for (const secret of [KEY, 'wrong-key', server.host])
    expect(texts.filter((text) => text.includes(secret))).toEqual([]);
});

test('the report shows the maps and the failures, whose replies stay text', async (context) => {
  const { html } = await writeReport(client.run('unbroken'), { out: join(folder, 'report.html') });
  const { page, problems } = await openPage(context);
  await page.goto(pathToFileURL(html).href);
  expect(await page.locator('table.map').count()).toBe(2 * 3);
  expect(await page.locator('#failures .reply').allTextContents()).toContainEqual(expect.stringContaining(MARKUP));
  expect([await page.locator('img').count(), problems]).toEqual([0, []]);
});

test('an export replays to the same figures and gates a worse agent, and the pool ranks the run', async () => {
  const collection = join(folder, 'collection');
  expect(await client.run('unbroken').export(collection)).toMatchObject({ changed: 24, originals: 20, questions: 44 });
  const [line] = readFileSync(join(collection, 'samples.jsonl'), 'utf8').split('\n');
  expect(Object.keys(JSON.parse(line))).toEqual(['id', 'input', 'target', 'metadata']);

  const again = await home.json(['replay', collection, '--model', 'remote']);
  expect(again.clean).toEqual(unbroken.models[1].clean);
  expect(again.challenges.map(({ flips }) => flips)).toEqual(
    unbroken.challenges.map(({ targets }) => targets[1].flips),
  );
  const gate = async (model, baseline) => (await replay({ collection, model, baseline })).passed;
  expect([
    await gate('scripted:guesser', 'scripted:oracle'),
    await gate('scripted:oracle', 'scripted:guesser'),
  ]).toEqual([false, true]);

  await client.pool.add(['unbroken']);
  const { ranking } = await client.pool.rank();
  expect(ranking.map(({ model }) => model.split('@')[0])).toEqual(unbroken.tasks.ranking);
});

test('a reasoning model that is mostly cut off has no score, and is not said to run at temperature 0', async () => {
  const { models, tasks, verdict, notes } = await finished('thinking', { ...SMALL, models: ['thinker'] });
  expect([tasks.standings[0].score, tasks.ranking, models[0].clean.total]).toEqual([null, [], 24]);
  expect(verdict.summary.join(' ')).toMatch(/thinker is not measured/);
  expect(models[0].preprocessing.description).toBe('the agent thinker at its own temperature');
  expect(notes.map(({ text }) => text).join()).toMatch(/refuses temperature 0/);
});

test('a token budget ends a run cleanly, with challenges, and within it', async () => {
  const { status, tasks, challenges, notes } = await finished('thrifty', {
    ...SMALL,
    models: ['scripted:noisy:0.5'],
    budget: { tokens: 3000 },
  });
  expect([status, challenges.length > 0]).toEqual(['completed', true]);
  expect(tasks.budget.spent).toBeLessThanOrEqual(3000);
  expect(notes.map(({ text }) => text).join()).toMatch(/cut short the search/);
});

test('hardening that runs out of tokens says so, and claims no plateau', async () => {
  const config = { ...SMALL, models: ['scripted:learner:0.5'], harden: { rounds: 50 }, budget: { tokens: 3000 } };
  expect((await finished('spent', config)).stoppedBy).toBe('tokens');
});

test('rounds are added to a run that has ended, and its workflows are a tree', async () => {
  const first = await finished('longer', { ...SMALL, models: ['scripted:learner:0.3'], harden: { rounds: 1 } });
  const run = client.run('longer');
  await run.extend({ rounds: 1 });
  const { rounds, challenges, tasks } = await run.wait();
  expect([first.rounds.length, rounds.length, tasks.improvement.rounds.length]).toEqual([2, 3, 3]);
  expect(challenges).toEqual(first.challenges);
  const typeOf = async (id) => (await home.workflow(id).describe()).type;
  expect(await Promise.all(['longer', 'longer/round-3', 'longer/round-3/search'].map(typeOf))).toEqual([
    'agentRun',
    'agentRound',
    'agentSearch',
  ]);
});

test("a solver learns from a challenger's programs", async () => {
  const search = {
    ...SMALL.search,
    challenger: 'remote',
    generations: 1,
    population: 4,
    confirmSamples: 6,
  };
  const { tasks, challenges, models, error } = await finished('proposed', {
    ...SMALL,
    models: ['scripted:learner:0.2'],
    search,
    harden: { rounds: 1, examplesPerRound: 6 },
  });
  expect(error).toBeNull();
  expect(tasks.proposals).toHaveLength(2 * 4);
  expect(tasks.proposals.filter(({ reward }) => reward === -1)).toHaveLength(1);
  expect(challenges[0].description).toMatch(/^Program: function f/);
  expect(tasks.improvement.rounds[1]).toMatchObject({ kept: true, change: expect.stringContaining('for program') });
  expect(JSON.parse(readFileSync(models[1].file, 'utf8')).lessons.program.examples.length).toBeGreaterThan(0);
});

test("a user's trainer gets worked examples, and its model is measured on held-out tasks", async () => {
  const harden = { rounds: 1, method: 'trainer', trainSamples: 20 };
  const { tasks, models, verdict, error } = await finished('trained', { ...SMALL, models: ['remote'], harden });
  expect(error).toBeNull();
  const [example] = readFileSync(join(folder, 'seen.jsonl'), 'utf8').split('\n');
  expect(JSON.parse(example).messages.map(({ role }) => role)).toEqual(['user', 'assistant']);
  expect(tasks.improvement.coefficient.low).toBeGreaterThan(0);
  expect(verdict.summary.at(-1)).toMatch(/^Between rounds remote improves/);
  expect(models[1]).toMatchObject({
    group: 'hardened',
    preprocessing: { description: expect.stringContaining('(tuned)') },
  });
});

const FEW = { generations: 2, finalists: 2 };

test('a weakness with tools is found, fails its limit, and is exported and replayed', async () => {
  writeFileSync(environmentsFile, '{}');
  const models = [{ agent: 'scripted:clerk:retries-blindly', name: 'weak', pricePerMillion: 2 }, 'scripted:clerk'];
  const config = {
    domain: 'agent',
    models,
    tasks: { environment: 'orders', survey: 60 },
    search: FEW,
    require: { maxFlipRate: 0.2 },
  };
  const run = await client.start({ id: 'orders', config });
  const { challenges, verdict, tasks } = await run.wait();
  expect(challenges[0].recipe.steps).toEqual([{ operator: 'tool-timeout', parameters: { tool: 1 } }]);
  expect(new Set(challenges.flatMap(({ recipe }) => recipe.steps.map(({ operator }) => operator))).size).toBe(11);
  expect([verdict.outcome, ...verdict.checks.map(({ outcome }) => outcome)]).toEqual(['fail', 'fail', 'pass']);
  const [weak, careful] = tasks.reliability;
  expect([careful.unchanged, careful.robust.value]).toEqual([[1, 1], 1]);
  expect(weak.challenges[0][1]).toBeCloseTo(1 - challenges[0].targets[0].flips.value);
  expect(weak.pricePerSolved).toBeCloseTo((2 * weak.tokensPerSolved) / 1e6);
  const { html } = await writeReport(run, { out: join(folder, 'orders.html') });
  expect(readFileSync(html, 'utf8')).toMatch(/Fail\. weak[\s\S]*pass\^2[\s\S]*issue_refund/);

  const collection = join(folder, 'orders');
  await run.export(collection);
  const replayed = await replay({ collection, model: 'scripted:clerk:retries-blindly', baseline: 'scripted:clerk' });
  expect(replayed.passed).toBe(false);
});

test('a grader that throws ends the run if it always does, and keeps it from passing if it sometimes does', async () => {
  const grade =
    'export const grade = ({ task }) => { if (task.answer === "bad") throw new Error("Broken."); return true; };';
  writeFileSync(join(folder, 'grader.mjs'), grade);
  writeFileSync(environmentsFile, 'mine: { module: grader.mjs }');
  const runWith = (id, isBad) => {
    const lines = Array.from({ length: 60 }, (_, i) =>
      JSON.stringify({ input: `Task ${i}.`, answer: isBad(i) ? 'bad' : 'fine' }),
    );
    writeFileSync(join(folder, `${id}.jsonl`), lines.join('\n'));
    const tasks = { environment: 'mine', grader: 'module', trials: 1 };
    const search = { generations: 1, finalists: 1 };
    return finished(id, {
      domain: 'agent',
      models: 'scripted:guesser',
      data: join(folder, `${id}.jsonl`),
      tasks,
      search,
      require: { minCleanAccuracy: 0.8 },
    });
  };
  const [always, sometimes] = await Promise.all([
    runWith('always', () => true),
    runWith('sometimes', (i) => i % 3 === 0),
  ]);
  expect(always.error).toEqual({
    isUserError: true,
    message: expect.stringMatching(/could be graded: the grader failed: Broken/),
  });
  expect([sometimes.verdict.outcome, sometimes.tasks.usage[0].unscored]).toEqual(['inconclusive', { grader: 20 }]);
});
