import type { Client } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';

/** Fields that name a machine, a process or a source file. No replay reads them. */
const PERSONAL = ['identity', 'stackTrace', 'workerInstanceKey'];
const STICKY_QUEUE = 2;

function scrub(value: unknown, neutral: (text: string) => string): void {
  if (typeof value !== 'object' || value === null) return;
  const fields = value as Record<string, unknown>;
  if (fields.kind === STICKY_QUEUE && fields.normalName) fields.name = 'sticky';
  for (const [name, field] of Object.entries(fields)) {
    if (typeof field === 'string') fields[name] = PERSONAL.includes(name) ? '' : neutral(field);
    else if (field instanceof Uint8Array)
      fields[name] = Buffer.from(neutral(Buffer.from(field).toString('latin1')), 'latin1');
    else scrub(field, neutral);
  }
}

/** The server's histories as JSON files, with every text passed through `neutral`. Of those that went alike, one. */
export async function historyFiles(
  temporal: Client,
  neutral: (text: string) => string,
): Promise<Record<string, string>> {
  const files = new Map<string, [string, string]>();
  for await (const { workflowId, runId, type } of temporal.workflow.list()) {
    const history = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
    scrub(history, neutral);
    const order = history.events?.map(
      (event) => event.activityTaskScheduledEventAttributes?.activityType?.name ?? event.eventType,
    );
    const shape = `${type} ${order}`;
    const json = JSON.stringify({ workflowId, history: JSON.parse(historyToJSON(history)) });
    if (!files.has(shape)) files.set(shape, [`${type}-${files.size}.json`, json]);
  }
  return Object.fromEntries(files.values());
}
