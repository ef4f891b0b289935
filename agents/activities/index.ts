import { chooseFinalists, confirmFinalist } from './finalists.js';
import { prepareRun } from './prepare.js';
import { checkTrainer, isRaceOver, judgeRound, surveyAdapted, train } from './race.js';
import { beginRound, evolve } from './search.js';

/** What the run's workflow gets under these names where the domain generates its tasks. */
export const TASK_WORK = {
  prepareRun,
  beginRound,
  evolve,
  chooseFinalists,
  confirmFinalist,
  checkTrainer,
  isRaceOver,
  train,
  judgeRound,
  crossRounds: surveyAdapted,
};
