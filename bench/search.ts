// The evolver against random recipes and the best fixed corruption, at 30,000 queries and fidelity 0.9, without geometry.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { sum } from '../core/collections.js';
import { count, percent } from '../core/format.js';
import { CIFAR_TEST, dataFolder, onFreshStack, RESNET_20, target } from './harness.js';

const SEEDS = [0, 1, 2];
const SEARCH = { minFidelity: 0.9, exclude: ['geometry'], queries: 30_000 };

await onFreshStack(async (timed) => {
  const familyCounts: number[] = [];
  const meanOverSeeds = async (strategy: string): Promise<number> => {
    const flipRateOf = async (seed: number): Promise<number> => {
      const config = { seed, search: { ...SEARCH, strategy } };
      const { result } = await timed({ id: `${strategy}-${seed}`, config, models: [RESNET_20], data: CIFAR_TEST });
      const [{ flipRate, description }] = result.challenges;
      const families = new Set(result.challenges.map(({ family }) => family)).size;
      if (strategy === 'genetic') familyCounts.push(families);
      console.log(
        `${strategy}, seed ${seed}: ${percent(flipRate)} in ${count(result.queries)} queries, ${families} families. ${description}`,
      );
      return flipRate;
    };
    return sum(await Promise.all(SEEDS.map(flipRateOf))) / SEEDS.length;
  };
  // Nothing here is timed, and results do not depend on what else runs.
  const [genetic, random] = await Promise.all(['genetic', 'random'].map(meanOverSeeds));
  const cells = parse<{ flip_rate_ssim90: number }>(readFileSync(join(dataFolder, 'cifar10c-reference.csv')), {
    columns: true,
    cast: true,
  });
  const fixed = Math.max(...cells.map((cell) => cell.flip_rate_ssim90));

  target('at least four families in each collection', familyCounts.join(', '), Math.min(...familyCounts) >= 4);
  target('beats the best fixed corruption', `${percent(genetic)} against ${percent(fixed)}`, genetic > fixed);
  target('beats random recipes', `${percent(genetic)} against ${percent(random)}`, genetic > random);
});
