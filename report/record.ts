import type { Diagnosis } from '../core/result/diagnosis.js';
import type { Group, Measure, RunResult } from '../core/result/schema.js';
import { searchNames } from '../core/run/search-names.js';
import type { Baseline, Hash } from '../core/samples/target.js';
import type { ArtifactStore } from '../db/artifacts.js';
import { type Confirmed, readConfirmed } from '../db/cases.js';
import type { Database } from '../db/database.js';
import {
  type Confirmation,
  type EvaluatedModel,
  type Evaluation,
  type ExtraCases,
  kinds,
  type MeasuredSweep,
  type ModelScores,
  type Prepared,
  type RoundEnd,
  type RoundMatrix,
  type RoundStart,
  type Trained,
} from '../db/kinds.js';
import { StoredResults } from '../db/results.js';
import { historyOf, searchesOf } from '../db/searches.js';
import { type PerSampleRecord, readPerSample } from './per-sample.js';
import { type CommonRecord, type RunRows, readSnapshot, type SearchProgress } from './run-facts.js';

export interface SearchRecord extends Confirmed, Omit<SearchProgress, 'confirmations'> {
  finalistQueries: number;
  /** It, or its confirmation, was ended early. */
  isCutShort: boolean;
  /** The confirmations that nobody has rejected. */
  collection: Confirmation[];
}

/** Everything that is stored about a run, as of one moment. */
export interface RunRecord extends CommonRecord {
  prepared: Prepared | null;
  originals: Baseline[];
  originalHashes: Hash[];
  perSample: PerSampleRecord | null;
  models: {
    group: Group;
    trainedBy?: EvaluatedModel['trainedBy'];
    hash: Hash;
    baseline: Baseline;
    measures: Measure[];
    trainings: Trained[];
    scores: ModelScores | null;
    extraCases: ExtraCases | null;
    diagnosis: (Diagnosis & { queries: number }) | null;
  }[];
  sweeps: MeasuredSweep[];
  searches: Map<string, SearchRecord>;
  rounds: { start: RoundStart; search: SearchRecord; end: RoundEnd | null }[];
  roundMatrix: RoundMatrix | null;
  evaluation: Evaluation | null;
  promotion: RunResult['promotion'];
}

async function readSearches(
  db: Database,
  results: StoredResults,
  runId: string,
  rejected: Set<string>,
): Promise<Map<string, SearchRecord>> {
  const searches = new Map<string, SearchRecord>();
  for (const { search, queries, seconds } of await searchesOf(db, runId)) {
    const { baselines, confirmations } = await readConfirmed(results, search);
    const finalists = await results.get(kinds.finalists(search));
    searches.set(search, {
      queries,
      seconds,
      finalistQueries: finalists?.queries ?? 0,
      isCutShort: Boolean(finalists?.endedEarly ?? finalists?.failedAfter),
      history: await historyOf(db, runId, search),
      baselines,
      confirmations,
      collection: confirmations.filter(({ challenge }) => !rejected.has(challenge.id)),
    });
  }
  return searches;
}

/** Before the final evaluation, the latest round's good model stands as the hardened one. */
function modelsSoFar(originals: Hash[], rounds: RunRecord['rounds']): EvaluatedModel[] {
  const models = originals.map((baseline): EvaluatedModel => ({ group: 'original', baseline }));
  const last = rounds.at(-1);
  const latest = last?.end?.baseline ?? last?.start.baseline;
  return originals.length > 0 && latest && latest !== originals[0]
    ? [...models, { group: 'hardened', baseline: latest }]
    : models;
}

async function read(
  db: Database,
  store: ArtifactStore,
  runId: string,
  rejected: Set<string>,
): Promise<Omit<RunRecord, keyof RunRows>> {
  const results = new StoredResults(db, runId);
  const searches = await readSearches(db, results, runId, rejected);
  const rounds: RunRecord['rounds'] = [];
  for (const [i, start] of (await results.series(kinds.roundStart, 1)).entries()) {
    const search = searches.get(searchNames.round(i + 1));
    if (search) rounds.push({ start, search, end: await results.get(kinds.roundEnd(i + 1)) });
  }
  const originalHashes = (await results.get(kinds.originals)) ?? [];
  const listed = (await results.get(kinds.evaluatedModels)) ?? modelsSoFar(originalHashes, rounds);
  const models = await Promise.all(
    listed.map(async ({ group, baseline, trainedBy }, model) => ({
      scores: await results.get(kinds.modelScores(model)),
      extraCases: await results.get(kinds.extraCases(model)),
      diagnosis: await results.get(kinds.diagnosis(model)),
      group,
      trainedBy,
      hash: baseline,
      baseline: await store.getJson<Baseline>(baseline),
      measures: (await results.get(kinds.measures(baseline))) ?? [],
      trainings:
        group === 'original'
          ? []
          : await results.series(
              (round) => kinds.trained(trainedBy ?? (group === 'evolved' ? 'hardened' : group), round),
              1,
            ),
    })),
  );
  return {
    prepared: await results.get(kinds.prepared),
    originals: models.filter(({ group }) => group === 'original').map(({ baseline }) => baseline),
    originalHashes,
    perSample: await readPerSample(results, originalHashes.length),
    models,
    sweeps: await results.series(kinds.curve, 0),
    searches,
    rounds,
    roundMatrix: await results.get(kinds.roundMatrix),
    stoppedBy: (await results.get(kinds.roundStop(rounds.length)))?.reason ?? null,
    evaluation: await results.get(kinds.evaluation),
    promotion: await results.get(kinds.promotion),
  };
}

export function readRecord(db: Database, store: ArtifactStore, runId: string): Promise<RunRecord> {
  return readSnapshot(db, runId, (tx, rejected) => read(tx, store, runId, rejected));
}
