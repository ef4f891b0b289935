import { checkedAgentConfig, ownConfigOf } from '../../agents/config.js';
import { ownSpace, ownTasksOf, specsUnder } from '../../agents/own-tasks/benchmark.js';
import { OwnScoring } from '../../agents/own-tasks/scoring.js';
import { WEAKNESSES } from '../../agents/solvers/scripted/clerk.js';
import { solverOf } from '../../agents/solvers/solver.js';
import { archiveOf } from '../../core/search/archive.js';
import { flipRateOf } from '../../core/search/candidate.js';
import { ask, beginSearch, isFinished, tell } from '../../core/search/scheduler.js';
import { mean } from '../../core/statistics/index.js';
import { range, sum } from '../../core/util/arrays.js';
import { count } from '../../core/util/format.js';
import { readConfig } from '../../engine/config-file.js';
import { table } from '../../system/terminal.js';
import { goal } from '../harness.js';
import { localRunner } from './evolve.js';

const SEEDS = 20;
/** A search that has found nothing by then counts with this many. */
const MOST_EPISODES = 2000;
/** A weakness is found once the search's leader flips this share of the held-out tasks. Slips alone flip 3%. */
const FOUND = 0.25;

/** The search's episodes up to the end of the first generation whose leader shows the weakness. */
async function episodesToFind(weakness: string, strategy: string, seed: number): Promise<number> {
  const search = { strategy, queries: MOST_EPISODES };
  const given = {
    domain: 'agent',
    seed,
    models: `scripted:clerk:${weakness}`,
    tasks: { environment: 'orders' },
    search,
  };
  const config = ownConfigOf(checkedAgentConfig(await readConfig({ config: given })));
  const [runner, solvers] = [await localRunner(), config.models.map(solverOf)];
  const { tasks, operators } = await ownTasksOf(config, null, runner);
  const survey = await runner.play(solvers, await specsUnder(config, runner, tasks, []));
  const scoring = new OwnScoring(config, runner, solvers, survey);
  const space = ownSpace(config, operators, scoring.tasksOf('search').length);
  let state = beginSearch(space, [], []);
  while (!isFinished(state, space)) {
    const trials = ask(state, space);
    const results = (await scoring.score(trials)).map(({ result }) => result);
    ({ state } = tell(state, trials, results, space));
    const [leader] = archiveOf(state.candidates, space);
    const rows = leader ? await scoring.play(scoring.tasksOf('held-out'), leader.recipe.steps) : [];
    if (flipRateOf({ counts: scoring.countsOf(rows) }) >= FOUND) return state.queries;
  }
  return MOST_EPISODES;
}

export async function benchWeaknesses(firstSeed: number, scale: number): Promise<void> {
  const seeds = range(Math.ceil(SEEDS * scale), firstSeed);
  const rows: [weakness: string, evolved: number, random: number][] = [];
  for (const weakness of WEAKNESSES) {
    const means: number[] = [];
    for (const strategy of ['genetic', 'random']) {
      const episodes: number[] = [];
      for (const seed of seeds) episodes.push(await episodesToFind(weakness, strategy, seed));
      means.push(mean(episodes) ?? 0);
    }
    rows.push([weakness, means[0], means[1]]);
  }
  console.log(`Episodes until a planted weakness leads the search; the mean of ${seeds.length} seeds:`);
  const cells = rows.map(([name, evolved, random]) => [
    name,
    count(evolved),
    count(random),
    (evolved / random).toFixed(2),
  ]);
  console.log(table([['', 'the evolver', 'random search', 'ratio'], ...cells]));
  const ratio = sum(rows.map(([, evolved]) => evolved)) / sum(rows.map(([, , random]) => random));
  goal('the evolver finds them in half the episodes', `${ratio.toFixed(2)} of them, over all four`, ratio <= 0.5);
}
