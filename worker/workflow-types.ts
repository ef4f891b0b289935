import { NIGHTLY_WORKFLOW, RUN_WORKFLOW } from '../core/run/temporal-names.js';
import type { RunRow } from '../db/runs.js';

/** The workflow that does a run, for the client that starts it and the worker that restarts it after an upgrade. */
export function workflowTypeOf({ schedule }: Pick<RunRow, 'schedule' | 'request'>): string {
  return schedule ? NIGHTLY_WORKFLOW : RUN_WORKFLOW;
}
