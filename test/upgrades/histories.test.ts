import { readFileSync } from 'node:fs';
import { DefaultLogger, makeTelemetryFilterString, Runtime, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import type { Services } from '../../activities/context.js';
import { createEvaluationActivities, createTrainingActivities } from '../../activities/index.js';
import * as workflows from '../../workflows/index.js';
import { repoPath } from '../support/stack.js';
import { SETS, unzipped } from './fixture-sets.js';

const filter = makeTelemetryFilterString({ core: 'ERROR' });
Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging: { filter } } });

const built = readFileSync(repoPath('dist', 'workflow-bundle.js'), 'utf8');
const recorded = SETS.flatMap((set) =>
  Object.entries(unzipped(set, 'histories.zip')).map(([file, bytes]) => ({
    name: `${set}/${file}`,
    ...JSON.parse(Buffer.from(bytes).toString()),
  })),
);
const events = recorded.flatMap(({ history }) => history.events);
const namesIn = (attributes: string, type: string): Set<string> =>
  new Set(events.flatMap((event) => event[attributes]?.[type].name ?? []));

/** Why each history that does not replay on this code fails. */
async function failuresOn(code: string): Promise<string[]> {
  const failures: string[] = [];
  let replayed = 0;
  for await (const { error } of Worker.runReplayHistories({ workflowBundle: { code } }, recorded)) {
    if (error) failures.push(`${recorded[replayed].name}: ${error.name}: ${error.message}`);
    replayed++;
  }
  expect(replayed).toBe(recorded.length);
  return failures;
}

test('every recorded history replays on the built workflows (if not, see docs/upgrades.md)', async () => {
  expect(await failuresOn(built)).toEqual([]);
});

test('the replay fails once two steps of each workflow have changed places', async () => {
  const pairs = [
    ['.judgeRound(', '.crossRounds('],
    ['.evaluateShard(', '.selectGeneration('],
    ['.searchCompressionPart(', '.concludeCompression('],
  ];
  const reordered = pairs.reduce(
    (code, [one, other]) =>
      code
        .split(one)
        .map((part) => part.replaceAll(other, one))
        .join(other),
    built,
  );
  const failures = (await failuresOn(reordered)).join('\n');
  for (const type of Object.keys(workflows)) expect(failures).toMatch(new RegExp(`/${type}-\\d+.json: Determinism`));
});

test('every workflow is recorded, with each way in which a run can go', () => {
  expect(namesIn('workflowExecutionStartedEventAttributes', 'workflowType')).toEqual(new Set(Object.keys(workflows)));
  const kinds = [...new Set(events.flatMap(Object.keys))].map((name) => name.replace('EventAttributes', ''));
  const ways = ['Signaled', 'UpdateCompleted', 'ContinuedAsNew', 'Canceled', 'Failed', 'Completed'];
  expect(kinds).toEqual(
    expect.arrayContaining([
      ...ways.map((way) => `workflowExecution${way}`),
      ...['childWorkflowExecutionCompleted', 'timerFired', 'timerCanceled'],
    ]),
  );
});

test('workers still have every activity that a recorded history calls', () => {
  const services = {} as Services;
  const served = Object.keys({ ...createEvaluationActivities(services), ...createTrainingActivities(services) });
  const called = [...namesIn('activityTaskScheduledEventAttributes', 'activityType')];
  expect(called).toEqual(expect.arrayContaining(['train', 'judgeNight']));
  expect(served).toEqual(expect.arrayContaining(called));
});
