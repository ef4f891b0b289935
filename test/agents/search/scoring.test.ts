import { expect, test } from 'vitest';
import { adaptationsOf } from '../../../agents/adaptation/prompt.js';
import { checkedAgentConfig } from '../../../agents/config.js';
import { successOf, tokensOf } from '../../../agents/episodes/results.js';
import { fingerprintOf, specsOf } from '../../../agents/families/task-space.js';
import { propose } from '../../../agents/search/challenger.js';
import { preambleOf } from '../../../agents/solvers/solver.js';
import { evolve, scoringFor } from '../../../bench/agents/evolve.js';
import { UserError } from '../../../core/util/errors.js';
import { readConfig } from '../../../engine/config-file.js';

const reasoning = (more) => scoringFor({ tasks: { families: ['reasoning'] }, ...more });

test("the search finds each solver's own frontier", async () => {
  const difficulties = [];
  for (const skill of [0.2, 0.8]) {
    const scoring = await reasoning({ models: [`scripted:noisy:${skill}`], search: { generations: 8 } });
    const [best] = (await evolve(scoring)).variants;
    const fresh = await scoring.runner.play(scoring.solvers, specsOf(best, ['fresh'], 200));
    expect(Math.abs(successOf(fresh, 0).value - 0.5)).toBeLessThan(0.2);
    difficulties.push(scoring.taskSpace.difficultyOf(best));
  }
  expect(difficulties[1] - difficulties[0]).toBeGreaterThan(0.3);
});

test('the archive keeps every variant with its parent, within the ranges and the families asked for', async () => {
  const tasks = { families: ['reasoning', 'silo'], ranges: { reasoning: { numbers: [2, 6], operators: 1 } } };
  const search = { generations: 4, exclude: 'silo' };
  const scoring = await scoringFor({ models: ['scripted:noisy:0.1', 'scripted:noisy:0.4'], tasks, search });
  const { state, variants } = await evolve(scoring);
  expect(state.candidates).toHaveLength(4 * 8);
  const children = state.candidates.filter(({ parents }) => parents.length > 0);
  expect(children.length).toBeGreaterThan(5);
  for (const { parents } of children) expect(state.candidates.map(({ id }) => id)).toContain(parents[0]);
  for (const { family, parameters } of variants) {
    expect([family, parameters.operators]).toEqual(['reasoning', 1]);
    expect(parameters.numbers).toBeLessThanOrEqual(6);
  }
});

test('an allowance stops at a whole task, and always at the same one', async () => {
  const { runner, solvers, taskSpace } = await reasoning({ models: ['scripted:oracle'] });
  const specs = taskSpace.survey(0, 100);
  const rows = await runner.play(solvers, specs, { allowance: 2000 });
  expect(tokensOf(rows)).toBeGreaterThan(1500);
  expect(tokensOf(rows)).toBeLessThanOrEqual(2000);
  expect(await runner.play(solvers, specs, { allowance: 2000 })).toEqual(rows);
  expect(await runner.play(solvers, specs, { allowance: 0 })).toEqual([]);
});

test('a solver is shown tasks that it failed, for that family alone, and never a held-out one', async () => {
  const { runner, solvers, taskSpace } = await reasoning({ models: ['scripted:guesser'] });
  const rows = await runner.play(solvers, taskSpace.survey(0, 6));
  const failed = await Promise.all(rows.filter(({ played }) => !played[0].solved).map(({ spec }) => runner.task(spec)));
  const settings = { examplesPerRound: 2, maxExamples: 8, advice: true };
  const [shown, advised] = await adaptationsOf(
    runner,
    solvers[0],
    [rows],
    new Set([fingerprintOf(failed[0])]),
    settings,
  );
  const examples = await Promise.all(failed.slice(1, 3).map((task) => runner.parts.compute('workedExample', task)));
  expect(shown.solver.lessons.reasoning.examples).toEqual(examples);
  expect(preambleOf(advised.solver, 'reasoning').map(({ role }) => role)).toEqual([
    'system',
    'user',
    'assistant',
    'user',
    'assistant',
  ]);
  expect(preambleOf(advised.solver, 'silo')).toEqual([]);
});

test("a challenger's programs are verified, and each gives many tasks", async () => {
  const { runner, solvers, space } = await reasoning({ models: ['scripted:oracle'], search: { population: 2 } });
  const [{ variant }] = await propose(runner, 'scripted:oracle', [], space, 1);
  const rows = await runner.play(solvers, specsOf(variant, ['fresh'], 4));
  expect(successOf(rows, 0)).toMatchObject({ count: 4, total: 4 });
  const endless = { ...rows[0].spec, proposal: 'function f(x) { while (true); }' };
  expect((await runner.play(solvers, [endless]))[0].played).toMatchObject([{ score: null, unscored: 'malformed' }]);
});

test.each([
  [{ models: [] }, /No agent is given/],
  [{ models: ['https://example.test/v1?key=abc'] }, /^models.0.agent is an address or a key/],
  [{ models: [{ agent: 'a', url: 'x' }] }, /Unknown key "models.0.url"/],
  [{ models: ['scripted:noisy:2'] }, /a skill from 0 to 1/],
  [{ models: ['a', { agent: 'a', prompt: 'One\ntwo' }] }, /Two models are called "a"/],
  [{ data: 'a.jsonl', harden: true }, /harden is for the generated families/],
  [{ tasks: { trials: 2 } }, /tasks.trials is for tasks of your own/],
  [{ tasks: { families: 'reasonning' } }, /one of reasoning, hidden-profile/],
  [{ tasks: { ranges: { reasoning: { number: 3 } } } }, /Did you mean "numbers"/],
  [{ tasks: { ranges: { reasoning: { numbers: [5, 2] } } } }, /\[low, high\], from 1 to/],
  [{ tasks: { families: 'silo', ranges: { reasoning: {} } } }, /not in tasks.families/],
  [{ search: { objective: 'separation' } }, /List a second one/],
  [{ search: { queries: 3 } }, /one variant takes 10 episodes/],
])('a mistake in the config is named: %j', async (settings, message) => {
  const error = await readConfig({ config: { domain: 'agent', models: ['a'], ...settings } })
    .then(checkedAgentConfig)
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(message);
});
