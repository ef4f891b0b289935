// Results whose truth is known. The tests use these too.
import { sigmoid } from '../../core/statistics/algebra.js';
import { range, sum } from '../../core/util/arrays.js';
import type { Random } from '../../core/util/random.js';
import { ResultsBuilder } from '../../pool/results/builder.js';
import { randomise } from '../../pool/results/privacy.js';
import type { Results } from '../../pool/results/results.js';

export type Rows = (number | null)[][];

export const meanOf = (values: number[]): number => sum(values) / values.length;

/** Model `i` is named `mi`, and sample `j` `sj`. */
export function resultsOf(rows: Rows): Results {
  const builder = new ResultsBuilder();
  const samples = rows[0].map((_, j) => builder.sample('matrix', `s${j}`));
  for (const [i, row] of rows.entries()) {
    const model = builder.model(`m${i}`);
    for (const j of samples) if (row[j] !== null) builder.result(model, j, row[j]);
  }
  return builder.build();
}

export function thinned(rows: Rows, chance: (model: number, sample: number) => number, random: Random): Rows {
  return rows.map((row, i) => row.map((value, j) => (random.chance(chance(i, j)) ? value : null)));
}

/** Right-or-wrong results, and each model's expected mean. With `slopeSd` 0 the Rasch model holds. */
export function simulatedItems(
  models: number,
  samples: number,
  slopeSd: number,
  random: Random,
): { rows: number[][]; truth: number[] } {
  const items = range(samples).map(() => ({ ease: 1.5 * random.normal(), slope: Math.exp(slopeSd * random.normal()) }));
  const chances = range(models).map(() => {
    const ability = random.normal();
    return items.map(({ ease, slope }) => sigmoid(slope * ability + ease));
  });
  return { rows: chances.map((row) => row.map((chance) => Number(random.chance(chance)))), truth: chances.map(meanOf) };
}

export function strengthsOf(models: number, random: Random): number[] {
  const drawn = range(models).map(() => random.normal());
  return drawn.map((strength) => strength - meanOf(drawn));
}

/** Strengths with Gumbel noise, whose order on each sample follows Plackett-Luce. */
export function simulatedOrders(strengths: number[], samples: number, random: Random): number[][] {
  const offsets = range(samples).map(() => 10 * random.normal());
  return strengths.map((strength) =>
    offsets.map((offset) => offset + strength - Math.log(-Math.log(random.between(1e-12, 1)))),
  );
}

/** Bradley-Terry votes on random pairs, 20 from each voter. */
export function simulatedVotes(strengths: number[], votes: number, epsilon: number | null, random: Random): Results {
  const builder = new ResultsBuilder();
  const sample = builder.sample('votes', 'votes');
  for (const i of strengths.keys()) builder.model(`m${i}`);
  for (let i = 0; i < votes; i++) {
    const left = random.int(strengths.length);
    const right = (left + 1 + random.int(strengths.length - 1)) % strengths.length;
    const won = Number(random.chance(sigmoid(strengths[left] - strengths[right])));
    const outcome = epsilon === null ? won : randomise(won, epsilon, () => random.next());
    builder.vote({ sample, left, right, outcome, voter: `v${Math.floor(i / 20)}`, epsilon });
  }
  return builder.build();
}

/** The same votes, taken at their word. */
export function naive(results: Results): Results {
  return { ...results, votes: results.votes.map((vote) => ({ ...vote, epsilon: null })) };
}
