import type { ByRunId } from '../../activities/index.js';
import { hasOwnTasks } from '../config.js';
import { adaptAgent, checkAdaptation, decideAdaptation, judgeAdaptation, surveyAdapted } from './adapt.js';
import { chooseVariants, confirmVariant } from './confirm.js';
import { type AgentContext, withAgents } from './context.js';
import * as own from './own-tasks.js';
import { beginVariantSearch, evolveVariants } from './search.js';
import { greetAgents, mapCapabilities, surveyAgents } from './survey.js';

type Work<A extends unknown[], T> = (context: AgentContext, ...args: A) => Promise<T>;

/** A run on generated tasks and one on the user's own take the same steps. */
function either<A extends unknown[], T>(
  generated: Work<A, T>,
  onOwnTasks: NoInfer<Work<A, T>>,
): ReturnType<typeof withAgents<A, T>> {
  return withAgents((context, ...args: A) => (hasOwnTasks(context.config) ? onOwnTasks : generated)(context, ...args));
}

export const AGENT_ACTIVITIES = {
  greetAgents: either(greetAgents, own.greetAgents),
  surveyAgents: either(surveyAgents, own.surveyAgents),
  mapCapabilities: either(mapCapabilities, own.mapCapabilities),
  beginVariantSearch: either(beginVariantSearch, own.beginVariantSearch),
  evolveVariants: either(evolveVariants, own.evolveVariants),
  chooseVariants: either(chooseVariants, own.chooseVariants),
  confirmVariant: either(confirmVariant, own.confirmVariant),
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
