import { range } from '../../core/util/arrays.js';
import { count, percent } from '../../core/util/format.js';
import { Random } from '../../core/util/random.js';
import { rankModels } from '../../pool/ranking/index.js';
import type { Method } from '../../pool/ranking/methods.js';
import type { Results } from '../../pool/results/results.js';
import { goal } from '../harness.js';
import { realMatrices, SEEDS } from './data.js';
import { designsOf } from './ranking.js';
import {
  meanOf,
  resultsOf,
  simulatedItems,
  simulatedOrders,
  simulatedVotes,
  strengthsOf,
  thinned,
} from './simulated.js';

type Simulation = (random: Random) => { results: Results; truth: number[]; method?: Method };

const REPEATS = 20;

function items(models: number, samples: number, kept: number | string, slopeSd: number, method?: Method): Simulation {
  return (random) => {
    const { rows, truth } = simulatedItems(models, samples, slopeSd, random);
    const chance = typeof kept === 'number' ? (): number => kept : designsOf(rows)[kept];
    return { results: resultsOf(thinned(rows, chance, random)), truth, method };
  };
}

function votes(epsilon: number | null): Simulation {
  return (random) => {
    const truth = strengthsOf(30, random);
    return { results: simulatedVotes(truth, 6000, epsilon, random), truth };
  };
}

const SIMULATIONS: Record<string, Simulation> = {
  'irt, 100 x 600, 5% kept': items(100, 600, 0.05, 0.4),
  'irt, 40 x 300, 30% kept': items(40, 300, 0.3, 0.4),
  'irt, 10 x 200, complete': items(10, 200, 1, 0.4),
  'irt, 100 x 600, 5% hard for strong': items(100, 600, 'hard for strong, in a band', 0.4),
  'rasch, 100 x 600, 5% kept': items(100, 600, 0.05, 0, 'rasch'),
  'plackett-luce, 30 x 200 numbers, 30% kept': (random) => {
    const truth = strengthsOf(30, random);
    return { results: resultsOf(thinned(simulatedOrders(truth, 200, random), () => 0.3, random)), truth };
  },
  'plackett-luce, 6,000 votes': votes(null),
  'plackett-luce, 6,000 votes at epsilon 1': votes(1),
};

function covered({ results, truth, method }: ReturnType<Simulation>): number[] {
  return rankModels(results, method).ranking.map(({ model, low, high }) => {
    const actual = truth[Number(model.slice(1))];
    return Number(low <= actual && actual <= high);
  });
}

export async function measureCoverage(): Promise<void> {
  for (const [name, simulate] of Object.entries(SIMULATIONS)) {
    const hits = range(REPEATS).flatMap((repeat) => covered(simulate(new Random(SEEDS[0], name, repeat))));
    goal(
      `${name}: 95% intervals cover 90 to 99%`,
      `${percent(meanOf(hits))} of ${count(hits.length)}`,
      meanOf(hits) >= 0.9 && meanOf(hits) <= 0.99,
    );
  }
  for (const { name, rows } of await realMatrices()) {
    for (const [design, chance] of Object.entries(designsOf(rows))) {
      const hits = SEEDS.flatMap((seed) =>
        covered({ results: resultsOf(thinned(rows, chance, new Random(seed, name))), truth: rows.map(meanOf) }),
      );
      console.log(`        ${name}, 5% ${design}: ${percent(meanOf(hits))} cover the full mean`);
    }
  }
}
