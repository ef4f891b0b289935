import { asActivity, forRun } from './attempt/index.js';
import type { RunContext, Services } from './context.js';
import { chooseModel } from './evaluation/choose.js';
import { concludeEvaluation } from './evaluation/conclude.js';
import { evaluateModel } from './evaluation/models.js';
import { beginFreshSearch, planEvaluation } from './evaluation/plan.js';
import { measureRoundMatrix } from './evaluation/round-matrix.js';
import { signOff } from './evaluation/sign-off.js';
import { evaluateSuiteCase } from './evaluation/suite.js';
import { judgeNight, openNight, reportNight } from './nightly.js';
import { beginRound, decideStop, judgeRound } from './round/index.js';
import { planPerSample, searchSampleShard } from './round/per-sample.js';
import { reviewWait } from './round/review.js';
import { checkTrainer, train } from './round/training/train.js';
import { applyChange } from './run/changes/apply.js';
import { recordEnding, recordPause, warn } from './run/lifecycle.js';
import { prepareRun } from './run/prepare.js';
import { beginControl } from './search/begin.js';
import { chooseFinalists, confirmFinalist } from './search/finalists.js';
import { evaluateShard, evolve, selectGeneration } from './search/generations.js';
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
  planPerSample,
  searchSampleShard,
  decideStop,
  judgeRound,
  measureRoundMatrix,
  planEvaluation,
  beginFreshSearch,
  chooseModel,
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
