import { AGENT_DOMAIN, AGENT_WORKFLOW, parseAgentConfig } from '../agents/config.js';
import { reviseConfig } from '../core/config/check.js';
import type { RunConfig } from '../core/config/schema.js';
import type { CommonConfig } from '../core/run/run.js';
import { NIGHTLY_WORKFLOW, RUN_WORKFLOW } from '../core/run/temporal-names.js';
import type { RunRow } from '../db/runs.js';
import { optionsOf } from '../domains/index.js';

/** The workflow that does a run, for the client that starts it and the worker that restarts it after an upgrade. */
export function workflowTypeOf({ schedule, request }: Pick<RunRow, 'schedule' | 'request'>): string {
  if (request.config.domain === AGENT_DOMAIN) return AGENT_WORKFLOW;
  return schedule ? NIGHTLY_WORKFLOW : RUN_WORKFLOW;
}

export function reviseRunConfig(stored: RunConfig, sections: object): CommonConfig {
  if (stored.domain === AGENT_DOMAIN) return parseAgentConfig({ ...stored, ...sections });
  return reviseConfig(stored, sections, optionsOf(stored.domain, stored.task));
}
