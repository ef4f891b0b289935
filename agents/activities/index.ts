import type { ByRunId } from '../../activities/index.js';
import { adaptAgent, checkAdaptation, decideAdaptation, judgeAdaptation, surveyAdapted } from './adapt.js';
import { chooseVariants, confirmVariant } from './confirm.js';
import { beginVariantSearch, evolveVariants } from './search.js';
import { greetAgents, mapCapabilities, surveyAgents } from './survey.js';

export const AGENT_ACTIVITIES = {
  greetAgents,
  surveyAgents,
  mapCapabilities,
  beginVariantSearch,
  evolveVariants,
  chooseVariants,
  confirmVariant,
  decideAdaptation,
  judgeAdaptation,
  surveyAdapted,
};
/** These are for the training task queue, since they may run an agent's trainer. */
export const ADAPTATION_ACTIVITIES = { checkAdaptation, adaptAgent };

export type AgentActivities = ByRunId<typeof AGENT_ACTIVITIES>;
export type AdaptationActivities = ByRunId<typeof ADAPTATION_ACTIVITIES>;
