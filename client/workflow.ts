import { basename } from 'node:path';
import { WorkflowNotFoundError, type WorkflowStartOptions } from '@temporalio/client';
import type { RunRequest } from '../core/run/run.js';
import { TASK_QUEUES, VERSION_MEMO } from '../core/run/temporal-names.js';
import { UserError } from '../core/util/errors.js';
import { shortList } from '../core/util/format.js';
import { getRun, type RunRow, reopenRun } from '../db/runs.js';
import { recordNamespace } from '../db/temporal-namespace.js';
import { workflowTypeOf } from '../worker/run-kinds.js';
import { type Services, withDeadline } from './backend.js';
import { kindOf } from './kinds.js';

const CLOSING_MS = 45_000;

/** Temporal's UI reads summaries and details as Markdown. */
const literal = (text: string): string => text.replace(/[\\`*_[\]<>()!#|~]/g, '\\$&');

/** What someone who opens the run in Temporal's UI reads first. */
function introduce({ config, models }: RunRequest): { staticSummary: string; staticDetails: string } {
  const names = models.map(({ name }) => name).join(', ');
  // A summary may have 200 bytes.
  const shortNames = literal([...names].slice(0, 40).join(''));
  const { summary, details } = kindOf(config.domain).introduce(config, literal(names));
  return {
    staticSummary: `${summary} ${shortNames}`,
    staticDetails: `${details} Send the signal \`pause\` or \`resume\` to stop and go on. \`aeb result\` with the workflow id prints the findings.`,
  };
}

/** The workflow's input in Temporal's UI. It is short, since each new history repeats it. */
function aboutRun({ config, models }: RunRequest): object {
  const { domain, data, seed, harden } = config;
  const { generations, queries, population, minFidelity } = config.search;
  return {
    domain,
    models: models.map(({ name }) => name),
    data: data && shortList(data.test.map((path) => basename(path))),
    seed,
    search: { generations, queries, population, minFidelity },
    harden: harden && { rounds: harden.rounds, controls: harden.controls },
  };
}

type Startable = Pick<RunRow, 'id' | 'schedule' | 'request'>;

/** How a run's workflow is started, by this client or by a schedule. */
export function startOptionsOf(run: Startable): WorkflowStartOptions & { workflowType: string } {
  const { id, schedule, request } = run;
  return {
    workflowType: workflowTypeOf(run),
    workflowId: id,
    taskQueue: TASK_QUEUES.evaluate,
    args: [{ about: aboutRun(request), ...(schedule && { schedule }) }],
    memo: VERSION_MEMO,
    ...introduce(request),
  };
}

export async function startWorkflow(services: Services, run: Startable): Promise<void> {
  await recordNamespace(services.db, run.id, await services.temporalName(), true);
  const { workflowType, ...options } = startOptionsOf(run);
  await withDeadline(services, (temporal) => temporal.workflow.start(workflowType, options));
}

/** A run records how it ended a moment before its workflow closes, or a heartbeat's time-out if the worker dies then. */
export async function awaitClosing(services: Services, id: string): Promise<void> {
  const workflow = services.temporal.workflow.getHandle(id);
  await withDeadline(services, () => workflow.result(), CLOSING_MS).catch(() => {});
  const described = await withDeadline(services, () => workflow.describe()).catch((error: unknown) => {
    if (!(error instanceof WorkflowNotFoundError)) throw error;
  });
  if (described?.status.name === 'RUNNING') {
    throw new UserError(`The run ${id} has not closed yet. Check with "aeb up" that it has a worker, then try again.`);
  }
}

/** Gives a run that has ended a new workflow, which skips all the work that is stored. */
export async function restartWorkflow(services: Services, id: string): Promise<void> {
  await awaitClosing(services, id);
  // Tied first, or the reopened run would for a moment seem to be another Temporal's.
  await recordNamespace(services.db, id, await services.temporalName(), true);
  await reopenRun(services.db, id);
  await startWorkflow(services, await getRun(services.db, id));
}
