import { addOuter, sigmoid } from '../../algebra.js';
import { groupBy } from '../../collections.js';
import { debias } from '../privacy.js';
import { type Cells, sampleCount, type Vote } from '../results.js';
import type { Orders } from './orders.js';

/** One part of a negative log-likelihood over the models' log-strengths. Its methods add to their last arguments. */
export interface Likelihood {
  loss(theta: Float64Array, gradient: Float64Array): number;
  curvature(theta: Float64Array, hessian: Float64Array): void;
  /** The outer products of the gradients of its independent units. */
  scatter(theta: Float64Array, matrix: Float64Array): void;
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

/** Orders with ties: a sample of m models is all its pairs, each of weight 1 / (m - 1). */
export function pairedOrders(cells: Cells, { beaten }: Orders, size: number): Likelihood {
  const wins = new Float64Array(size);
  const meetings = new Float64Array(size * size);
  const ones = new Float64Array(size).fill(1);
  const runs = [...runsOfSamples(cells)];
  for (const { models, first, end } of runs) {
    addOuter(meetings, size, (end - first) / (models.length - 1), models, ones);
    for (let at = cells.start[first]; at < cells.start[end]; at++) wins[cells.model[at]] += beaten[at];
  }
  return {
    ...bradleyTerry(wins, meetings),
    scatter(theta, matrix) {
      const chances = Float64Array.from({ length: size * size }, (_, at) =>
        sigmoid(theta[Math.floor(at / size)] - theta[at % size]),
      );
      const [expected, surprise] = [new Float64Array(size), new Float64Array(size)];
      for (const { models, first, end } of runs) {
        for (let a = 0; a < models.length; a++) {
          const row = models[a] * size;
          let total = -0.5;
          for (let b = 0; b < models.length; b++) total += chances[row + models[b]];
          expected[a] = total / (models.length - 1);
        }
        for (let j = first; j < end; j++) {
          for (let a = 0; a < models.length; a++) surprise[a] = beaten[cells.start[j] + a] - expected[a];
          addOuter(matrix, size, 1, models, surprise);
        }
      }
    },
  };
}

/** Plackett-Luce proper, for orders without ties: each place is won among the models that are still left. */
export function wholeOrders(cells: Cells, { bestFirst }: Orders, size: number): Likelihood {
  const { start, model } = cells;
  const left = new Float64Array(size);
  /** By the sample's cells: the gradient, and the sum of 1 / left² over the places that the model contested. */
  const [slopes, squares] = [new Float64Array(size), new Float64Array(size)];
  const eachSample = (theta: Float64Array, use: (models: Uint32Array, strength: Float64Array) => void): number => {
    const strength = theta.map(Math.exp);
    let loss = 0;
    for (let j = 0; j < sampleCount(cells); j++) {
      const from = start[j];
      const count = start[j + 1] - from;
      for (let place = count - 1, total = 0; place >= 0; place--) {
        total += strength[model[bestFirst[from + place]]];
        left[place] = total;
      }
      for (let place = 0, inverses = 0, squared = 0; place < count; place++) {
        const at = bestFirst[from + place];
        inverses += 1 / left[place];
        squared += 1 / (left[place] * left[place]);
        loss += Math.log(left[place]) - theta[model[at]];
        slopes[at - from] = strength[model[at]] * inverses - 1;
        squares[at - from] = squared;
      }
      use(model.subarray(from, from + count), strength);
    }
    return loss;
  };
  return {
    loss: (theta, gradient) =>
      eachSample(theta, (models) => {
        for (let a = 0; a < models.length; a++) gradient[models[a]] += slopes[a];
      }),
    curvature(theta, hessian) {
      eachSample(theta, (models, strength) => {
        for (let a = 0; a < models.length; a++) {
          const row = models[a] * size;
          const own = strength[models[a]];
          const square = squares[a];
          hessian[row + models[a]] += slopes[a] + 1;
          for (let b = 0; b <= a; b++) {
            // The lesser of the two, without a branch that the processor would guess wrong half the time.
            const shared = (square + squares[b] - Math.abs(square - squares[b])) / 2;
            hessian[row + models[b]] -= own * strength[models[b]] * shared;
          }
        }
      });
    },
    scatter(theta, matrix) {
      eachSample(theta, (models) => addOuter(matrix, size, 1, models, slopes));
    },
  };
}

/** With fewer voters, their differences say too little about the spread, and each vote counts as independent. */
const MIN_VOTERS = 30;

/** Pairwise votes, debiased and weighted where they are private. */
export function castVotes(votes: Vote[], size: number): Likelihood {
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
    scatter(theta, matrix) {
      for (const unit of groupBy(votes, (vote) => (hasVoters && vote.voter) || vote).values()) {
        const surprise = new Map<number, number>();
        for (const vote of unit) {
          const { wins: share, weight } = debias(vote);
          const gap = weight * (share - sigmoid(theta[vote.left] - theta[vote.right]));
          surprise.set(vote.left, (surprise.get(vote.left) ?? 0) + gap);
          surprise.set(vote.right, (surprise.get(vote.right) ?? 0) - gap);
        }
        for (const [a, first] of surprise) {
          for (const [b, second] of surprise) if (b <= a) matrix[a * size + b] += first * second;
        }
      }
    },
  };
}
