import { dot } from '../../../core/statistics/algebra.js';
import { range, sum } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';

/** Where the optimiser may look, and how often. */
export interface Bounds {
  dimensions: number;
  low: number;
  high: number;
  evaluations: number;
}

/** Each is 0 at the origin and above 0 elsewhere. */
const SHAPES = {
  sphere: (z: number[]) => sum(z.map((x) => x * x)),
  ellipsoid: (z: number[]) => sum(z.map((x, i) => 100 ** (i / (z.length - 1)) * x * x)),
  rosenbrock: (z: number[]) => sum(z.slice(1).map((next, i) => 100 * (next - z[i] * (z[i] + 2)) ** 2 + z[i] ** 2)),
  rastrigin: (z: number[]) => sum(z.map((x) => x * x + 10 * (1 - Math.cos(2 * Math.PI * x)))),
};
export const SHAPE_NAMES = Object.keys(SHAPES) as (keyof typeof SHAPES)[];

export interface Instance {
  shape: keyof typeof SHAPES;
  seed: number;
  /** The ratio of the longest axis to the shortest. */
  stretch: number;
}

export interface Objective {
  optimum: number[];
  /** The value at the optimum. It is not 0, so that a value does not give away the distance. */
  least: number;
  regret(point: number[]): number;
}

/** The top of the score's scale, so that every function starts there. */
const TYPICAL_REGRET = 100;
const BOX_WIDTH = 10;

/** Gram-Schmidt on normal draws gives a uniformly random rotation. */
function rotation(dimensions: number, random: Random): number[][] {
  const axes: number[][] = [];
  while (axes.length < dimensions) {
    let axis = range(dimensions).map(() => random.normal());
    for (const earlier of axes) {
      const overlap = dot(axis, earlier);
      axis = axis.map((x, i) => x - overlap * earlier[i]);
    }
    const length = Math.sqrt(dot(axis, axis));
    axes.push(axis.map((x) => x / length));
  }
  return axes;
}

export function objectiveOf({ shape, seed, stretch }: Instance, { dimensions, low, high }: Bounds): Objective {
  const random = new Random('objective', seed);
  const width = high - low;
  const pointWithin = (margin: number) => range(dimensions).map(() => low + width * random.between(margin, 1 - margin));
  const optimum = pointWithin(0.1);
  const axes = rotation(dimensions, random);
  const lengths = range(dimensions).map((i) => BOX_WIDTH / width / stretch ** (i / (dimensions - 1)));
  const raw = (point: number[]) => {
    const offset = point.map((x, i) => x - optimum[i]);
    return SHAPES[shape](axes.map((axis, i) => lengths[i] * dot(axis, offset)));
  };
  const probes = range(32).map(() => raw(pointWithin(0)));
  const scale = (TYPICAL_REGRET * probes.length) / sum(probes);
  return { optimum, least: random.between(-100, 100), regret: (point) => scale * raw(point) };
}
