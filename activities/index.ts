import { applyChange } from './changes/apply.js';
import { reviewWait } from './changes/review.js';
import { asActivity, forRun, type RunContext, type Services } from './context.js';
import { concludeEvaluation } from './evaluation/conclude.js';
import { evaluateModel } from './evaluation/models.js';
import { beginFreshSearch, planEvaluation } from './evaluation/plan.js';
import { evaluateSuiteCase } from './evaluation/suite.js';
import { chooseFinalists, confirmFinalist } from './finalists.js';
import { evaluateShard, evolve, selectGeneration } from './generations/index.js';
import { recordEnding, recordPause, warn } from './lifecycle.js';
import { judgeNight, openNight, reportNight } from './nightly.js';
import { huntShard, planHunt } from './per-sample.js';
import { prepareRun } from './prepare.js';
import { beginRound, decideStop, judgeRound } from './race.js';
import { crossRounds } from './race-matrix.js';
import { beginControl } from './search.js';
import { signOff } from './sign-off/index.js';
import { checkTrainer, train } from './training/train.js';
import { type Inheritance, takeOver } from './upgrade.js';

const EVALUATION = {
  recordEnding,
  recordPause,
  warn,
  applyChange,
  reviewWait,
  prepareRun,
  beginRound,
  beginControl,
  evolve,
  evaluateShard,
  selectGeneration,
  chooseFinalists,
  confirmFinalist,
  planHunt,
  huntShard,
  decideStop,
  judgeRound,
  crossRounds,
  planEvaluation,
  beginFreshSearch,
  evaluateModel,
  evaluateSuiteCase,
  concludeEvaluation,
  signOff,
  judgeNight,
  reportNight,
};
const TRAINING = { checkTrainer, train };

type Work = Record<string, (context: RunContext, ...args: never[]) => Promise<unknown>>;

export type ByRunId<T> = {
  [Name in keyof T]: T[Name] extends (context: RunContext, ...args: infer A) => infer R
    ? (runId: string, ...args: A) => R
    : never;
};

/** Turns functions of a run's context into activities that take the run's id. */
export function forRuns<T extends Work>(services: Services, work: T): ByRunId<T> {
  return Object.fromEntries(Object.entries(work).map(([name, each]) => [name, forRun(services, each)])) as ByRunId<T>;
}

/** The last two may be called before a night has its row. */
export type EvaluationActivities = ByRunId<typeof EVALUATION> & {
  openNight(schedule: string, runId: string): Promise<string | null>;
  takeOver(runId: string, replaced: string): Promise<Inheritance>;
};
export type TrainingActivities = ByRunId<typeof TRAINING>;

export function createEvaluationActivities(services: Services): EvaluationActivities {
  return {
    ...forRuns(services, EVALUATION),
    openNight: (schedule, runId) => asActivity(() => openNight(services.db, schedule, runId)),
    takeOver: (runId, replaced) => asActivity(() => takeOver(services.db, runId, replaced)),
  };
}

export function createTrainingActivities(services: Services): TrainingActivities {
  return forRuns(services, TRAINING);
}
