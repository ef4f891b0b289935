import { scoresOf } from '../../agents/episodes/results.js';
import { specsOf, type TaskSpec } from '../../agents/families/task-space.js';
import type { Scoring } from '../../agents/search/scoring.js';
import { tasksToSeparate } from '../../agents/statistics/diagnosticity.js';
import { range, sum } from '../../core/util/arrays.js';
import { count } from '../../core/util/format.js';
import { table } from '../../system/terminal.js';
import { goal } from '../harness.js';
import { leadOverSeeds } from '../seeds.js';
import { evolve, scoringFor } from './evolve.js';

const SKILLS = [0.9, 0.8, 0.7, 0.6];
const FAMILIES = ['reasoning', 'hidden-profile', 'silo', 'reconfiguration'];
const SEARCHES = 5;

/** For each two neighbours, the tasks that it takes to tell them apart. */
async function tasksNeeded({ runner, solvers }: Scoring, specs: TaskSpec[]): Promise<number[]> {
  const rows = await runner.play(solvers, specs);
  return range(solvers.length - 1).map((i) => tasksToSeparate(scoresOf(rows, i), scoresOf(rows, i + 1)) ?? Infinity);
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function benchSeparation(firstSeed: number, scale: number): Promise<void> {
  const settings = { models: SKILLS.map((skill) => `scripted:noisy:${skill}`), tasks: { families: FAMILIES } };
  const plain = await scoringFor(settings);
  const random = await tasksNeeded(plain, plain.taskSpace.survey(firstSeed - 1, Math.ceil(500 * scale)));
  const found = { genetic: [] as number[][], random: [] as number[][] };
  let episodes = 0;
  for (const seed of range(SEARCHES, firstSeed)) {
    let queries: number | undefined;
    for (const strategy of ['genetic', 'random'] as const) {
      const scoring = await scoringFor({ ...settings, seed, search: { strategy, queries } });
      const { state, variants } = await evolve(scoring);
      queries ??= state.queries;
      const fresh = variants.flatMap((variant, place) =>
        specsOf(variant, [seed, 'fresh', place], Math.ceil(100 * scale)),
      );
      found[strategy].push(await tasksNeeded(scoring, fresh));
      console.error(
        `seed ${seed}, ${strategy}: ${found[strategy].at(-1)} with ${variants.map(({ family }) => family)}`,
      );
    }
    episodes += (queries ?? 0) / SEARCHES;
  }
  const medians = (runs: number[][]): number[] => random.map((_, pair) => median(runs.map((each) => each[pair])));
  const rows: [string, number[]][] = [
    ['random tasks', random],
    ['the best random variants', medians(found.random)],
    ['evolved variants', medians(found.genetic)],
  ];
  console.log(`Tasks to tell neighbours apart; the median of ${SEARCHES} searches of ${count(episodes)} episodes:`);
  console.log(
    table([
      ['', ...SKILLS.slice(1).map((skill, i) => `${SKILLS[i]} and ${skill}`)],
      ...rows.map(([name, each]) => [name, ...each.map(count)]),
    ]),
  );
  const [evolved, drawn] = [found.genetic, found.random].map((searches) => searches.map(sum));
  const lead = leadOverSeeds(evolved.map((tasks, seed) => drawn[seed] - tasks));
  goal(
    'the evolver beats a random search beyond noise',
    `it needs ${count(lead.value)} tasks fewer (${count(lead.low)} to ${count(lead.high)}), over all pairs`,
    lead.low > 0,
  );
}
