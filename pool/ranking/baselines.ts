// The usual ways to rank, for comparison. None of them knows how hard a sample is.

import { sigmoid, Z_95 } from '../../core/statistics/algebra.js';
import { type Estimate, rate } from '../../core/statistics/index.js';
import { range, sum } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import { debias } from '../results/privacy.js';
import { areShares, type Results, sampleCount, scaleOf, sharesOf } from '../results/results.js';
import { ordersOf } from './orders.js';

const ELO = { start: 1000, step: 4, scale: 400 / Math.LN10, resamples: 30 };

/** Each model's mean over its results (`values`, by cell) and its votes. */
function means({ models, cells, votes }: Results, values: Float64Array): Estimate[] {
  const tallies = models.map(() => ({ count: 0, weight: 0, total: 0, squares: 0, isBinary: true }));
  const add = (model: number, value: number, weight: number): void => {
    const tally = tallies[model];
    tally.count++;
    tally.weight += weight;
    tally.total += weight * value;
    tally.squares += weight * value * value;
    tally.isBinary &&= value === 0 || value === 1;
  };
  for (let at = 0; at < values.length; at++) if (!Number.isNaN(values[at])) add(cells.model[at], values[at], 1);
  for (const vote of votes) {
    const { wins, weight } = debias(vote);
    add(vote.left, wins, weight);
    add(vote.right, 1 - wins, weight);
  }
  const overall = (key: 'weight' | 'total' | 'squares'): number => sum(tallies.map((tally) => tally[key]));
  const pooled = overall('squares') / overall('weight') - (overall('total') / overall('weight')) ** 2;
  return tallies.map(({ count, weight, total, squares, isBinary }) => {
    const wilson = isBinary && rate(total, count);
    if (wilson) return wilson;
    const value = total / weight;
    // One value with the spread of all stands in for the degree of freedom that the mean takes.
    const variance = Math.max(0, squares / weight - value ** 2 + pooled / count);
    const radius = Z_95 * Math.sqrt(variance / count);
    return { value, low: value - radius, high: value + radius };
  });
}

/** Whether the mean can stay in the results' own unit, with the lowest being the best. */
export function meanIsCost(results: Results): boolean {
  return results.votes.length === 0 && results.samples.every((_, j) => scaleOf(results, j).lowerIsBetter);
}

/** In the results' own unit, unless they point both ways or are mixed with votes: then as shares. */
export function meanScore(results: Results): Estimate[] {
  const pointUp = results.samples.every((_, j) => !scaleOf(results, j).lowerIsBetter);
  const keepsUnit = meanIsCost(results) || (pointUp && (results.votes.length === 0 || areShares(results)));
  return means(results, (keepsUnit ? results.cells : sharesOf(results)).value);
}

/** The mean share of the other models on a sample that a model beats. */
export function borda(results: Results): Estimate[] {
  const { start } = results.cells;
  const { beaten } = ordersOf(results);
  for (const j of results.samples.keys()) if (start[j + 1] - start[j] === 1) beaten[start[j]] = Number.NaN;
  return means(results, beaten);
}

/** Elo depends on the order of its games, so this is the mean over resampled orders. A sample's models play in pairs. */
export function elo(results: Results): Estimate[] {
  const { models, cells, votes } = results;
  const { beaten } = ordersOf(results);
  const samples = sampleCount(cells);
  const random = new Random('elo');
  const seats = new Uint32Array(models.length);
  const draws = range(ELO.resamples).map(() => {
    const ratings = new Float64Array(models.length).fill(ELO.start);
    const play = (a: number, b: number, wins: number, weight: number): void => {
      const change = ELO.step * weight * (wins - sigmoid((ratings[a] - ratings[b]) / ELO.scale));
      ratings[a] += change;
      ratings[b] -= change;
    };
    for (let turn = 0; turn < samples + votes.length; turn++) {
      const drawn = random.int(samples + votes.length);
      if (drawn >= samples) {
        const vote = votes[drawn - samples];
        const { wins, weight } = debias(vote);
        play(vote.left, vote.right, wins, weight);
        continue;
      }
      const size = cells.start[drawn + 1] - cells.start[drawn];
      for (let i = 0; i < size; i++) {
        const seat = random.int(i + 1);
        seats[i] = seats[seat];
        seats[seat] = cells.start[drawn] + i;
      }
      for (let i = 1; i < size; i += 2) {
        const wins = (1 + Math.sign(beaten[seats[i - 1]] - beaten[seats[i]])) / 2;
        play(cells.model[seats[i - 1]], cells.model[seats[i]], wins, 1);
      }
    }
    return ratings;
  });
  return models.map((_, i) => {
    const value = sum(draws.map((ratings) => ratings[i])) / draws.length;
    const radius = Z_95 * Math.sqrt(sum(draws.map((ratings) => (ratings[i] - value) ** 2)) / (draws.length - 1));
    return { value, low: value - radius, high: value + radius };
  });
}
