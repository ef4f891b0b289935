import type { RunConfig } from '../../core/config/schema.js';
import type { Arm } from '../../core/hardening/arms.js';
import type { RunRequest } from '../../core/run/run.js';
import { searchNames } from '../../core/run/search-names.js';
import type { Hash, StoredModel, Target } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import type { Database } from '../../db/database.js';
import type { DatasetIndex } from '../../db/dataset.js';
import { kinds } from '../../db/kinds.js';
import { StoredResults } from '../../db/results.js';
import type { RunRow } from '../../db/runs.js';
import { restoreBaseline, withTrainedWeights } from '../measure/clean-pass.js';
import { loadModel } from './model-request.js';

export interface RepairServices {
  db: Database;
  store: ArtifactStore;
  /** Reads the user's data into the store, as at a run's start. */
  prepare(request: RunRequest): Promise<unknown>;
}

export interface Repaired {
  mended: Hash[];
  lost: Hash[];
}

/** What a run keeps in the store. */
interface RunArtifacts {
  targets: Target[];
  models: StoredModel[];
  datasets: Hash[];
  baselines: Hash[];
}

/** A file that is gone or has changed only means that its artifacts stay lost. */
function unlessRefused(error: unknown): void {
  if (!(error instanceof UserError)) throw error;
}

async function artifactsOf(results: StoredResults, { config, models }: RunRequest): Promise<RunArtifacts> {
  const prepared = await results.get(kinds.prepared);
  const targets = [...(prepared?.targets ?? []), ...(prepared?.firstPart ?? [])];
  for (const arm of ['hardened', ...(config.harden?.controls ?? [])] satisfies Arm[]) {
    const trained = await results.series((round) => kinds.trained(arm, round), 1);
    targets.push(...trained.map(({ model }) => withTrainedWeights(targets[0], arm, model)));
  }
  const scored = [
    ...(await results.series(kinds.roundStart, 1)),
    ...(await results.series(kinds.roundEnd, 1)),
    ...((await results.get(kinds.evaluatedModels)) ?? []),
  ];
  return {
    targets,
    models: [...models.map(({ stored }) => stored), ...targets.map(({ model }) => model)],
    datasets: [...targets.map(({ dataset }) => dataset), prepared?.trainDataset].flatMap((hash) => hash ?? []),
    baselines: [
      ...((await results.get(kinds.originals)) ?? []),
      ...((await results.get(kinds.searchPlan(searchNames.round(1))))?.firstPart ?? []),
      ...scored.map(({ baseline }) => baseline),
    ],
  };
}

async function damagedAmong(store: ArtifactStore, hashes: Hash[]): Promise<Hash[]> {
  const damaged: Hash[] = [];
  for (const hash of new Set(hashes)) if (!(await store.isWhole(hash))) damaged.push(hash);
  return damaged;
}

/** The indexes, and the chunks of those that can be read. */
async function partsOf(store: ArtifactStore, datasets: Hash[]): Promise<Hash[]> {
  const parts = [...datasets];
  for (const index of new Set(datasets)) {
    if (await store.isWhole(index))
      parts.push(...(await store.getJson<DatasetIndex>(index)).chunks.map(({ hash }) => hash));
  }
  return parts;
}

async function mendModels(store: ArtifactStore, { config, models }: RunRequest, all: StoredModel[]): Promise<void> {
  for (const model of all) await store.mendFromCopy(model);
  for (const [place, { stored }] of models.entries()) {
    if ((await damagedAmong(store, Object.values(stored.files))).length === 0) continue;
    await loadModel(store, config.models[place], config).catch(unlessRefused);
  }
}

/**
 * Makes a run's damaged artifacts again: models from their working copies or the user's files, samples from the user's
 * data, and clean predictions from Postgres. What comes out has the old hash or is not used, so no result can change.
 */
export async function repairRun(
  { db, store, prepare }: RepairServices,
  run: RunRow,
  suspect?: Hash,
): Promise<Repaired> {
  const { request } = run;
  const results = new StoredResults(db, run.id);
  const { targets, models, datasets, baselines } = await artifactsOf(results, request);
  const files = models.flatMap((model) => Object.values(model.files));
  const findDamaged = async (): Promise<Hash[]> =>
    damagedAmong(store, [...files, ...(await partsOf(store, datasets)), ...baselines, ...(suspect ? [suspect] : [])]);
  const damaged = await findDamaged();

  if (damaged.some((hash) => files.includes(hash))) await mendModels(store, request, models);
  const ingested = damaged.filter((hash) => !files.includes(hash) && !baselines.includes(hash));
  // A bucket would report a damaged object as present, and the data would not be read again.
  if (store.bucket) for (const hash of ingested) await store.remove(hash);
  // A run that has read all its data needs all of it again, whatever a new run would draw.
  const { data } = (await results.get(kinds.prepared)) ?? {};
  const maxSamples = data && !data.drawnFrom ? 'all' : request.config.data.maxSamples;
  const config: RunConfig = { ...request.config, data: { ...request.config.data, maxSamples } };
  if (ingested.length > 0) await prepare({ ...request, config, staged: undefined }).catch(unlessRefused);
  if (damaged.some((hash) => baselines.includes(hash))) {
    for (const target of targets) await restoreBaseline(store, results, target, request.config).catch(unlessRefused);
  }
  const lost = await findDamaged();
  return { mended: damaged.filter((hash) => !lost.includes(hash)), lost };
}
