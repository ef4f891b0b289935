import { isGrpcServiceError } from '@temporalio/client';
import { eq } from 'drizzle-orm';
import { isOpen, type RunStatus } from '../../core/run/run.js';
import { UserError } from '../../core/util/errors.js';
import { isOutage } from '../../db/outage.js';
import { deleteRun, getRun } from '../../db/runs.js';
import { runs } from '../../db/schema.js';
import { checkOwnStore, registerWithStore } from '../../db/store-owners.js';
import { type Backend, type Services, withDeadline } from '../backend.js';
import { reconcile } from '../status.js';

const GRPC_NOT_FOUND = 5;

function checkEnded(id: string, status: RunStatus): void {
  if (isOpen(status)) throw new UserError(`The run ${id} is ${status}. End it with "aeb cancel ${id}" first.`);
}

/** Each retry, continuation and child of a run is an execution of its own. */
async function deleteHistory(services: Services, id: string): Promise<void> {
  const { namespace } = services.temporal.options;
  const remove = (workflowExecution: { workflowId: string; runId?: string }): Promise<unknown> =>
    withDeadline(services, ({ workflowService }) =>
      workflowService.deleteWorkflowExecution({ namespace, workflowExecution }),
    ).catch((error: unknown) => {
      if (!isGrpcServiceError(error) || error.code !== GRPC_NOT_FOUND) throw error;
    });
  const query = `WorkflowId = "${id}" OR WorkflowId STARTS_WITH "${id}/"`;
  const executions: { workflowId: string; runId?: string }[] = [];
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await withDeadline(services, ({ workflowService }) =>
      workflowService.listWorkflowExecutions({ namespace, query, nextPageToken }),
    );
    for (const { execution } of page.executions) {
      // SQL stores match a prefix without regard to case, and "_" to any character.
      const workflowId = execution?.workflowId ?? '';
      if (`${workflowId}/`.startsWith(`${id}/`)) executions.push({ workflowId, runId: execution?.runId ?? undefined });
    }
    nextPageToken = page.nextPageToken;
  } while (nextPageToken?.length);
  // The list can lag behind, so the latest execution is named outright too.
  for (const execution of [{ workflowId: id }, ...executions]) await remove(execution);
}

/** Deletes runs that have ended, or none if one is open or unknown. Their artifacts stay until `collectGarbage`. */
export async function deleteRuns(backend: Backend, ids: string[]): Promise<{ deleted: string[] }> {
  const services = await backend.services();
  const store = await backend.store();
  const deleted = [...new Set(ids)];
  for (const id of deleted) checkEnded(id, (await reconcile(services, await getRun(services.db, id))).status);
  // In another database's store, a work folder of this name is that of another run.
  const earlier = await checkOwnStore(store, services).catch((error: unknown) =>
    error instanceof UserError || isOutage(error) ? null : Promise.reject(error),
  );
  // While the rows still say which artifacts are theirs.
  if (earlier?.claimed.length) await registerWithStore(store, services);
  const here = await services.temporalName();
  for (const id of deleted) {
    await services.db.transaction(async (tx) => {
      // The lock holds back a retry, and the row stays if Temporal does not answer.
      const [run] = await tx
        .select({ status: runs.status, temporal: runs.temporal })
        .from(runs)
        .where(eq(runs.id, id))
        .for('no key update');
      if (!run) return;
      checkEnded(id, run.status);
      // Likewise a workflow of this name in another Temporal.
      if (!run.temporal || run.temporal.id === here.id) await deleteHistory(services, id);
      else backend.log(`The history of ${id} stays in the Temporal at ${run.temporal.place}.`);
      if (earlier) await store.removeWork(id);
      await deleteRun(tx, id);
    });
  }
  return { deleted };
}
