// What the `aeb pool` commands do. Those on files load nothing of Temporal or Postgres.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../core/util/errors.js';
import * as describe from '../../pool/describe.js';
import { ResultFiles } from '../../pool/files.js';
import type { FromSavedQuery, ResultPool } from '../../pool/index.js';
import { privatize as privatizeVotes } from '../../pool/privatize.js';
import type { Method } from '../../pool/ranking/methods.js';
import type { ReadOptions } from '../../pool/readers/context.js';
import { stemOf } from '../../pool/readers/index.js';
import type { Query } from '../../pool/results/query.js';
import { checkReplaceable, writeOwn } from '../../system/output-files.js';
import { SUBSET } from '../../system/output-kinds.js';
import { log, output } from '../../system/terminal.js';
import { exitOnSignals, type Flags, printAnswer, withClient } from './shared.js';

interface ReadFlags extends Flags, Pick<ReadOptions, 'metric' | 'lowerIsBetter' | 'levels' | 'layout' | 'encoding'> {
  column?: Record<string, string>;
}

interface QueryFlags extends ReadFlags, Pick<Query, 'about' | 'similarity' | 'nearest'> {
  merge?: boolean;
  tag?: string[];
  source?: string[];
  family?: string[];
  query?: string;
  save?: string;
}

interface CompressFlags extends QueryFlags {
  size: number;
  seed?: number;
  out?: string;
  model?: string[];
}

function readOptions({ metric, lowerIsBetter, levels, layout, column, encoding }: ReadFlags): ReadOptions {
  return { metric, lowerIsBetter, levels, layout, columns: column, encoding };
}

function queryOf({ tag, source, family, about, similarity, nearest, query }: QueryFlags): Query & FromSavedQuery {
  return { tags: tag, sources: source, families: family, about, similarity, nearest, saved: query };
}

/** Asks the files if any are named, else the pool. */
async function ask(
  files: string[],
  flags: QueryFlags,
  work: (results: ResultFiles | ResultPool) => Promise<void>,
  model?: string,
): Promise<void> {
  const options = { ...readOptions(flags), model, source: flags.merge ? stemOf(files[0] ?? '') : undefined };
  if (files.length === 0) {
    if (Object.values(options).every((value) => value === undefined)) return withClient(({ pool }) => work(pool));
    throw new UserError('Options for reading files need a file. For the pool, pass them to "aeb pool add".');
  }
  if (flags.query !== undefined || flags.save !== undefined) {
    throw new UserError('Saved queries live in the pool. Add the files with "aeb pool add", and then name none here.');
  }
  return work(new ResultFiles(files, { ...options, log }));
}

export function add(
  inputs: string[],
  flags: ReadFlags & { source?: string; tag?: string[]; model?: string },
): Promise<void> {
  const options = { ...readOptions(flags), source: flags.source, tags: flags.tag, model: flags.model };
  return printAnswer(flags, ({ pool }) => pool.add(inputs, options), describe.describeAdded);
}

export function rank(files: string[], flags: QueryFlags & { method?: Method }): Promise<void> {
  const options = { ...queryOf(flags), method: flags.method, saveAs: flags.save };
  return ask(files, flags, async (results) => output(flags, await results.rank(options), describe.describeLeaderboard));
}

export function next(files: string[], flags: QueryFlags & { model: string; count?: number }): Promise<void> {
  const options = { ...queryOf(flags), model: flags.model, count: flags.count };
  return ask(files, flags, async (results) => output(flags, await results.next(options), describe.describeNext));
}

async function shrink(collection: string, flags: CompressFlags): Promise<void> {
  const { size, seed, out, model: models, json, ...rest } = flags;
  if (out === undefined || Object.keys(rest).length > 0) {
    throw new UserError('Shrink a collection as "aeb pool compress DIR --size K --out NEW_DIR [--model FILE]...".');
  }
  exitOnSignals();
  const { shrinkCollection } = await import('../../collections/shrink.js');
  const { describeShrunk } = await import('../../collections/summary/terminal.js');
  output({ json }, await shrinkCollection({ collection, size, seed, out, models }), describeShrunk);
}

export function compress(files: string[], flags: CompressFlags): Promise<void> {
  if (files.length === 1 && existsSync(join(files[0], 'collection.json'))) return shrink(files[0], flags);
  if (flags.model)
    throw new UserError('--model is for shrinking a collection. Name a folder that "aeb export" wrote, or drop it.');
  return ask(files, flags, async (results) => {
    const out = flags.out ?? `subset-${flags.size}.json`;
    const isSaved = flags.out !== undefined || !flags.json;
    if (isSaved) await checkReplaceable(out, SUBSET);
    const found = await results.compress({ ...queryOf(flags), size: flags.size, seed: flags.seed });
    if (isSaved) await writeOwn(out, `${JSON.stringify(found, null, 2)}\n`, SUBSET);
    output(flags, found, () => describe.describeCompression(found, out));
  });
}

export function estimate(subset: string, files: string[], flags: ReadFlags & { model?: string }): Promise<void> {
  return ask(
    files,
    flags,
    async (results) => output(flags, await results.estimate(subset), describe.describeEstimates),
    flags.model,
  );
}

export async function privatize(
  votes: string,
  flags: ReadFlags & { epsilon?: number; epsilons?: string; out?: string },
): Promise<void> {
  output(flags, await privatizeVotes(votes, { ...flags, columns: flags.column }), describe.describePrivatized);
}

export function list(flags: Flags): Promise<void> {
  return printAnswer(flags, ({ pool }) => pool.list(), describe.describeContents);
}

export function remove(flags: Flags & { source?: string[]; model?: string[]; query?: string[] }): Promise<void> {
  const { source: sources = [], model: models = [], query: queries = [] } = flags;
  const names = [...sources, ...models, ...queries];
  if (names.length === 0) throw new UserError('Say what to remove, with --source, --model or --query.');
  return withClient(async ({ pool }) => {
    await pool.remove({ sources, models, queries });
    output(flags, { removed: { sources, models, queries } }, () => `Removed ${names.join(', ')}.`);
  });
}
