import { successOf } from '../../agents/episodes/results.js';
import { cellOf, fitMaps } from '../../agents/statistics/capability-map.js';
import { groupBy, range } from '../../core/util/arrays.js';
import { count, percent } from '../../core/util/format.js';
import { scoringFor } from './evolve.js';

const THRESHOLD = 0.5;
const [SURVEY, SURVEYS] = [48, 20];

/** Holds maps from surveys of the default size against each cell's success rate on many other tasks. */
export async function benchMaps(seed: number, scale: number): Promise<void> {
  const models = [0.3, 0.5, 0.7].map((skill) => `scripted:noisy:${skill}`);
  const { runner, solvers, taskSpace } = await scoringFor({ models, tasks: { families: ['reasoning', 'silo'] } });
  const many = await runner.play(solvers, taskSpace.survey(seed - 1, Math.ceil(2500 * scale)));
  const counts = { cells: 0, covered: 0, claimed: 0, right: 0 };
  for (const draw of range(Math.ceil(SURVEYS * scale), seed)) {
    const survey = await runner.play(solvers, taskSpace.survey(draw, SURVEY));
    for (const { family, axes, targets } of fitMaps(taskSpace, survey, solvers.length, THRESHOLD)) {
      const own = many.filter(({ spec }) => spec.family === family);
      for (const [place, rows] of groupBy(own, ({ spec }) => cellOf(axes, spec.parameters))) {
        for (const [solver, { cells }] of targets.entries()) {
          const [{ success, region }, truth] = [cells[place], successOf(rows, solver)?.value ?? 0];
          if (!success) continue;
          counts.cells++;
          counts.covered += Number(success.low <= truth && truth <= success.high);
          counts.claimed += Number(region !== 'unsure');
          counts.right += Number(region === (truth >= THRESHOLD ? 'above' : 'below'));
        }
      }
    }
  }
  const { cells, covered, claimed, right } = counts;
  console.log(
    `Maps: of ${count(cells)} cells, ${percent(covered / cells)} have an interval that holds the cell's rate. ` +
      `${percent(claimed / cells)} are claimed above or below ${THRESHOLD}, and ${percent(right / claimed)} of those claims are right.`,
  );
}
