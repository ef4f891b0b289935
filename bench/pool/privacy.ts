import { rootMeanSquare } from '../../core/statistics/algebra.js';
import { kendallTau } from '../../core/statistics/index.js';
import { range, ranked } from '../../core/util/arrays.js';
import { count } from '../../core/util/format.js';
import { Random } from '../../core/util/random.js';
import { plackettLuce } from '../../pool/ranking/plackett-luce.js';
import { randomise } from '../../pool/results/privacy.js';
import type { Results } from '../../pool/results/results.js';
import { goal } from '../harness.js';
import { SEEDS, scoresFile, withSpread } from './data.js';
import { meanOf, naive, simulatedVotes, strengthsOf } from './simulated.js';

const VOTES = [1000, 4000, 16_000, 64_000, 256_000];
const EPSILONS = [0.5, 1, 2, 4, 8];
const REPEATS = 20;

const strengthsIn = (results: Results): number[] => plackettLuce(results).map(({ value }) => value);
const topTen = (scores: number[]): number[] => ranked(range(scores.length), (i) => scores[i]).slice(0, 10);

export async function measurePrivacy(): Promise<void> {
  const errors = VOTES.map((votes) => {
    const trials = SEEDS.map((seed) => {
      const truth = strengthsOf(20, new Random(seed, 'strengths'));
      const results = simulatedVotes(truth, votes, 1, new Random(seed, votes));
      return [results, naive(results)].map((each) =>
        rootMeanSquare(strengthsIn(each).map((value, i) => value - truth[i])),
      );
    });
    const [debiased, plain] = [0, 1].map((which) => meanOf(trials.map((trial) => trial[which])));
    console.log(
      `        20 models, ${count(votes)} votes at epsilon 1: RMSE ${debiased.toFixed(3)} debiased, ${plain.toFixed(3)} naive`,
    );
    return { debiased, plain };
  });
  const [before, last] = errors.slice(-2);
  const keepsFalling = errors.slice(1).every(({ debiased }, i) => debiased < 0.7 * errors[i].debiased);
  const falls = `${(before.debiased / last.debiased).toFixed(2)} and ${(before.plain / last.plain).toFixed(2)} times in the last step`;
  goal(
    'the debiased error keeps falling, and the naive one stalls',
    falls,
    keepsFalling && last.plain > 0.9 * before.plain,
  );

  const real = await scoresFile('llmfao-crowd-comparisons.csv');
  const open = strengthsIn(real);
  for (const epsilon of EPSILONS) {
    // Seeded, so that the figures repeat. `aeb pool privatize` draws from the system's generator.
    const trials = range(REPEATS).map((repeat) => {
      const random = new Random(SEEDS[0], epsilon, repeat);
      const votes = real.votes.map((vote) => ({
        ...vote,
        epsilon,
        outcome: randomise(vote.outcome, epsilon, () => random.next()),
      }));
      return strengthsIn({ ...real, votes });
    });
    const taus = trials.map((scores) => kendallTau(open, scores) ?? 0);
    const found = trials.map((scores) => topTen(scores).filter((i) => topTen(open).includes(i)).length);
    console.log(`        LLMFAO at epsilon ${epsilon}: tau ${withSpread(taus)}, ${withSpread(found, 1)} of the top 10`);
  }
}
