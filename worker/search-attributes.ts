import { setTimeout as sleep } from 'node:timers/promises';
import type { NativeConnection } from '@temporalio/worker';

/** Values of Temporal's `IndexedValueType`. */
const [KEYWORD, INT, DOUBLE] = [2, 3, 4];
const ATTRIBUTES = { AebModel: KEYWORD, AebPhase: KEYWORD, AebSchedule: KEYWORD, AebRound: INT, AebFlipRate: DOUBLE };
const CALL_MS = 5000;
/** A server takes a few seconds to notice new attributes. */
const SETTLE_MS = 15_000;
/** gRPC's PERMISSION_DENIED, UNIMPLEMENTED and UNAUTHENTICATED. Temporal Cloud has no operator service for workers. */
const REFUSALS: unknown[] = [7, 12, 16];

/** Registers the attributes where that is allowed. True if all of them can be used, whoever registered them. */
export async function provideSearchAttributes(connection: NativeConnection, namespace: string): Promise<boolean> {
  const call = <T>(request: () => Promise<T>): Promise<T> => connection.withDeadline(Date.now() + CALL_MS, request);
  // A query needs no special right, and fails on an attribute that is unknown or of another type.
  const query = Object.entries(ATTRIBUTES)
    .map(([name, type]) => `${name} = ${type === KEYWORD ? "'none'" : 0}`)
    .join(' AND ');
  const usable = (): Promise<boolean> =>
    call(() => connection.workflowService.countWorkflowExecutions({ namespace, query })).then(
      () => true,
      () => false,
    );
  if (await usable()) return true;
  try {
    const { customAttributes } = await call(() => connection.operatorService.listSearchAttributes({ namespace }));
    const missing = Object.entries(ATTRIBUTES).filter(([name]) => !(name in customAttributes));
    const searchAttributes = Object.fromEntries(missing);
    await call(() => connection.operatorService.addSearchAttributes({ namespace, searchAttributes }));
  } catch (error) {
    // Any other failure may mean that another worker has just added them.
    if (REFUSALS.includes((error as { code?: unknown }).code)) return false;
  }
  for (const deadline = Date.now() + SETTLE_MS; Date.now() < deadline; await sleep(200)) {
    if (await usable()) return true;
  }
  return false;
}
