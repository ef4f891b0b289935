import type { RunContext } from '../../activities/context.js';
import { checkTrainer, isRaceOver, judgeRound, surveyAdapted, train } from './adapt.js';
import { chooseFinalists, confirmFinalist } from './confirm.js';
import { beginRound, evolve } from './search.js';
import { prepareRun } from './survey.js';

/** What the run's workflow gets under these names where the domain generates its tasks. */
export const TASK_WORK = {
  prepareRun,
  beginRound,
  evolve,
  chooseFinalists,
  confirmFinalist,
  checkTrainer,
  decideStop: async (context: RunContext, round: number) => ((await isRaceOver(context, round)) ? 'rounds' : null),
  train,
  judgeRound: (context: RunContext, round: number) => judgeRound(context, round).then(() => ({})),
  signOff: async () => ({ curves: 0 }),
  crossRounds: surveyAdapted,
};
