import { workflowInfo } from '@temporalio/workflow';
import { TASK_QUEUES } from '../core/run/temporal-names.js';
import { range } from '../core/util/arrays.js';
import { together } from '../core/util/together.js';
import { callerOf } from '../workflows/activities.js';
import type { CompressionActivities } from './activities.js';

const activity = callerOf<CompressionActivities>(TASK_QUEUES.evaluate);

/** Searches for a subset on all models and, side by side, once without each fold of them, which measures its error. */
export async function compress({ parts }: { parts: number }): Promise<void> {
  const { workflowId } = workflowInfo();
  await together(
    range(parts).map((part) =>
      activity(part === 0 ? 'Search on all models' : `Search without fold ${part}`).searchCompressionPart(
        workflowId,
        part,
      ),
    ),
  );
  await activity('Measure the error on the held-out models').concludeCompression(workflowId);
}
