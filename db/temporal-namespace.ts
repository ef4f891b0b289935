import { hostname } from 'node:os';
import { and, eq, isNull } from 'drizzle-orm';
import { type Database, databaseId } from './database.js';
import { runs, type TemporalNamespace } from './schema.js';

interface NamespaceService {
  describeNamespace(request: { namespace: string }): Promise<{ namespaceInfo?: { id?: string | null } | null }>;
}

export async function identifyNamespace(
  service: NamespaceService,
  namespace: string,
  address: string,
): Promise<TemporalNamespace> {
  const { namespaceInfo } = await service.describeNamespace({ namespace });
  const machine = /^(127\.|localhost\b|\[::1\])/.test(address) ? ` on ${hostname()}` : '';
  return { id: namespaceInfo?.id || namespace, place: `${address}${machine} (namespace "${namespace}")` };
}

/** Notes which Temporal has the run's workflow. Only a new start of the workflow may replace an earlier one. */
export async function recordNamespace(
  db: Database,
  id: string,
  temporal: TemporalNamespace,
  replace: boolean,
): Promise<void> {
  await db
    .update(runs)
    .set({ temporal: { ...temporal, database: await databaseId(db) } })
    .where(and(eq(runs.id, id), replace ? undefined : isNull(runs.temporal)));
}
