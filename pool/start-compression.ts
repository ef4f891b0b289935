import type { WorkflowHandle } from '@temporalio/client';
import { COMPRESS_WORKFLOW, TASK_QUEUES, VERSION_MEMO } from '../core/run/temporal-names.js';
import { messageOf } from '../core/util/errors.js';
import { hashOf } from '../core/util/hash.js';
import { VERSION } from '../system/package.js';
import { type Compression, type CompressionRequest, partCount } from './compression/index.js';
import type { ScoreMatrix } from './compression/matrix.js';
import { compressionKinds, StoredCompression } from './db/compressions.js';
import type { PoolServices } from './services.js';

/** A server that is away would otherwise be waited for without end. */
const START_DEADLINE_MS = 15_000;

function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}

/** A worker that starts after an upgrade puts a new execution in the place of an earlier release's. */
function endOf(workflow: WorkflowHandle): Promise<unknown> {
  return workflow.result().catch(async (error: unknown) => {
    const isReplaced = ['RUNNING', 'COMPLETED'].includes((await workflow.describe()).status.name);
    if (!isReplaced) throw error;
    return endOf(workflow);
  });
}

/** The id follows from the input, so asking again joins the workflow, takes it on from its last part, or is answered at once. */
export async function compressInWorkflow(
  services: PoolServices,
  matrix: ScoreMatrix,
  request: CompressionRequest,
): Promise<Compression> {
  const temporal = await services.temporal();
  const job = { ...request, matrix: await (await services.store()).putJson(matrix), parts: partCount(matrix) };
  const workflowId = `compress-${hashOf([job, VERSION]).slice(0, 16)}`;
  const stored = new StoredCompression(await services.db(), workflowId);
  const done = await stored.get(compressionKinds.result);
  if (done) return done;
  await stored.put(compressionKinds.job, job);
  await temporal.withDeadline(Date.now() + START_DEADLINE_MS, () =>
    temporal.workflow.start(COMPRESS_WORKFLOW, {
      workflowId,
      workflowIdConflictPolicy: 'USE_EXISTING',
      taskQueue: TASK_QUEUES.evaluate,
      args: [{ parts: job.parts }],
      memo: VERSION_MEMO,
      staticSummary: `Compress ${matrix.samples.length} samples to ${request.size}`,
    }),
  );
  services.log(
    `Compressing in the workflow ${workflowId}. It goes on after Ctrl-C, and the same command joins it again.`,
  );
  await endOf(temporal.workflow.getHandle(workflowId)).catch((error: unknown) => {
    throw new Error(
      `The compression stopped (${messageOf(rootCause(error))}). The same command takes it on from there.`,
    );
  });
  return stored.need(compressionKinds.result);
}
