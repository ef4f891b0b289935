// Each model has its own rounds, controls and weights, so every model after the first is hardened by a run of its own.

import type { CommonConfig, RunRequest } from '../core/run/run.js';
import type { Database } from '../db/database.js';
import { findRun, type RunRow } from '../db/runs.js';
import type { Backend } from './backend.js';
import { checkedRequest } from './request.js';

export interface PlannedRun {
  id: string;
  request: RunRequest<CommonConfig>;
}

/** The run that was asked for, and then its further runs. All are checked before any starts. */
export async function withFurtherRuns(id: string, first: RunRequest, backend: Backend): Promise<PlannedRun[]> {
  const { config } = first;
  const further: { id: string; request: RunRequest }[] = [];
  for (const [place, { name, stored }] of first.models.entries()) {
    // Only an ONNX file has no kind, and weights that can be trained.
    if (!config.harden || place === 0 || stored.kind) continue;
    const own = { ...config, name, models: [{ ...config.models[place], name }] };
    const options = { storeData: first.staged !== undefined, log: backend.log };
    further.push({ id: `${id}-${place + 1}`, request: await checkedRequest(own, await backend.engine(), options) });
  }
  const furtherRuns = further.map((run) => ({ model: run.request.models[0].name, runId: run.id }));
  return [{ id, request: further.length > 0 ? { ...first, furtherRuns } : first }, ...further];
}

/** Those that have not been deleted. A later run with the same id is no part of this one. */
export async function furtherRunsOf(db: Database, { request, startedAt }: RunRow): Promise<RunRow[]> {
  const rows = await Promise.all((request.furtherRuns ?? []).map(({ runId }) => findRun(db, runId)));
  return rows.filter((row): row is RunRow => row?.startedAt.getTime() === startedAt.getTime());
}
