import { range } from '../../core/util/arrays.js';
import type { TaskResult } from '../episodes/results.js';
import type { TaskSpace, TaskSpec } from '../families/task-space.js';
import type { CapabilityMap } from '../result.js';
import { axesOf, cellOf, fitCells, type Observation } from './capability-map.js';

const REGIONS = ['above', 'below'] as const;

/** Fresh tasks from a region that a map claims for a solver. */
export interface MapCheck {
  map: number;
  solver: number;
  region: (typeof REGIONS)[number];
  specs: TaskSpec[];
}

/** The rarest cell gets about one draw in 40. */
const DRAWS_PER_TASK = 400;

/** A map for each family, from the survey alone: the search's tasks are no fair draw. Its regions are not yet checked. */
export function fitMaps(
  taskSpace: TaskSpace,
  survey: TaskResult[],
  solvers: number,
  threshold: number,
): CapabilityMap[] {
  return taskSpace.operators.map(({ name, parameters: genes }) => {
    const rows = survey.filter(({ spec }) => spec.family === name);
    const observations = range(solvers).map((solver): Observation[] =>
      rows
        .filter(({ played }) => played[solver].score !== null)
        .map(({ spec, played }) => ({ parameters: spec.parameters, solved: played[solver].solved })),
    );
    const axes = axesOf(genes, observations);
    const targets = observations.map((each) => ({
      ...fitCells(genes, axes, each, threshold),
      above: null,
      below: null,
    }));
    return { family: name, axes, targets };
  });
}

export function checksOf(taskSpace: TaskSpace, maps: CapabilityMap[], seed: number, tasks: number): MapCheck[] {
  return maps.flatMap(({ axes, targets }, map) =>
    targets.flatMap(({ cells }, solver) =>
      REGIONS.filter((region) => cells.some((cell) => cell.region === region)).map((region) => {
        const specs: TaskSpec[] = [];
        for (let draw = 0; specs.length < tasks && draw < DRAWS_PER_TASK * tasks; draw++) {
          const spec = taskSpace.draw(taskSpace.operators[map], seed, 'check', draw);
          if (cells[cellOf(axes, spec.parameters)].region === region) specs.push(spec);
        }
        return { map, solver, region, specs };
      }),
    ),
  );
}
