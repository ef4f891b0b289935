import { existsSync, readFileSync } from 'node:fs';
import { DefaultLogger, makeTelemetryFilterString, Runtime, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import * as workflows from '../../worker/workflows.js';
import { repoPath } from '../support/stack.js';
import { fileOf, SETS, unzipped } from './fixture-sets.js';

const filter = makeTelemetryFilterString({ core: 'ERROR' });
Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging: { filter } } });

const built = readFileSync(repoPath('dist', 'workflow-bundle.js'), 'utf8');
// A set keeps its histories only until the workflows' version is raised.
const recorded = SETS.filter((set) => existsSync(fileOf(set, 'histories.zip'))).flatMap((set) =>
  Object.entries(unzipped(set, 'histories.zip')).map(([file, bytes]) => ({
    name: `${set}/${file}`,
    ...JSON.parse(Buffer.from(bytes).toString()),
  })),
);
const events = recorded.flatMap(({ history }) => history.events);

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

test('every recorded history replays on the built workflows (if not, see docs/reference/workflows.md)', async () => {
  expect(await failuresOn(built)).toEqual([]);
});

test('the replay fails once a workflow calls another activity', async () => {
  const failures = await failuresOn(built.replaceAll('.judgeRound(', '.train('));
  expect(failures.join('\n')).toMatch(/\/round-\d+.json: Determinism/);
});

test('every workflow is recorded, with each way in which a run can go', () => {
  const types = events.flatMap((event) => event.workflowExecutionStartedEventAttributes?.workflowType.name ?? []);
  expect(new Set(types), 'npm run record-fixtures records them').toEqual(new Set(Object.keys(workflows)));
  const kinds = [...new Set(events.flatMap(Object.keys))].map((name) => name.replace('EventAttributes', ''));
  const ways = ['Signaled', 'UpdateCompleted', 'ContinuedAsNew', 'Canceled', 'Failed', 'Completed'];
  expect(kinds).toEqual(
    expect.arrayContaining([
      ...ways.map((way) => `workflowExecution${way}`),
      ...['childWorkflowExecutionCompleted', 'timerFired', 'timerCanceled'],
    ]),
  );
});
