import { LIMITS } from '../../core/config/limits.js';
import { range, sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count, shortList } from '../../core/util/format.js';
import { countsOf, type Results, scaleOf, subsetOf } from '../results/results.js';

/** What a compression starts from, as plain data. */
export interface ScoreMatrix {
  models: string[];
  samples: { source: string; name: string; text: string | null }[];
  /** By model, then by sample; null where there is no result. */
  rows: (number | null)[][];
  warnings: string[];
}

const MIN_MODELS = 4;
const FEW_MODELS = 30;

function checkSize(size: number, samples: number): void {
  const most = Math.min(samples, LIMITS.subsetSamples);
  if (Number.isInteger(size) && size >= 1 && size <= most) return;
  throw new UserError(
    `A subset of these ${count(samples)} samples cannot have ${size}. Pass a --size from 1 to ${count(most)}.`,
  );
}

/** The models that took at least half of the samples, and the samples that at least half of those took. */
export function scoreMatrixOf(all: Results, size: number): ScoreMatrix {
  const withResults = ({ samples, cells: { start } }: Results, least: number): number[] =>
    range(samples.length).filter((j) => start[j + 1] - start[j] >= least);
  const scored = subsetOf({ ...all, votes: [] }, withResults(all, 1));
  const counts = countsOf(scored);
  const isFull = (model: number): boolean => counts[model] > 0 && 2 * counts[model] >= scored.samples.length;
  const full = range(counts.length).filter(isFull);
  if (full.length < MIN_MODELS) {
    throw new UserError(
      `Compression needs at least ${MIN_MODELS} models with results on half of the samples or more, and there are ${full.length}. ` +
        'Add results, or choose one benchmark with --source.',
    );
  }
  const ofFull = subsetOf(scored, range(scored.samples.length), full);
  const results = subsetOf(ofFull, withResults(ofFull, full.length / 2));
  const { models, samples, cells } = results;
  checkSize(size, samples.length);
  if (models.length > LIMITS.compressedModels || models.length * samples.length > LIMITS.compressedResults) {
    throw new UserError(
      `Compression takes up to ${count(LIMITS.compressedModels)} models and ${count(LIMITS.compressedResults)} results. Take fewer.`,
    );
  }
  if (new Set(samples.map((_, j) => scaleOf(results, j).lowerIsBetter)).size > 1) {
    throw new UserError(
      'Higher is better for some of these samples and lower for others, so their mean is no score. Choose with --source.',
    );
  }
  const rows = models.map(() => samples.map((): number | null => null));
  for (const j of samples.keys()) {
    for (let at = cells.start[j]; at < cells.start[j + 1]; at++) rows[cells.model[at]][j] = cells.value[at];
  }
  const thin = scored.models.filter((_, model) => !isFull(model));
  const rare = scored.samples.length - samples.length;
  const warnings = [
    thin.length > 0 && `Left out, with results on under half of the samples: ${shortList(thin, 5)}.`,
    rare > 0 && `${count(rare)} samples that under half of the models took are no part of the full score.`,
    models.length < FEW_MODELS && `With only ${models.length} models, the subset and its error are both rough.`,
  ];
  return {
    models,
    samples: samples.map(({ source, name, text }) => ({ source, name, text })),
    rows,
    warnings: warnings.filter((warning) => warning !== false),
  };
}

/** A row's mean, each gap filled with the sample's mean plus what the model has over the means elsewhere. */
export function filled(row: (number | null)[], means: ArrayLike<number>): number[] {
  const gaps = row.flatMap((value, j) => (value === null ? [] : value - means[j]));
  const lead = sum(gaps) / Math.max(1, gaps.length);
  return row.map((value, j) => value ?? means[j] + lead);
}

export function fullScore(row: (number | null)[], means: ArrayLike<number>): number {
  return sum(filled(row, means)) / row.length;
}

export function sampleMeans(rows: (number | null)[][]): Float64Array {
  const [totals, counts] = [new Float64Array(rows[0].length), new Float64Array(rows[0].length)];
  for (const row of rows) {
    for (let j = 0; j < row.length; j++) {
      totals[j] += row[j] ?? 0;
      counts[j] += Number(row[j] !== null);
    }
  }
  const overall = sum(totals) / sum(counts);
  return totals.map((total, j) => (counts[j] > 0 ? total / counts[j] : overall));
}
