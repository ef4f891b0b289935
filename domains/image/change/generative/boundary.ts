import { range, ranked } from '../../../../core/util/arrays.js';
import { lengthOf } from './latent-space.js';
import type { GenerativeSetup } from './setup.js';

/** A move towards another class, which stops while the oracle is still sure of the sample's own. */
export interface BoundaryMove {
  /** 0 is the class that the shortest move would reach. */
  rank: number;
  /** The oracle's least probability for the own class. */
  confidence: number;
}

export const NEAREST_CLASSES = ['nearest', 'second nearest', 'third nearest'];
/** Of the radius: long enough for 8-bit pictures to differ, and about as long as the move. */
const PROBE_SHARE = 0.4;
const LEAST_PROBABILITY = 1e-30;
const BISECTIONS = 5;

/** A unit direction towards each of the nearest other classes, from the oracle's answers one step along each axis. */
export async function boundaryDirections(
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
  const others = range(here.length)
    .filter((other) => other !== label)
    .map((other) => {
      const slopes = stepped.map((odds) => odds[other] - here[other]);
      const steepness = lengthOf(slopes) || Number.EPSILON;
      return { direction: slopes.map((slope) => slope / steepness), distance: -here[other] / steepness };
    });
  return ranked(others, ({ distance }) => -distance)
    .slice(0, NEAREST_CLASSES.length)
    .map(({ direction }) => direction);
}

/** The picture furthest along a line that is still sure enough. From a start that is not, it goes backwards. */
export async function furthestConfident<Drawn extends { fidelity: number }>(
  drawAt: (distance: number) => Promise<Drawn>,
  reach: number,
  confidence: number,
): Promise<Drawn> {
  let best = await drawAt(0);
  let [near, far] = best.fidelity >= confidence ? [0, reach] : [-reach, 0];
  for (const _ of range(BISECTIONS)) {
    const middle = (near + far) / 2;
    const drawn = await drawAt(middle);
    if (drawn.fidelity >= confidence) [best, near] = [drawn, middle];
    else far = middle;
  }
  return best;
}
