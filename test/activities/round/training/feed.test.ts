import { expect, test } from 'vitest';
import { framesOf, SCORE_LAG } from '../../../../activities/round/training/feed.js';
import { seedPopulation } from '../../../../core/hardening/population.js';
import { range } from '../../../../core/util/arrays.js';
import { OPERATORS, step as stepOf } from '../../../core/search/landscape.js';

const STEPS = 30;
const space = { operators: OPERATORS, maxLength: 3, evolvedShare: 0.9, rejected: [] };
const plan = { batches: { seed: 1, views: 1, groups: 3 }, steps: STEPS, space, population: seedPopulation([], space) };
const scoresAt = (step: number) => [range(6).map((sample) => ((step * 7 + sample * 3) % 10) / 10)];

/** Plays the trainer, which can only score a frame that it has been given. */
async function feed({ step = 0, population = null, scores = scoresAt, given = plan } = {}) {
  const [recipes, saved] = [[], []];
  const scoresOf = async (wanted: number) => {
    expect(wanted).toBeLessThan(step + saved.length);
    expect(wanted).toBeGreaterThanOrEqual(step - SCORE_LAG);
    return scores(wanted);
  };
  const make = async (job) => {
    recipes.push(job.recipes);
    return { arrays: {}, recipes: job.recipes, validity: [range(3).map(() => [1, 1])] };
  };
  for await (const frame of framesOf(given, { step, population, scoresOf: scores && scoresOf }, make))
    saved.push(Buffer.from(frame).toString().split('\n')[1]);
  return { recipes, saved };
}

test('from any checkpoint, the feed goes on as the unbroken one did', async () => {
  const unbroken = await feed();
  for (const step of range(STEPS - 1, 1)) {
    const resumed = await feed({ step, population: unbroken.saved[step - 1] });
    expect(resumed).toEqual({ recipes: unbroken.recipes.slice(step), saved: unbroken.saved.slice(step) });
  }
});

test('scores shape the recipes after a fixed lag', async () => {
  const [ours, others] = [await feed(), await feed({ scores: (step) => scoresAt(step + 1) })];
  expect(others.recipes.slice(0, SCORE_LAG)).toEqual(ours.recipes.slice(0, SCORE_LAG));
  expect(others.recipes.at(-1)).not.toEqual(ours.recipes.at(-1));
});

test("without scores, most recipes are mutations of the search's finalist", async () => {
  const population = seedPopulation([{ steps: [stepOf('blur1')] }], space);
  const drawn = (await feed({ scores: null, given: { ...plan, population } })).recipes.flat(2);
  const like = drawn.filter((steps) => steps.some(({ operator }) => operator === 'blur1'));
  expect(like.length / drawn.length).toBeGreaterThan(0.8);
});

test.each([{ scores: null }, { given: { ...plan, population: null } }])(
  'a trainer without scores, or an arm without selection, gets every frame and no population',
  async (options) => expect((await feed(options)).saved).toEqual(range(STEPS).map(() => '')),
);
