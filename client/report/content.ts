import type { Lab } from '../../activities/jobs/lab.js';
import { UserError } from '../../core/errors.js';
import type { RunResult } from '../../core/result.js';
import type { Hash } from '../../core/target.js';
import type { Database } from '../../db/database.js';
import { searchNames } from '../../db/searches.js';
import { Steps, stepKeys } from '../../db/steps.js';
import { type Example, type ReportContent, readSearchMap } from '../../report/content.js';
import type { RunRecord } from '../../report/record.js';
import { resultOf } from '../../report/result.js';
import { flipExamples } from '../flips.js';
import type { RunHandle } from '../run-handle.js';
import { exampleOrder, remake, shuffledChanges } from './examples.js';

const EXAMPLES = { first: 8, others: 4, least: 2 };
/** Large pictures mean fewer examples, so that the file can still be sent by mail. */
const EXAMPLE_BYTES = 10e6;

/** The models that a round's search ran against. */
export async function roundBaselines(db: Database, runId: string, round: number): Promise<Hash[]> {
  return (await new Steps(db, runId).need(stepKeys.search(searchNames.round(round)))).baselines;
}

async function examplesOf(
  db: Database,
  lab: Lab,
  record: RunRecord,
  result: RunResult,
): Promise<ReportContent['examples']> {
  const examples: ReportContent['examples'] = new Map();
  const { challenges, runId, seed } = result;
  if (challenges.length === 0 || record.tasks) return examples;
  const baselines = await Promise.all((await roundBaselines(db, runId, 1)).map((hash) => lab.baseline(hash)));
  for (const { challenge, outcomes } of record.rounds[0].search.collection) {
    const { id, recipe } = challenge;
    const flips = shuffledChanges(outcomes, baselines, exampleOrder(seed, id)).filter(({ flipped }) => flipped);
    const made: Example[] = [];
    let bytes = 0;
    try {
      for (const flip of flips.slice(0, id === challenges[0].id ? EXAMPLES.first : EXAMPLES.others)) {
        if (made.length >= EXAMPLES.least && bytes > EXAMPLE_BYTES / challenges.length) break;
        const example = await remake(lab, { baselines, recipe, seed }, flip);
        made.push(example);
        bytes += JSON.stringify(example).length;
      }
      examples.set(id, made.length > 0 ? made : 'It flipped no held-out sample, so there is no example.');
    } catch (error) {
      // The figures hold without the pictures.
      if (!(error instanceof UserError)) throw error;
      examples.set(id, error.message);
    }
  }
  return examples;
}

/** A run's record and its result, both as of one moment. */
export async function readRun(run: RunHandle): Promise<Pick<ReportContent, 'record' | 'result'>> {
  const store = await run.backend.store();
  const record = await run.record();
  return { record, result: await resultOf(record, store) };
}

export async function reportContent(run: RunHandle): Promise<ReportContent> {
  const { db } = await run.backend.services();
  const { record, result } = await readRun(run);
  const lab = await run.backend.lab();
  const examples = await examplesOf(db, lab, record, result);
  return { record, result, examples, flips: await flipExamples(lab, record), map: await readSearchMap(db, record) };
}
