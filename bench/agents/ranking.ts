import { scoresOf, type TaskResult } from '../../agents/episodes/results.js';
import { present } from '../../agents/statistics/diagnosticity.js';
import { bootstrapMean, mean } from '../../core/statistics/index.js';
import { range } from '../../core/util/arrays.js';
import { percent } from '../../core/util/format.js';
import { table } from '../../system/terminal.js';
import { goal } from '../harness.js';
import { scoringFor } from './evolve.js';

/** The best first. The hoarder is as good as the oracle where it works alone, so it has no place in this order. */
const LADDER = ['oracle', 'noisy:0.75', 'noisy:0.5', 'noisy:0.25', 'guesser'];
const TEAMS = ['hidden-profile', 'silo'];
/** Each episode of these runs the sandbox. */
const SLOW = ['coding', 'optimiser'];

const scoreOf = (rows: TaskResult[], solver: number): number => mean(present(scoresOf(rows, solver))) ?? 0;

export async function benchRanking(seed: number, scale: number): Promise<void> {
  const names = [...LADDER, 'hoarder'];
  const { runner, solvers, taskSpace } = await scoringFor({ models: names.map((name) => `scripted:${name}`) });
  const results = new Map<string, TaskResult[]>();
  for (const family of taskSpace.operators) {
    const tasks = Math.ceil(scale * (SLOW.includes(family.name) ? 20 : 200));
    const specs = range(tasks).map((place) => taskSpace.draw(family, seed, 'ranking', place));
    results.set(family.name, await runner.play(solvers, specs));
  }
  const all = [...results.values()];
  const overall = (solver: number): number => mean(all.map((rows) => scoreOf(rows, solver))) ?? 0;
  const lines = names.map((name, i) => [name, ...[...all.map((rows) => scoreOf(rows, i)), overall(i)].map(percent)]);
  const chances = all.map((rows) => mean(rows.map(({ chance }) => chance)) ?? 0);
  console.log(
    table([['', ...results.keys(), 'overall'], ...lines, ['chance', ...[...chances, mean(chances)].map(percent)]]),
  );

  const ordered = all.filter((rows) => range(LADDER.length - 1).every((i) => scoreOf(rows, i) > scoreOf(rows, i + 1)));
  const isOrdered = range(LADDER.length - 1).every((i) => overall(i) > overall(i + 1));
  goal(
    'the agents are in the order of their skill',
    `overall, and in ${ordered.length} of ${all.length} families`,
    isOrdered,
  );
  goal('the oracle scores 100%', percent(overall(0)), overall(0) === 1);
  const [guesser, hoarder] = [names.indexOf('guesser'), names.indexOf('hoarder')];
  const luck = bootstrapMean(
    all.flat().map(({ played, chance }) => (played[guesser].score ?? 0) - chance),
    seed,
  );
  const [value, low, high] = [luck?.value ?? 1, luck?.low ?? 1, luck?.high ?? 1];
  goal(
    'the guesser scores chance',
    `${percent(value)} off (${percent(low)} to ${percent(high)})`,
    low <= 0 && high >= 0,
  );
  const inTeams = TEAMS.map((family) => scoreOf(results.get(family) ?? [], hoarder));
  goal(
    'the agent that never shares fails in teams',
    inTeams.map(percent).join(', '),
    inTeams.every((score) => score < 0.5),
  );
}
