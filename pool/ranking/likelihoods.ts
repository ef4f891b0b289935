import { sigmoid } from '../../core/statistics/algebra.js';
import { groupBy, sum } from '../../core/util/arrays.js';
import { OuterSum } from '../math/outer-sum.js';
import { debias } from '../results/privacy.js';
import { type Cells, sampleCount, type Vote } from '../results/results.js';
import type { Orders } from './orders.js';

/** One part of a negative log-likelihood over the models' log-strengths. Its methods add to their last arguments. */
export interface Likelihood {
  loss(theta: Float64Array, gradient: Float64Array): number;
  curvature(theta: Float64Array, hessian: Float64Array): void;
  /** The outer products of the gradients of its independent units. */
  scatter(theta: Float64Array, products: OuterSum): void;
}

/** Bradley-Terry, which depends only on each model's wins and on how often each pair met. */
function bradleyTerry(wins: Float64Array, meetings: Float64Array): Omit<Likelihood, 'scatter'> {
  const size = wins.length;
  return {
    loss(theta, gradient) {
      let loss = 0;
      for (let i = 0; i < size; i++) {
        loss -= wins[i] * theta[i];
        gradient[i] -= wins[i];
        for (let k = 0; k < i; k++) {
          const met = meetings[i * size + k];
          if (met === 0) continue;
          const odds = Math.exp(-Math.abs(theta[i] - theta[k]));
          const chance = (theta[i] > theta[k] ? 1 : odds) / (1 + odds);
          loss += met * (Math.max(theta[i], theta[k]) + Math.log1p(odds));
          gradient[i] += met * chance;
          gradient[k] += met * (1 - chance);
        }
      }
      return loss;
    },
    curvature(theta, hessian) {
      for (let i = 0; i < size; i++) {
        for (let k = 0; k < i; k++) {
          const chance = sigmoid(theta[i] - theta[k]);
          const information = meetings[i * size + k] * chance * (1 - chance);
          hessian[i * size + k] -= information;
          hessian[i * size + i] += information;
          hessian[k * size + k] += information;
        }
      }
    },
  };
}

/** Samples in a row that the same models took, as in a complete matrix, share the work that is quadratic in those. */
function* runsOfSamples(cells: Cells): Generator<{ models: Uint32Array; first: number; end: number }> {
  const modelsOf = (j: number): Uint32Array => cells.model.subarray(cells.start[j], cells.start[j + 1]);
  for (let first = 0, end = 1; first < sampleCount(cells); first = end++) {
    const models = modelsOf(first);
    const isSame = (other: Uint32Array): boolean =>
      other.length === models.length && other.every((model, i) => model === models[i]);
    while (end < sampleCount(cells) && isSame(modelsOf(end))) end++;
    if (models.length > 1) yield { models, first, end };
  }
}

/** A function that gives each of a sample's models its mean chance of beating the others there. */
function expectedShares(theta: Float64Array): (models: Uint32Array) => Float64Array {
  const chances = Array.from(theta, (own) => theta.map((other) => sigmoid(own - other)));
  const againstAll = chances.map(sum);
  const everyone = Uint32Array.from(theta.keys());
  return (models) => {
    // Where most took the sample, it is quicker to take away those that did not.
    const isDense = 2 * models.length > theta.length;
    const isPresent = new Uint8Array(theta.length);
    for (const model of models) isPresent[model] = 1;
    const counted = isDense ? everyone.filter((model) => !isPresent[model]) : models;
    const shares = new Float64Array(models.length);
    for (let a = 0; a < models.length; a++) {
      const row = chances[models[a]];
      let total = 0;
      for (let b = 0; b < counted.length; b++) total += row[counted[b]];
      shares[a] = ((isDense ? againstAll[models[a]] - total : total) - 0.5) / (models.length - 1);
    }
    return shares;
  };
}

/** Orders with ties: a sample of m models is all its pairs, each of weight 1 / (m - 1). */
export function pairwiseLikelihood(cells: Cells, { beaten }: Orders, size: number): Likelihood {
  const wins = new Float64Array(size);
  const meetings = new Float64Array(size * size);
  const pairs = new OuterSum(meetings, size);
  const ones = new Float64Array(size).fill(1);
  const runs = [...runsOfSamples(cells)];
  for (const { models, first, end } of runs) {
    pairs.add((end - first) / (models.length - 1), models, ones);
    for (let at = cells.start[first]; at < cells.start[end]; at++) wins[cells.model[at]] += beaten[at];
  }
  pairs.flush();
  return {
    ...bradleyTerry(wins, meetings),
    scatter(theta, products) {
      const sharesOf = expectedShares(theta);
      const surprise = new Float64Array(size);
      for (const { models, first, end } of runs) {
        const expected = sharesOf(models);
        for (let j = first; j < end; j++) {
          for (let a = 0; a < models.length; a++) surprise[a] = beaten[cells.start[j] + a] - expected[a];
          products.add(1, models, surprise);
        }
      }
    },
  };
}

/** Takes from each of `order`'s rows, in the columns of the models before it, its strength times their `couplings`. */
function subtractCouplings(
  matrix: Float64Array,
  order: Uint32Array,
  strength: Float64Array,
  couplings: Float64Array,
): void {
  for (let place = 1; place < order.length; place++) {
    const row = order[place] * strength.length;
    const own = strength[order[place]];
    for (let before = 0; before < place; before++) matrix[row + order[before]] -= own * couplings[before];
  }
}

/** Plackett-Luce proper, for orders without ties: each place is won among the models that are still left. */
export function listwiseLikelihood(cells: Cells, { bestFirst }: Orders, size: number): Likelihood {
  const { start, model } = cells;
  const orders = bestFirst.map((at) => model[at]);
  const left = new Float64Array(size);
  /** By model: the sample's gradient. */
  const slopes = new Float64Array(size);
  /** Returns the loss. `use` finds the sample's `slopes`, and by place the strength that was `left`. */
  const eachSample = (
    theta: Float64Array,
    use: (order: Uint32Array, strength: Float64Array, j: number) => void,
  ): number => {
    const strength = theta.map(Math.exp);
    let loss = 0;
    for (let j = 0; j < sampleCount(cells); j++) {
      const order = orders.subarray(start[j], start[j + 1]);
      for (let place = order.length - 1, total = 0; place >= 0; place--) {
        total += strength[order[place]];
        left[place] = total;
      }
      // Logarithms are slow, so the chances are multiplied for as long as a number can hold them.
      let chance = 1;
      for (let place = 0, inverses = 0; place < order.length; place++) {
        const inverse = 1 / left[place];
        inverses += inverse;
        slopes[order[place]] = strength[order[place]] * inverses - 1;
        chance *= strength[order[place]] * inverse;
        if (chance > 1e-150) continue;
        loss -= Math.log(chance);
        chance = 1;
      }
      loss -= Math.log(chance);
      use(order, strength, j);
    }
    return loss;
  };
  return {
    loss: (theta, gradient) =>
      eachSample(theta, (order) => {
        for (let place = 0; place < order.length; place++) gradient[order[place]] += slopes[order[place]];
      }),
    curvature(theta, hessian) {
      const [bothWays, couplings] = [new Float64Array(size * size), new Float64Array(size)];
      eachSample(theta, (order, strength) => {
        for (let place = 0, squares = 0; place < order.length; place++) {
          const i = order[place];
          squares += 1 / (left[place] * left[place]);
          couplings[place] = strength[i] * squares;
          hessian[i * (size + 1)] += slopes[i] + 1 - strength[i] * couplings[place];
        }
        subtractCouplings(bothWays, order, strength, couplings);
      });
      for (let i = 0; i < size; i++) {
        for (let k = 0; k < i; k++) hessian[i * size + k] += bothWays[i * size + k] + bothWays[k * size + i];
      }
    },
    scatter(theta, products) {
      const own = new Float64Array(size);
      eachSample(theta, (_order, _strength, j) => {
        const models = model.subarray(start[j], start[j + 1]);
        for (let a = 0; a < models.length; a++) own[a] = slopes[models[a]];
        products.add(1, models, own);
      });
    },
  };
}

/** With fewer voters, their differences say too little about the spread, and each vote counts as independent. */
const MIN_VOTERS = 30;

/** Pairwise votes, debiased and weighted where they are private. */
export function voteLikelihood(votes: Vote[], size: number): Likelihood {
  const wins = new Float64Array(size);
  const meetings = new Float64Array(size * size);
  for (const vote of votes) {
    const { left, right } = vote;
    const { wins: share, weight } = debias(vote);
    wins[left] += weight * share;
    wins[right] += weight * (1 - share);
    meetings[Math.max(left, right) * size + Math.min(left, right)] += weight;
  }
  const hasVoters = new Set(votes.map(({ voter }) => voter)).size >= MIN_VOTERS;
  return {
    ...bradleyTerry(wins, meetings),
    scatter(theta, products) {
      for (const unit of groupBy(votes, (vote) => (hasVoters && vote.voter) || vote).values()) {
        const surprise = new Map<number, number>();
        for (const vote of unit) {
          const { wins: share, weight } = debias(vote);
          const gap = weight * (share - sigmoid(theta[vote.left] - theta[vote.right]));
          surprise.set(vote.left, (surprise.get(vote.left) ?? 0) + gap);
          surprise.set(vote.right, (surprise.get(vote.right) ?? 0) - gap);
        }
        const models = Uint32Array.from(surprise.keys()).sort();
        products.add(
          1,
          models,
          Float64Array.from(models, (model) => surprise.get(model) ?? 0),
        );
      }
    },
  };
}
