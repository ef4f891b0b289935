import { expect, it } from 'vitest';
import { generateTask, playEpisode } from '../../../agents/families/index.js';
import { RANDOM_SEARCH } from '../../../agents/families/optimiser/baselines.js';
import { objectiveOf, SHAPE_NAMES } from '../../../agents/families/optimiser/functions.js';
import { anytimeScore } from '../../../agents/families/optimiser/harness.js';
import { optimiser, standing } from '../../../agents/families/optimiser/index.js';
import { levelOf, oracle, saying } from './support.js';

const task = generateTask(optimiser, 0, levelOf(optimiser, 0));
const asking = (point: string) =>
  saying(`const createOptimiser = ({ low, high }) => ({ ask: () => ${point}, tell() {} })`);

it('scores the best regret so far, on a log scale', () => {
  expect(anytimeScore([100, 1, 1e-3, 1e-8])).toBeCloseTo(0.425);
  expect(anytimeScore([0, 1e6])).toBe(1);
});

it('places a result between the baselines, whatever they are', () => {
  expect([0, 0.2, 0.3, 0.4, 0.9].map((own) => standing(own, 0.2, 0.4))).toEqual([0, 0, expect.closeTo(0.5), 1, 1]);
  expect([standing(0, 0, 0), standing(0.05, 0.3, 0.1), standing(0.4, 0.3, 0.1)]).toEqual([0, 0, 1]);
});

it.each(SHAPE_NAMES)('moves the least of %s to a place that depends on the seed', (shape) => {
  const bounds = { dimensions: 3, low: -4, high: 20, evaluations: 1 };
  const [one, other] = [1, 2].map((seed) => objectiveOf({ shape, seed, stretch: 3 }, bounds));
  expect(one.regret(one.optimum)).toBe(0);
  expect(one.regret(other.optimum)).toBeGreaterThan(1e-3);
});

it('pairs an optimiser with the baselines on the same functions', async () => {
  const [strategy, random] = await Promise.all(
    [oracle, saying(RANDOM_SEARCH)].map((agent) => playEpisode(task, agent)),
  );
  expect([strategy.measures.overStrategy, random.measures.overRandom]).toEqual([0, 0]);
  expect(strategy.measures.overRandom).toBeGreaterThan(0.05);
});

it('gives nothing for the middle of the box, in any kind of array', async () => {
  const episode = await playEpisode(task, asking('new Float64Array(2).fill((low + high) / 2)'));
  expect(episode).toMatchObject({ score: 0, failure: expect.stringContaining('random search') });
});

it.each(['[0]', '[NaN, 0]', '["1", "2"]', 'undefined'])('refuses the point %s', async (point) => {
  expect(await playEpisode(task, asking(point))).toMatchObject({
    score: 0,
    failure: expect.stringContaining('not 2 finite numbers'),
  });
});
