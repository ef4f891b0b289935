import { type AgentRecord, readTaskRecord } from '../agents/report/record.js';
import type { Group, Measure, RunResult, StopReason } from '../core/result/schema.js';
import type { Note } from '../core/run/run.js';
import type { Baseline, Hash } from '../core/samples/target.js';
import type { GenerationSummary } from '../core/search/search.js';
import type { ArtifactStore } from '../db/artifacts.js';
import { type Confirmed, readConfirmed } from '../db/cases.js';
import { type ChangeRow, changesOf, type ReviewRow, reviewsOf } from '../db/changes.js';
import type { Database } from '../db/database.js';
import { getRun, notesOf, type RunRow } from '../db/runs.js';
import { historyOf, searchesOf, searchNames } from '../db/searches.js';
import {
  type Confirmation,
  type Crossed,
  type EvaluatedModel,
  type Evaluation,
  type MeasuredSweep,
  type ModelScores,
  type Prepared,
  type RoundEnd,
  type RoundStart,
  type SignedModel,
  Steps,
  stepKeys,
  type Trained,
} from '../db/steps.js';
import { makesTasks } from '../domains/index.js';
import { type HuntRecord, readHunt } from './per-sample.js';

export interface SearchRecord extends Confirmed {
  queries: number;
  seconds: number;
  finalistQueries: number;
  history: GenerationSummary[];
  /** The confirmations that nobody has rejected. */
  collection: Confirmation[];
}

/** Everything that is stored about a run, as of one moment. */
export interface RunRecord {
  run: RunRow;
  notes: Note[];
  reviews: ReviewRow[];
  changes: ChangeRow[];
  prepared: Prepared | null;
  originals: Baseline[];
  originalHashes: Hash[];
  hunt: HuntRecord | null;
  models: {
    group: Group;
    hash: Hash;
    baseline: Baseline;
    measures: Measure[];
    trainings: Trained[];
    worst: ModelScores['worst'];
    scores: ModelScores | null;
    signed: SignedModel | null;
  }[];
  sweeps: MeasuredSweep[];
  searches: Map<string, SearchRecord>;
  rounds: { start: RoundStart; search: SearchRecord; end: RoundEnd | null }[];
  crossed: Crossed | null;
  stoppedBy: StopReason | null;
  evaluation: Evaluation | null;
  promotion: RunResult['promotion'];
  /** Null unless the domain generates its tasks. Such a run has no baselines, and so no `models` here. */
  tasks: AgentRecord | null;
}

async function readSearches(
  db: Database,
  steps: Steps,
  runId: string,
  reviews: ReviewRow[],
): Promise<Map<string, SearchRecord>> {
  const rejected = new Set(reviews.filter(({ decision }) => decision === 'reject').map(({ challenge }) => challenge));
  const searches = new Map<string, SearchRecord>();
  for (const { search, queries, seconds } of await searchesOf(db, runId)) {
    const { baselines, confirmations } = await readConfirmed(steps, search);
    searches.set(search, {
      queries,
      seconds,
      finalistQueries: (await steps.get(stepKeys.finalists(search)))?.queries ?? 0,
      history: await historyOf(db, runId, search),
      baselines,
      confirmations,
      collection: confirmations.filter(({ challenge }) => !rejected.has(challenge.id)),
    });
  }
  return searches;
}

/** Before the final evaluation, the race's latest good model stands as the hardened one. */
function modelsSoFar(originals: Hash[], rounds: RunRecord['rounds']): EvaluatedModel[] {
  const models = originals.map((baseline): EvaluatedModel => ({ group: 'original', baseline }));
  const last = rounds.at(-1);
  const latest = last?.end?.baseline ?? last?.start.baseline;
  return originals.length > 0 && latest && latest !== originals[0]
    ? [...models, { group: 'hardened', baseline: latest }]
    : models;
}

const withWorst = (scores: ModelScores | null): Pick<RunRecord['models'][number], 'scores' | 'worst'> => ({
  scores,
  worst: scores?.worst ?? null,
});

async function read(db: Database, store: ArtifactStore, runId: string): Promise<RunRecord> {
  const run = await getRun(db, runId);
  const steps = new Steps(db, runId);
  const reviews = await reviewsOf(db, runId);
  const searches = await readSearches(db, steps, runId, reviews);
  const rounds: RunRecord['rounds'] = [];
  for (const [i, start] of (await steps.series(stepKeys.roundStart, 1)).entries()) {
    const search = searches.get(searchNames.round(i + 1));
    if (search) rounds.push({ start, search, end: await steps.get(stepKeys.roundEnd(i + 1)) });
  }
  const originalHashes = (await steps.get(stepKeys.originals)) ?? [];
  const listed = (await steps.get(stepKeys.evaluated)) ?? modelsSoFar(originalHashes, rounds);
  const models = await Promise.all(
    listed.map(async ({ group, baseline }, model) => ({
      ...withWorst(await steps.get(stepKeys.modelScores(model))),
      signed: await steps.get(stepKeys.signed(model)),
      group,
      hash: baseline,
      baseline: await store.getJson<Baseline>(baseline),
      measures: (await steps.get(stepKeys.measures(baseline))) ?? [],
      trainings: group === 'original' ? [] : await steps.series((round) => stepKeys.trained(group, round), 1),
    })),
  );
  return {
    run,
    reviews,
    changes: await changesOf(db, runId),
    notes: await notesOf(db, runId),
    prepared: await steps.get(stepKeys.prepared),
    originals: models.filter(({ group }) => group === 'original').map(({ baseline }) => baseline),
    originalHashes,
    hunt: await readHunt(steps, originalHashes.length),
    models,
    sweeps: await steps.series(stepKeys.curve, 0),
    searches,
    rounds,
    crossed: await steps.get(stepKeys.matrix),
    stoppedBy: (await steps.get(stepKeys.roundStop(rounds.length)))?.reason ?? null,
    evaluation: await steps.get(stepKeys.evaluation),
    promotion: await steps.get(stepKeys.promotion),
    tasks: makesTasks(run.request.config.domain) ? await readTaskRecord(db, runId, rounds.length) : null,
  };
}

export function readRecord(db: Database, store: ArtifactStore, runId: string): Promise<RunRecord> {
  return db.transaction((tx) => read(tx, store, runId), { isolationLevel: 'repeatable read', accessMode: 'read only' });
}
