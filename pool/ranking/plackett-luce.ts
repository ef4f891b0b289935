import { addScaled, Cholesky, dot, times, Z_95 } from '../../core/statistics/algebra.js';
import type { Estimate } from '../../core/statistics/index.js';
import { sum } from '../../core/util/arrays.js';
import { OuterSum } from '../math/outer-sum.js';
import { minimise } from '../math/solvers.js';
import { debias } from '../results/privacy.js';
import type { Results } from '../results/results.js';
import { type Likelihood, listwiseLikelihood, pairwiseLikelihood, voteLikelihood } from './likelihoods.js';
import { type Orders, ordersOf } from './orders.js';

/** Without a penalty, the strength of an unbeaten model has no end. */
const PENALTY = 0.1;

/** How much each model was heard of, in samples and public votes. */
function evidenceOf({ models, cells, votes }: Results): Float64Array {
  const evidence = new Float64Array(models.length);
  for (const model of cells.model) evidence[model]++;
  for (const vote of votes) {
    const { weight } = debias(vote);
    evidence[vote.left] += weight;
    evidence[vote.right] += weight;
  }
  return evidence;
}

/** The sandwich estimate, to which a bootstrap over samples and voters tends. Pairs from one sample are dependent. */
function standardErrors(parts: Likelihood[], theta: Float64Array, evidence: Float64Array, penalty: number): number[] {
  const size = theta.length;
  const [hessian, scatter] = [new Float64Array(size * size), new Float64Array(size * size)];
  const products = new OuterSum(scatter, size);
  for (const part of parts) {
    part.curvature(theta, hessian);
    part.scatter(theta, products);
  }
  products.flush();
  for (let i = 0; i < size; i++) {
    // One more result's worth of spread, or a model with a few results that agree would look certain.
    scatter[i * size + i] += penalty + hessian[i * size + i] / Math.max(1, evidence[i]);
    hessian[i * size + i] += penalty;
  }
  const factor = new Cholesky(hessian, size);
  return Array.from(theta, (_, model) => {
    const influence = factor.solve(theta.map((_, i) => Number(i === model) - 1 / size));
    return Math.sqrt(dot(influence, times(scatter, influence)));
  });
}

/** The log-strength of each model, with mean 0. The models have to be linked. */
export function plackettLuce(results: Results, orders: Orders = ordersOf(results), penalty = PENALTY): Estimate[] {
  const { models, cells, votes } = results;
  const size = models.length;
  const hasTies = orders.hasTies || votes.some(({ outcome }) => outcome === 0.5);
  const parts = [
    ...(cells.value.length > 0 ? [(hasTies ? pairwiseLikelihood : listwiseLikelihood)(cells, orders, size)] : []),
    ...(votes.length > 0 ? [voteLikelihood(votes, size)] : []),
  ];
  const evidence = evidenceOf(results);
  const theta = minimise(
    (x, gradient) => {
      addScaled(gradient.fill(0), penalty, x);
      return (penalty / 2) * dot(x, x) + sum(parts.map((part) => part.loss(x, gradient)));
    },
    evidence.map((amount) => penalty + amount * (hasTies || votes.length > 0 ? 0.25 : 1)),
  );
  const centre = sum(theta) / size;
  return standardErrors(parts, theta, evidence, penalty).map((error, i) => {
    const value = theta[i] - centre;
    return { value, low: value - Z_95 * error, high: value + Z_95 * error };
  });
}
