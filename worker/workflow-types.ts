import { AGENT_DOMAIN, AGENT_WORKFLOW } from '../agents/config.js';
import { NIGHTLY_WORKFLOW, RUN_WORKFLOW } from '../core/run/temporal-names.js';
import type { RunRow } from '../db/runs.js';

/** The workflow that does a run, for the client that starts it and the worker that restarts it after an upgrade. */
export function workflowTypeOf({ schedule, request }: Pick<RunRow, 'schedule' | 'request'>): string {
  if (request.config.domain === AGENT_DOMAIN) return AGENT_WORKFLOW;
  return schedule ? NIGHTLY_WORKFLOW : RUN_WORKFLOW;
}
