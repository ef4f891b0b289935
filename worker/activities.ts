import type { Services } from '../activities/context.js';
import { createEvaluationActivities, createTrainingActivities, forRuns } from '../activities/index.js';
import { ADAPTATION_ACTIVITIES, AGENT_ACTIVITIES } from '../agents/activities/index.js';
import { createCompressionActivities } from '../pool/activities.js';

export function evaluationActivities(services: Services): object {
  return {
    ...createEvaluationActivities(services),
    ...forRuns(services, AGENT_ACTIVITIES),
    ...createCompressionActivities(services),
  };
}

export function trainingActivities(services: Services): object {
  return { ...createTrainingActivities(services), ...forRuns(services, ADAPTATION_ACTIVITIES) };
}
