import type { Recipe } from '../../core/recipes/recipe.js';
import type { RunResult } from '../../core/result/schema.js';
import { searchNames } from '../../core/run/search-names.js';
import type { Outcomes } from '../../core/samples/outcomes.js';
import type { Hash } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { Random } from '../../core/util/random.js';
import type { Database } from '../../db/database.js';
import { kinds } from '../../db/kinds.js';
import { StoredResults } from '../../db/results.js';
import type { Engine } from '../../engine/engine.js';
import { type Example, type ReportContent, readSearchMap } from '../../report/content.js';
import { evidenceOf } from '../../report/evidence.js';
import { exampleOrder, examplesOf, perSampleFlips, recipeChanges } from '../../report/examples.js';
import { type RunRecord, readRecord } from '../../report/record.js';
import { resultOf } from '../../report/result.js';
import type { Backend } from '../backend.js';
import { currentRecord, type RunAddress } from '../current-record.js';

const EXAMPLES = { first: 8, others: 4 };
/** Large pictures mean fewer examples, so that the file can still be sent by mail. */
const EXAMPLE_BYTES = 10e6;

/** The models that a round's search ran against. */
export async function roundBaselines(db: Database, runId: string, round: number): Promise<Hash[]> {
  return (await new StoredResults(db, runId).need(kinds.searchPlan(searchNames.round(round)))).baselines;
}

/** The figures hold without the pictures, so the reason why they cannot be made takes their place. */
function orReason(examples: Promise<Example[]>): Promise<Example[] | string> {
  return examples.catch((error: unknown) => (error instanceof UserError ? error.message : Promise.reject(error)));
}

async function reportExamples(
  engine: Engine<'resources' | 'models' | 'datasets' | 'baselines'>,
  record: RunRecord,
  { challenges, models, verdict, seed }: RunResult,
): Promise<Pick<ReportContent, 'examples' | 'worstExamples' | 'flips'>> {
  const open = (hashes: Hash[]) => Promise.all(hashes.map((hash) => engine.baselines.open(hash)));
  const flipsUnder = async (
    scored: { id: string; recipe: Recipe; outcomes: Outcomes[] },
    hashes: Hash[],
    most = EXAMPLES.others,
    maxBytes = EXAMPLE_BYTES,
  ) => {
    const baselines = await open(hashes);
    const flips = recipeChanges(scored, baselines, exampleOrder(seed, scored.id)).filter(({ flipped }) => flipped);
    return orReason(examplesOf(engine, { baselines, seed }, flips.slice(0, most), maxBytes));
  };

  const examples: ReportContent['examples'] = new Map();
  if (challenges.length > 0) {
    const { baselines, collection } = record.rounds[0].search;
    for (const { challenge, outcomes } of collection) {
      const most = challenge.id === challenges[0].id ? EXAMPLES.first : EXAMPLES.others;
      const maxBytes = EXAMPLE_BYTES / challenges.length;
      examples.set(challenge.id, await flipsUnder({ ...challenge, outcomes }, baselines, most, maxBytes));
    }
  }
  const place = models.findIndex(({ name }) => name === verdict.model);
  const id = models[place]?.worstCase?.id;
  const worst = id && evidenceOf(record, place).cases.find((each) => each.id === id);
  const worstExamples = worst
    ? await flipsUnder({ ...worst, outcomes: [worst.outcomes] }, [record.models[place].hash])
    : [];
  const drawn = new Random(seed, 'flips').shuffled(perSampleFlips(record)).slice(0, EXAMPLES.first);
  const baselines = await open(drawn.length > 0 ? record.originalHashes : []);
  return { examples, worstExamples, flips: await orReason(examplesOf(engine, { baselines, seed }, drawn)) };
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
  return { record, result, ...(await reportExamples(engine, record, result)), map: await readSearchMap(db, record) };
}
