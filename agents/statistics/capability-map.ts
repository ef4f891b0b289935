import type { ParameterSpec, ParameterValues } from '../../core/recipes/operator.js';
import { fromUnit, toUnit } from '../../core/recipes/recipe.js';
import { mean } from '../../core/statistics/index.js';
import { groupBy, range, ranked, sum } from '../../core/util/arrays.js';
import type { TaskResult } from '../episodes/results.js';
import type { TaskSpace, TaskSpec } from '../families/task-space.js';
import type { Axis, CapabilityMap, Cell } from '../result.js';
import { bandwidthOf, capabilityAt } from './kernel.js';

/** A task that was drawn evenly from its family, and whether an agent solved it. */
export interface Observation {
  parameters: ParameterValues;
  solved: boolean;
}

const BINS = 4;
/** The bandwidth that foretells best has a bias about as large as its noise, and an interval covers only the noise. */
const UNDERSMOOTHING = 0.7;

function binsOf(gene: ParameterSpec): Axis['bins'] {
  if (!gene.integer)
    return range(BINS).map((bin) => ({ from: fromUnit(gene, bin / BINS), to: fromUnit(gene, (bin + 1) / BINS) }));
  const values = range(gene.max - gene.min + 1, gene.min);
  const groups = groupBy(values, (value) => Math.min(BINS - 1, Math.floor(toUnit(gene, value) * BINS)));
  return [...groups.values()].map((group) => ({ from: group[0], to: group[group.length - 1] }));
}

/** How much of the variance of success a line through this gene explains, up to a factor that all genes share. */
function influenceOf(gene: ParameterSpec, observations: Observation[]): number {
  const units = observations.map(({ parameters }) => toUnit(gene, parameters[gene.name]));
  const centre = mean(units) ?? 0;
  const covariance = sum(observations.map(({ solved }, i) => (units[i] - centre) * Number(solved)));
  return covariance ** 2 / sum(units.map((unit) => (unit - centre) ** 2)) || 0;
}

/** The two genes on which the agents' success depends most. A map averages over the others. */
export function axesOf(genes: ParameterSpec[], agents: Observation[][]): Axis[] {
  return ranked(genes, (gene) => sum(agents.map((observations) => influenceOf(gene, observations))))
    .slice(0, 2)
    .map((gene) => ({ gene: gene.name, bins: binsOf(gene) }));
}

/** The place of a task's cell among those of `fitCells`. */
export function cellOf(axes: Axis[], parameters: ParameterValues): number {
  return axes.reduce(
    (place, { gene, bins }) => place * bins.length + bins.findIndex(({ to }) => parameters[gene] <= to),
    0,
  );
}

/** One agent's success rate in each cell, row by row of the first axis. */
export function fitCells(
  genes: ParameterSpec[],
  axes: Axis[],
  observations: Observation[],
  threshold: number,
): { bandwidth: number; cells: Cell[] } {
  const specs = axes.flatMap(({ gene }) => genes.filter(({ name }) => name === gene));
  const measurements = observations.map(({ parameters, solved }) => ({
    point: specs.map((gene) => toUnit(gene, parameters[gene.name])),
    score: Number(solved),
  }));
  const bandwidth = UNDERSMOOTHING * bandwidthOf(measurements);
  const centres = axes.reduce<number[][]>(
    (points, { bins }, axis) =>
      points.flatMap((point) =>
        bins.map(({ from, to }) => [...point, (toUnit(specs[axis], from) + toUnit(specs[axis], to)) / 2]),
      ),
    [[]],
  );
  const cells = centres.map((centre): Cell => {
    const success = capabilityAt(measurements, centre, bandwidth);
    if (success && success.low >= threshold) return { success, region: 'above' };
    return { success, region: success && success.high < threshold ? 'below' : 'unsure' };
  });
  return { bandwidth, cells };
}

const REGIONS = ['above', 'below'] as const;

/** Fresh tasks from a region that a map claims for a solver. */
interface MapCheck {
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
