import type { Recipe } from '../../core/recipes/recipe.js';
import type { RunResult } from '../../core/result/schema.js';
import { searchNames } from '../../core/run/search-names.js';
import type { Outcomes } from '../../core/samples/outcomes.js';
import type { Hash } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import type { Database } from '../../db/database.js';
import { kinds } from '../../db/kinds.js';
import { StoredResults } from '../../db/results.js';
import type { Engine } from '../../engine/engine.js';
import type { LoadedBaseline } from '../../engine/loaded/baselines.js';
import { type Example, type ReportContent, readSearchMap } from '../../report/content.js';
import { evidenceOf } from '../../report/evidence.js';
import { type RunRecord, readRecord } from '../../report/record.js';
import { resultOf } from '../../report/result.js';
import type { Backend } from '../backend.js';
import { currentRecord, type RunAddress } from '../current-record.js';
import { flipExamples } from '../flips.js';
import { exampleOrder, remake, shuffledChanges } from './examples.js';

const EXAMPLES = { first: 8, others: 4, least: 2 };
/** Large pictures mean fewer examples, so that the file can still be sent by mail. */
const EXAMPLE_BYTES = 10e6;

/** The models that a round's search ran against. */
export async function roundBaselines(db: Database, runId: string, round: number): Promise<Hash[]> {
  return (await new StoredResults(db, runId).need(kinds.searchPlan(searchNames.round(round)))).baselines;
}

/** A fair draw of a recipe's flips, or why they cannot be made. */
async function flipsUnder(
  engine: Engine<'resources' | 'models' | 'datasets'>,
  { id, recipe, outcomes }: { id: string; recipe: Recipe; outcomes: Outcomes[] },
  { baselines, seed }: { baselines: LoadedBaseline[]; seed: number },
  most: { examples: number; bytes: number },
): Promise<Example[] | string> {
  const flips = shuffledChanges(outcomes, baselines, exampleOrder(seed, id)).filter(({ flipped }) => flipped);
  const made: Example[] = [];
  let bytes = 0;
  try {
    for (const flip of flips.slice(0, most.examples)) {
      if (made.length >= EXAMPLES.least && bytes > most.bytes) break;
      const example = await remake(engine, { baselines, recipe, seed }, flip);
      made.push(example);
      bytes += JSON.stringify(example).length;
    }
    return made;
  } catch (error) {
    // The figures hold without the pictures.
    if (!(error instanceof UserError)) throw error;
    return error.message;
  }
}

async function examplesOf(
  engine: Engine<'resources' | 'models' | 'datasets' | 'baselines'>,
  record: RunRecord,
  { challenges, seed }: RunResult,
): Promise<ReportContent['examples']> {
  const examples: ReportContent['examples'] = new Map();
  if (challenges.length === 0) return examples;
  const { baselines: hashes, collection } = record.rounds[0].search;
  const baselines = await Promise.all(hashes.map((hash) => engine.baselines.open(hash)));
  for (const { challenge, outcomes } of collection) {
    const most = {
      examples: challenge.id === challenges[0].id ? EXAMPLES.first : EXAMPLES.others,
      bytes: EXAMPLE_BYTES / challenges.length,
    };
    examples.set(challenge.id, await flipsUnder(engine, { ...challenge, outcomes }, { baselines, seed }, most));
  }
  return examples;
}

async function worstExamplesOf(
  engine: Engine<'resources' | 'models' | 'datasets' | 'baselines'>,
  record: RunRecord,
  result: RunResult,
): Promise<Example[] | string> {
  const place = result.models.findIndex(({ name }) => name === result.verdict.model);
  const id = result.models[place]?.worstCase?.id;
  const worst = id && evidenceOf(record, place).cases.find((each) => each.id === id);
  if (!worst) return [];
  const source = { baselines: [await engine.baselines.open(record.models[place].hash)], seed: result.seed };
  const most = { examples: EXAMPLES.others, bytes: EXAMPLE_BYTES };
  return flipsUnder(engine, { ...worst, outcomes: [worst.outcomes] }, source, most);
}

export type ModelRun = Pick<ReportContent, 'record' | 'result'>;

/** A run's record and its result, both as of one moment. */
export async function readModelRun({ backend, id }: RunAddress): Promise<ModelRun> {
  const store = await backend.store();
  const record = await currentRecord(backend, (db) => readRecord(db, store, id));
  return { record, result: await resultOf(record, store) };
}

export async function reportContent(backend: Backend, { record, result }: ModelRun): Promise<ReportContent> {
  const [{ db }, engine] = [await backend.services(), await backend.engine()];
  const examples = await examplesOf(engine, record, result);
  const worstExamples = await worstExamplesOf(engine, record, result);
  return {
    record,
    result,
    examples,
    worstExamples,
    flips: await flipExamples(engine, record),
    map: await readSearchMap(db, record),
  };
}
