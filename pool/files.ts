import { z } from 'zod';
import { UserError } from '../core/util/errors.js';
import { refuseNewer } from '../core/util/format-version.js';
import { readJson } from '../files/json.js';
import {
  type CompressOptions,
  type Leaderboard,
  leaderboardOf,
  matrixOf,
  type NextOptions,
  nextOf,
  type RankOptions,
} from './answers.js';
import { type Estimates, estimateScores, type SavedSubset } from './compression/estimate.js';
import { type Compression, compress, SUBSET_FORMAT_VERSION } from './compression/index.js';
import type { NextSamples } from './ranking/next.js';
import { readFiles } from './readers/index.js';
import type { ReadOptions } from './readers/options.js';
import { checkedQuery, type Query } from './results/query.js';
import { type Selection, select } from './select.js';

const subsetSchema = z
  .object({
    formatVersion: z.literal(SUBSET_FORMAT_VERSION),
    items: z.array(z.string()).min(1),
    sources: z.array(z.string()),
    predictor: z.object({
      intercept: z.number(),
      weights: z.array(z.number()),
      means: z.array(z.number()),
      radius: z.number().min(0),
      bounds: z.tuple([z.number(), z.number()]),
    }),
  })
  .refine(({ items, sources, predictor }) =>
    [sources, predictor.weights, predictor.means].every(({ length }) => length === items.length),
  );

/** A path is that of a file which `aeb pool compress` wrote. */
export async function subsetFrom(given: string | SavedSubset): Promise<SavedSubset> {
  if (typeof given !== 'string') return given;
  const saved = await readJson(given);
  refuseNewer(given, saved, SUBSET_FORMAT_VERSION);
  const parsed = subsetSchema.safeParse(saved);
  if (parsed.success) return parsed.data;
  throw new UserError(`${given} is not a subset as this version of "aeb pool compress" writes it. Compress again.`);
}

/** Asks of files what `client.pool` asks of the pool, with no service running. */
export class ResultFiles {
  private readonly paths: string[];

  constructor(
    paths: string | string[],
    private readonly options: ReadOptions & { log?: (line: string) => void } = {},
  ) {
    this.paths = [paths].flat();
  }

  async rank(options: RankOptions = {}): Promise<Leaderboard> {
    return leaderboardOf(await this.select(options), options);
  }

  async next(options: NextOptions): Promise<NextSamples> {
    return nextOf(await this.select(options), options);
  }

  async compress(options: CompressOptions): Promise<Compression> {
    return compress(matrixOf(await this.select(options), options), { size: options.size, seed: options.seed ?? 0 });
  }

  async estimate(subset: string | SavedSubset): Promise<Estimates> {
    return estimateScores(await subsetFrom(subset), (await this.select({})).results);
  }

  private async select(given: Query): Promise<Selection> {
    const query = checkedQuery(given);
    if (this.paths.length === 0) throw new UserError('Name at least one file of results.');
    const { results, warnings } = await readFiles(this.paths, this.options);
    const selection = await select(results, query, { env: process.env, log: this.options.log ?? (() => {}) });
    return { ...selection, warnings: [...warnings, ...selection.warnings] };
  }
}
