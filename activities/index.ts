import { TASK_WORK } from '../agents/activities/index.js';
import { makesTasks } from '../domains/index.js';
import { type CompressionActivities, createCompressionActivities } from '../pool/activities.js';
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
import { beginRound, isRaceOver, judgeRound } from './race.js';
import { crossRounds } from './race-matrix.js';
import { beginControl } from './search.js';
import { signOff } from './sign-off/index.js';
import { checkTrainer, train } from './training/train.js';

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
  isRaceOver,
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

type ByRunId<T> = {
  [Name in keyof T]: T[Name] extends (context: RunContext, ...args: infer A) => infer R
    ? (runId: string, ...args: A) => R
    : never;
};

export type EvaluationActivities = ByRunId<typeof EVALUATION> &
  CompressionActivities & {
    openNight(schedule: string, runId: string): Promise<void>;
  };
export type TrainingActivities = ByRunId<typeof TRAINING>;

type Work = Record<string, (context: RunContext, ...args: never[]) => Promise<unknown>>;

/** A domain that generates its tasks has its own way to do some of the steps. The workflow is the same. */
const FOR_TASKS: Work = TASK_WORK satisfies Partial<typeof EVALUATION & typeof TRAINING>;

function bind<T extends Work>(services: Services, work: T): ByRunId<T> {
  const entries = Object.entries(work).map(([name, usual]) => [
    name,
    forRun(services, (context, ...args: never[]) =>
      (makesTasks(context.config.domain) ? (FOR_TASKS[name] ?? usual) : usual)(context, ...args),
    ),
  ]);
  return Object.fromEntries(entries) as ByRunId<T>;
}

export function createEvaluationActivities(services: Services): EvaluationActivities {
  return {
    ...bind(services, EVALUATION),
    ...createCompressionActivities(services),
    openNight: (schedule, runId) => asActivity(() => openNight(services.db, schedule, runId)),
  };
}

export function createTrainingActivities(services: Services): TrainingActivities {
  return bind(services, TRAINING);
}
