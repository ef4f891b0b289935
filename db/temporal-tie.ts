import { hostname } from 'node:os';
import { and, eq, isNull } from 'drizzle-orm';
import { type Database, databaseId } from './database.js';
import { runs } from './schema.js';

/** One namespace of one Temporal. */
export interface TemporalName {
  /** The namespace's own id, which is the same under every address of its server. */
  id: string;
  /** For people: how this process reaches it. */
  place: string;
}

export interface TemporalTie extends TemporalName {
  /** The `databaseId` under which the run was tied. A restored dump has another. */
  database: string;
}

interface NamespaceService {
  describeNamespace(request: { namespace: string }): Promise<{ namespaceInfo?: { id?: string | null } | null }>;
}

export async function nameTemporal(
  service: NamespaceService,
  namespace: string,
  address: string,
): Promise<TemporalName> {
  const { namespaceInfo } = await service.describeNamespace({ namespace });
  const machine = /^(127\.|localhost\b|\[::1\])/.test(address) ? ` on ${hostname()}` : '';
  return { id: namespaceInfo?.id || namespace, place: `${address}${machine} (namespace "${namespace}")` };
}

/** Notes which Temporal has the run's workflow. Only a new start of the workflow may replace an earlier tie. */
export async function tieRun(db: Database, id: string, temporal: TemporalName, replace: boolean): Promise<void> {
  await db
    .update(runs)
    .set({ temporal: { ...temporal, database: await databaseId(db) } })
    .where(and(eq(runs.id, id), replace ? undefined : isNull(runs.temporal)));
}
