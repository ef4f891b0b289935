import { count } from '../core/format.js';
import type { RunRequest } from '../core/run.js';
import { RUN_WORKFLOW, TASK_QUEUES } from '../core/temporal-names.js';
import { getRun, type RunRow, reopenRun } from '../db/runs.js';
import { type Services, withDeadline } from './backend.js';

/** Temporal's UI reads summaries and details as Markdown. */
const literal = (text: string): string => text.replace(/[\\`*_[\]<>()!#|~]/g, '\\$&');

/** What someone who opens the run in Temporal's UI reads first. */
export function introduce({ config, models }: RunRequest): { staticSummary: string; staticDetails: string } {
  const { harden, search } = config;
  const names = models.map(({ name }) => name).join(', ');
  const retraining = harden
    ? ` It then retrains the model against them, for up to ${count(harden.rounds)} rounds.`
    : '';
  return {
    // A summary may have 200 bytes.
    staticSummary: `${harden ? 'Harden' : 'Find what breaks'} ${literal([...names].slice(0, 40).join(''))}`,
    staticDetails:
      `This run evolves realistic changes that make ${literal(names)} get samples wrong, and confirms the best on ` +
      `held-out samples.${retraining} Small generations of a search run back to back in \`evolve\` activities; a large one is a child workflow.\n\n` +
      `The **flip rate** is the share of right answers that a change turns wrong while keeping a fidelity of ${search.minFidelity}. ` +
      'Send the signal `pause` or `resume` to stop and go on. `aeb result` with the workflow id prints the findings.',
  };
}

export async function startWorkflow(
  services: Services,
  { id, schedule, request }: Pick<RunRow, 'id' | 'schedule' | 'request'>,
): Promise<void> {
  await withDeadline(services, (temporal) =>
    temporal.workflow.start(RUN_WORKFLOW, {
      workflowId: id,
      taskQueue: TASK_QUEUES.evaluate,
      args: [schedule ? { schedule } : {}],
      ...introduce(request),
    }),
  );
}

/** Gives a run that has ended a new workflow, which skips all the work that is stored. */
export async function restartWorkflow(services: Services, id: string): Promise<void> {
  // A run records how it ended a moment before its workflow closes.
  await withDeadline(services, (temporal) => temporal.workflow.getHandle(id).result()).catch(() => {});
  await reopenRun(services.db, id);
  await startWorkflow(services, await getRun(services.db, id));
}
