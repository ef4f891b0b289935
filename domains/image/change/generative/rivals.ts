import { range, ranked } from '../../../../core/util/arrays.js';
import { lengthOf } from './latent-space.js';
import type { GenerativeSetup } from './setup.js';

/** A slide towards another class, which stops while the referee is still sure of the sample's own. */
export interface Slide {
  /** 0 is the class that the shortest move would reach. */
  rival: number;
  /** The referee's least probability for the own class. */
  sureness: number;
}

export const RIVAL_PLACES = ['nearest', 'second nearest', 'third nearest'];
/** Of the radius: long enough for 8-bit pictures to differ, and about as long as a slide. */
const PROBE_SHARE = 0.4;
const LEAST_PROBABILITY = 1e-30;
const BISECTIONS = 5;

/** A unit direction towards each of the nearest other classes, from the referee's answers one step along each axis. */
export async function rivalDirections(
  label: number,
  { axes, radius }: Pick<GenerativeSetup, 'axes' | 'radius'>,
  probabilitiesAt: (move: number[]) => Promise<Float64Array>,
): Promise<number[][]> {
  const oddsAt = async (axis: number): Promise<number[]> => {
    const row = await probabilitiesAt(range(axes).map((each) => (each === axis ? PROBE_SHARE * radius : 0)));
    const logs = Array.from(row, (probability) => Math.log(Math.max(probability, LEAST_PROBABILITY)));
    return logs.map((log) => log - logs[label]);
  };
  const here = await oddsAt(-1);
  const stepped: number[][] = [];
  for (const axis of range(axes)) stepped.push(await oddsAt(axis));
  const rivals = range(here.length)
    .filter((rival) => rival !== label)
    .map((rival) => {
      const slopes = stepped.map((odds) => odds[rival] - here[rival]);
      const steepness = lengthOf(slopes) || Number.EPSILON;
      return { direction: slopes.map((slope) => slope / steepness), distance: -here[rival] / steepness };
    });
  return ranked(rivals, ({ distance }) => -distance)
    .slice(0, RIVAL_PLACES.length)
    .map(({ direction }) => direction);
}

/** The picture furthest along a line that is still sure enough. From a start that is not, it goes backwards. */
export async function furthestSure<Drawn extends { fidelity: number }>(
  drawAt: (distance: number) => Promise<Drawn>,
  reach: number,
  sureness: number,
): Promise<Drawn> {
  let best = await drawAt(0);
  let [near, far] = best.fidelity >= sureness ? [0, reach] : [-reach, 0];
  for (const _ of range(BISECTIONS)) {
    const middle = (near + far) / 2;
    const drawn = await drawAt(middle);
    if (drawn.fidelity >= sureness) [best, near] = [drawn, middle];
    else far = middle;
  }
  return best;
}
