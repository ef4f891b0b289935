import { EPISODE_JOBS } from '../agents/episodes/jobs.js';
import { searchCompressionPart } from '../pool/jobs.js';
import { domainMeasures } from './domain-measures.js';
import { huntSamples } from './hunt.js';
import type { Lab } from './lab.js';
import { measure } from './measure.js';
import { attack, checkReplacement, cleanPass, cleanProbabilities, describeRecipes, scoreSuiteCase } from './scoring.js';
import { prepareUnlessStaged } from './staged.js';
import { probeFrame, trainingFrame } from './training-feed.js';
import { runTrials } from './trials.js';

const JOBS = {
  prepare: prepareUnlessStaged,
  cleanPass,
  cleanProbabilities,
  runTrials,
  measure,
  huntSamples,
  domainMeasures,
  describeRecipes,
  searchCompressionPart,
  checkReplacement,
  probeFrame,
  trainingFrame,
  scoreSuiteCase,
  attack,
};

type Report = (progress: string) => void;

/** The work that blocks an event loop or can crash natively, and so runs in compute processes. */
export type ComputeJobs = typeof EPISODE_JOBS & {
  [Name in keyof typeof JOBS]: (
    input: Parameters<(typeof JOBS)[Name]>[1],
    report: Report,
  ) => ReturnType<(typeof JOBS)[Name]>;
};

export function createJobs(lab: Lab): ComputeJobs {
  const entries = Object.entries(JOBS).map(([name, job]) => [
    name,
    (input: never, report: Report) => job(lab, input, report),
  ]);
  return { ...EPISODE_JOBS, ...Object.fromEntries(entries) };
}
