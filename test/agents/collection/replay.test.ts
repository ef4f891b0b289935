import { join } from 'node:path';
import { afterAll, beforeEach, expect, test, vi } from 'vitest';
import { computeHere } from '../../../agents/episodes/jobs.js';
import { fingerprintOf } from '../../../agents/families/task-space.js';
import { scriptedAgent } from '../../../agents/solvers/scripted/index.js';
import { replay } from '../../../client/replay.js';
import { range } from '../../../core/util/arrays.js';
import { deriveSeed } from '../../../core/util/random.js';
import { chatServer, completion, isGreeting } from '../../support/chat-server.js';
import { expectRefusal, folderWith } from '../../support/scratch-files.js';

/** The percentage of the tasks on which each is cut off. It is right on the rest, unless its name says otherwise. */
const CUT_OFF = { whole: 0, rarely: 3, often: 35, mostly: 85, 'mostly-wrong': 92, always: 100 };
const parameters = { numbers: 4, largest: 99, operators: 2, named: 0 };
let collection: string;

async function tasksOf(from: number, count: number) {
  const orders = range(count, from).map((seed) => ({ family: 'reasoning', parameters, seed }));
  return Promise.all(
    orders.map(async (order) => ({ order, fingerprint: fingerprintOf(await computeHere('makeTask', order)) })),
  );
}

beforeEach(async () => {
  const oracle = scriptedAgent({ kind: 'oracle' });
  const { url } = await chatServer(async (body) => {
    if (isGreeting(body)) return completion('OK');
    if (deriveSeed(body.messages[0].content) % 100 < CUT_OFF[body.model]) return completion('Let me', 'length');
    return completion(body.model.endsWith('wrong') ? 'ANSWER: -12345' : await oracle(body.messages, {}));
  });
  const agents = Object.fromEntries(Object.keys(CUT_OFF).map((model) => [model, { url, model, maxTokens: 9 }]));
  const challenge = {
    id: 'c',
    description: 'Sums',
    family: 'reasoning',
    recipe: { steps: [{ operator: 'reasoning', parameters }] },
    flipRate: 0.5,
  };
  collection = folderWith({
    'agents.yaml': JSON.stringify(agents),
    'collection.json': JSON.stringify({
      ...{ formatVersion: 1, name: 'sums', runId: 'run', digest: 'digest', domain: 'agent', seed: 0, models: [] },
      survey: await tasksOf(0, 40),
      challenges: [{ ...challenge, tasks: await tasksOf(40, 40) }],
    }),
  });
  vi.stubEnv('AEB_AGENTS', join(collection, 'agents.yaml'));
});
afterAll(() => vi.unstubAllEnvs());

test.each([
  ['rarely', { maxFlipRate: 0.3, baseline: 'whole' }, 'pass pass pass'],
  ['rarely', { baseline: 'whole', maxDrop: 0.3 }, 'pass pass'],
  ['often', { maxFlipRate: 0.3, baseline: 'whole' }, 'inconclusive inconclusive inconclusive'],
  ['often', { baseline: 'whole', maxDrop: 0.2 }, 'inconclusive inconclusive'],
  ['mostly', { maxFlipRate: 1, baseline: 'mostly' }, 'inconclusive inconclusive inconclusive'],
  ['mostly-wrong', { baseline: 'whole' }, 'fail inconclusive'],
  ['whole', { maxFlipRate: 0.3, baseline: 'mostly' }, 'pass inconclusive inconclusive'],
  ['scripted:guesser', { maxFlipRate: 0.3, baseline: 'rarely', maxDrop: 0.3 }, 'fail fail fail'],
])('the checks of %s with %j are: %s', async (model, gate, outcomes) => {
  const { checks, passed } = await replay({ collection, model, ...gate });
  expect([checks.map(({ outcome }) => outcome).join(' '), passed]).toEqual([outcomes, !/fail|inc/.test(outcomes)]);
});

test('figures from a few scored tasks are bounds, and none at all is a mistake with its fix', async () => {
  const { clean, challenges, warnings, checks } = await replay({
    collection,
    model: 'mostly',
    baseline: 'whole',
    maxDrop: 0.1,
  });
  expect(checks[0].message).toMatch(/limit of 10\.0 points\. But only \S+ of these tasks were scored for mostly\.$/);
  expect([clean.total, clean.value < 0.5, challenges[0].measured]).toEqual([40, true, false]);
  expect(warnings.join()).toMatch(/truncated.*"maxTokens"/);
  await expectRefusal(replay({ collection, model: 'always' }), /100\.0% of the episodes.*"maxTokens"/);
});
