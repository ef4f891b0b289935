import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { sum } from '../core/util/arrays.js';
import { UserError } from '../core/util/errors.js';
import { getRun } from '../db/runs.js';
import { readChunks } from '../files/bytes.js';
import { type AddCounts, addResults, changePool, nameInPool, sourceOfFile } from './db/add.js';
import type { ReadOptions } from './readers/context.js';
import { type ReadResults, readFiles, resultFiles, stemOf } from './readers/index.js';
import { readRunResults } from './readers/run.js';
import type { PoolServices } from './services.js';

export interface Added extends AddCounts {
  sources: string[];
  models: string[];
  warnings: string[];
}

/** `named` is the file whose name its samples took as their source. */
type Batch = ReadResults & { named?: { path: string; digest: string } };

async function digestOf(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of readChunks(path)) hash.update(chunk);
  return hash.digest('hex').slice(0, 32);
}

async function readBatch(path: string, options: ReadOptions): Promise<Batch> {
  const read = await readFiles([path], options);
  const sources = [...read.results.scales.keys()];
  const isNamed = options.source === undefined && sources.length === 1 && sources[0] === stemOf(path);
  return isNamed ? { ...read, named: { path, digest: await digestOf(path) } } : read;
}

/** Adds all of the files, folders and runs, or nothing. */
export async function addToPool(services: PoolServices, inputs: string[], options: ReadOptions): Promise<Added> {
  const isRunId = (input: string): boolean =>
    !existsSync(input) && !/[/\\]|\.(csv|tsv|jsonl?|eval|parquet|gz)$/i.test(input);
  const batches: Batch[] = [];
  for (const input of inputs.filter((each) => !isRunId(each))) {
    for (const path of await resultFiles(input)) batches.push(await readBatch(path, options));
  }
  const db = await services.db();
  for (const id of inputs.filter(isRunId)) {
    const run = await getRun(db, id).catch((error: unknown) => {
      throw error instanceof UserError
        ? new UserError(`"${id}" is neither a file nor a run. "aeb list" shows the runs.`)
        : error;
    });
    await services.reconcile(run);
    batches.push(await readRunResults(db, await services.store(), id, options));
  }
  const allCounts = await changePool(db, async (tx) => {
    const done: AddCounts[] = [];
    for (const batch of batches) {
      const { named } = batch;
      const earlier = named && (await sourceOfFile(tx, named.digest));
      if (named && earlier && earlier !== stemOf(named.path))
        Object.assign(batch, await readFiles([named.path], options, earlier));
      const { results, harnessRun } = batch;
      if (harnessRun?.commit) results.models[0] = await nameInPool(tx, results.models[0], harnessRun.commit);
      done.push(await addResults(tx, results, named?.digest ?? null, harnessRun));
    }
    return done;
  });
  const total = (key: keyof AddCounts): number => sum(allCounts.map((counts) => counts[key]));
  return {
    added: total('added'),
    changed: total('changed'),
    unchanged: total('unchanged'),
    sources: [...new Set(batches.flatMap(({ results }) => [...results.scales.keys()]))],
    models: [...new Set(batches.flatMap(({ results }) => results.models))],
    warnings: batches.flatMap(({ warnings }) => warnings),
  };
}
