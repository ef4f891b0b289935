import { addScaled, Cholesky, dot } from '../../core/statistics/algebra.js';
import { range, sum } from '../../core/util/arrays.js';
import { OuterSum } from '../math/outer-sum.js';
import { fullScore, sampleMeans } from './matrix.js';

/** Each sample's own noise, as a share of the samples' mean variance. */
const NOISE = 0.4;
/** Directions whose variance is this share of the mean one's are damped by half. */
const DAMPING = 0.15;
/** Damping takes the square of the models times the samples, and gains too little to wait long for. */
const MAX_DAMPING_WORK = 2e8;

/** A function that damps the directions in which the columns vary least, since those are mostly chance. */
function damperOf(columns: Float64Array[], models: number): (column: Float64Array) => Float64Array {
  if (models * models * columns.length > MAX_DAMPING_WORK) return (column) => column;
  const gram = new Float64Array(models * models);
  const all = Uint32Array.from(range(models));
  const products = new OuterSum(gram, models);
  for (const column of columns) products.add(1, all, column);
  products.flush();
  const penalty = (DAMPING * sum(range(models).map((i) => gram[i * (models + 1)]))) / models || 1;
  for (const i of all) gram[i * (models + 1)] += penalty;
  const factor = new Cholesky(gram, models);
  return (column) => factor.solve(column).map((part, i) => column[i] - penalty * part);
}

/**
 * A normal model of how the samples' results vary from model to model: their covariance over the known models, plus
 * noise of each sample's own. The noise is the shrinkage, without which any few samples would seem to explain all.
 */
export class Covariance {
  readonly means: Float64Array;
  /** Each sample's results less their mean, over the root of the number of models. A gap is 0. */
  readonly columns: Float64Array[];
  /** The full scores, likewise. */
  readonly total: Float64Array;
  readonly meanScore: number;
  readonly variances: Float64Array;
  readonly meanVariance: number;
  /** What the model keeps of the columns and the total. The rest of a column's variance counts as noise. */
  private readonly signals: Float64Array[];
  private readonly totalSignal: Float64Array;
  private readonly noise: Float64Array;
  private readonly products = new Map<number, number>();

  constructor(readonly rows: (number | null)[][]) {
    const scale = 1 / Math.sqrt(rows.length);
    const means = sampleMeans(rows);
    const scores = Float64Array.from(rows, (row) => fullScore(row, means));
    this.means = means;
    this.meanScore = sum(scores) / rows.length;
    this.total = scores.map((score) => (score - this.meanScore) * scale);
    this.columns = Array.from(means, () => new Float64Array(rows.length));
    for (const [i, row] of rows.entries()) {
      for (let j = 0; j < row.length; j++) this.columns[j][i] = ((row[j] ?? means[j]) - means[j]) * scale;
    }
    this.variances = Float64Array.from(this.columns, (column) => dot(column, column));
    this.meanVariance = sum(this.variances) / means.length || 1;
    const damp = damperOf(this.columns, rows.length);
    this.signals = this.columns.map(damp);
    this.totalSignal = damp(this.total);
    this.noise = this.variances.map(
      (own, j) => own - dot(this.signals[j], this.signals[j]) + NOISE * this.meanVariance,
    );
  }

  private between(a: number, b: number): number {
    const key = Math.max(a, b) * this.signals.length + Math.min(a, b);
    let product = this.products.get(key);
    if (product === undefined) {
      product = dot(this.signals[a], this.signals[b]);
      this.products.set(key, product);
    }
    return product;
  }

  /** Picks, one after another, the sample that most reduces the variance of the full score. */
  greedy(candidates: number[], size: number): number[] {
    const { signals, noise } = this;
    const share = 1 / signals.length;
    // Conditioning on a pick shrinks every vector along the pick's own direction (Potter's square-root update).
    const left = new Map(candidates.map((j) => [j, signals[j].slice()]));
    const rest = this.totalSignal.slice();
    return range(size).map(() => {
      let [best, bestGain] = [-1, -1];
      for (const [j, column] of left) {
        const gain = (dot(column, rest) + share * noise[j]) ** 2 / (dot(column, column) + noise[j]);
        if (gain > bestGain) [best, bestGain] = [j, gain];
      }
      const picked = left.get(best) as Float64Array;
      left.delete(best);
      addScaled(rest, -share, picked);
      const variance = dot(picked, picked) + noise[best];
      const shrink = 1 / (variance + Math.sqrt(variance * noise[best]));
      for (const vector of [rest, ...left.values()]) addScaled(vector, -shrink * dot(picked, vector), picked);
      return best;
    });
  }

  /** The variance of the full score that knowing these samples takes away, and their weights in its prediction. */
  explained(subset: number[]): { variance: number; weights: Float64Array } {
    const size = subset.length;
    const matrix = new Float64Array(size * size);
    const withTotal = new Float64Array(size);
    for (const [a, j] of subset.entries()) {
      for (let b = 0; b <= a; b++) matrix[a * size + b] = this.between(j, subset[b]);
      matrix[a * size + a] += this.noise[j];
      withTotal[a] = dot(this.signals[j], this.totalSignal) + this.noise[j] / this.signals.length;
    }
    const weights = new Cholesky(matrix, size).solve(withTotal);
    return { variance: dot(weights, withTotal), weights };
  }
}
