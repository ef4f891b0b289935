import type { Recipe } from '../core/recipes/recipe.js';
import type { RunResult } from '../core/result/schema.js';
import type { Outcomes } from '../core/samples/outcomes.js';
import type { Hash } from '../core/samples/target.js';
import { UserError } from '../core/util/errors.js';
import { Random } from '../core/util/random.js';
import type { Database } from '../db/database.js';
import { type Example, type ReportContent, readSearchMap } from './content.js';
import { evidenceOf } from './evidence.js';
import { type ExampleEngine, exampleOrder, examplesOf, perSampleFlips, recipeChanges } from './examples.js';
import type { RunRecord } from './record.js';

const EXAMPLES = { first: 8, others: 4 };
/** Large pictures mean fewer examples, so that the file can still be sent by mail. */
const EXAMPLE_BYTES = 10e6;

/** The figures hold without the pictures, so the reason why they cannot be made takes their place. */
function orReason(examples: Promise<Example[]>): Promise<Example[] | string> {
  return examples.catch((error: unknown) => (error instanceof UserError ? error.message : Promise.reject(error)));
}

async function reportExamples(
  engine: ExampleEngine,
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

export async function reportContent(
  db: Database,
  engine: ExampleEngine,
  { record, result }: ModelRun,
): Promise<ReportContent> {
  return { record, result, ...(await reportExamples(engine, record, result)), map: await readSearchMap(db, record) };
}
