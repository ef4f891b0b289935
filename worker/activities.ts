import { forRun, type RunContext, type Services } from '../activities/context.js';
import { createEvaluationActivities, createTrainingActivities } from '../activities/index.js';
import { TASK_WORK } from '../agents/activities/index.js';
import { getRun } from '../db/runs.js';
import { makesTasks } from '../domains/index.js';
import { createCompressionActivities } from '../pool/activities.js';

type Work<First> = Record<string, (first: First, ...args: never[]) => Promise<unknown>>;

/** A run of agents has its own way to do some of the steps. */
function withAgents(services: Services, usual: Work<string>): object {
  const own = Object.entries(TASK_WORK as Work<RunContext>).filter(([name]) => name in usual);
  const swapped = own.map(([name, work]) => [
    name,
    async (runId: string, ...args: never[]) => {
      const { domain } = (await getRun(services.db, runId)).request.config;
      return (makesTasks(domain) ? forRun(services, work) : usual[name])(runId, ...args);
    },
  ]);
  return { ...usual, ...Object.fromEntries(swapped) };
}

export function evaluationActivities(services: Services): object {
  return { ...withAgents(services, createEvaluationActivities(services)), ...createCompressionActivities(services) };
}

export function trainingActivities(services: Services): object {
  return withAgents(services, createTrainingActivities(services));
}
