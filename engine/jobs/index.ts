import type { ReportProgress } from '../../system/processes/protocol.js';
import type { Engine } from '../engine.js';
import { prepareOrFetch } from '../prepare/for-workers.js';
import { prepare } from '../prepare/prepare.js';
import { readRest } from '../prepare/read-rest.js';
import { describeRowFlips, findSlices, incidentOperators } from './diagnosis.js';
import { domainMeasures } from './domain-measures.js';
import { measure, runTrials } from './measure.js';
import { searchSamples } from './per-sample.js';
import { attack, checkReplacement, cleanPass, cleanProbabilities, describeRecipes, scoreSuiteCase } from './scoring.js';
import { probeFrame, trainingBatch } from './training-frames.js';

const JOBS = {
  prepare: prepareOrFetch,
  readRest,
  prepareWhole: prepare,
  cleanPass,
  cleanProbabilities,
  runTrials,
  measure,
  searchSamples,
  domainMeasures,
  incidentOperators,
  findSlices,
  describeRowFlips,
  describeRecipes,
  checkReplacement,
  probeFrame,
  trainingBatch,
  scoreSuiteCase,
  attack,
};

/** The work that blocks an event loop or can crash natively, and so runs in compute processes. */
export type EngineJobs = {
  [Name in keyof typeof JOBS]: (
    input: Parameters<(typeof JOBS)[Name]>[1],
    report: ReportProgress,
  ) => ReturnType<(typeof JOBS)[Name]>;
};

export function engineJobs(engine: Engine): EngineJobs {
  const entries = Object.entries(JOBS).map(([name, job]) => [
    name,
    (input: never, report: ReportProgress) => job(engine, input, report),
  ]);
  return Object.fromEntries(entries);
}
