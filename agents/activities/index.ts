import type { ByRunId } from '../../activities/index.js';
import { adaptAgent, checkAdaptation, decideAdaptation, judgeAdaptation, surveyAdapted } from './adapt.js';
import { chooseVariants, confirmVariant } from './confirm.js';
import { withAgents } from './context.js';
import { beginVariantSearch, evolveVariants } from './search.js';
import { greetAgents, mapCapabilities, surveyAgents } from './survey.js';

export const AGENT_ACTIVITIES = {
  greetAgents: withAgents(greetAgents),
  surveyAgents: withAgents(surveyAgents),
  mapCapabilities: withAgents(mapCapabilities),
  beginVariantSearch: withAgents(beginVariantSearch),
  evolveVariants: withAgents(evolveVariants),
  chooseVariants: withAgents(chooseVariants),
  confirmVariant: withAgents(confirmVariant),
  decideAdaptation: withAgents(decideAdaptation),
  judgeAdaptation: withAgents(judgeAdaptation),
  surveyAdapted: withAgents(surveyAdapted),
};
/** These are for the training task queue, since they may run an agent's trainer. */
export const ADAPTATION_ACTIVITIES = {
  checkAdaptation: withAgents(checkAdaptation),
  adaptAgent: withAgents(adaptAgent),
};

export type AgentActivities = ByRunId<typeof AGENT_ACTIVITIES>;
export type AdaptationActivities = ByRunId<typeof ADAPTATION_ACTIVITIES>;
