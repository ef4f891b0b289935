import { dot } from '../../../../core/statistics/algebra.js';
import { range } from '../../../../core/util/arrays.js';
import { Random } from '../../../../core/util/random.js';

/** The part of a latent space that is searched. Coordinates count standard deviations along its axes. */
export interface LatentSpace {
  mean: number[];
  /** Orthonormal directions, the one in which codes vary most first. */
  axes: { direction: number[]; deviation: number }[];
}

const ITERATIONS = 30;
/** A variational autoencoder leaves some of its dimensions unused. */
const LEAST_DEVIATION_SHARE = 0.1;

function addScaled(to: number[] | Float32Array, vector: ArrayLike<number>, factor: number): void {
  for (let i = 0; i < to.length; i++) to[i] += factor * vector[i];
}

export const lengthOf = (vector: number[]): number => Math.sqrt(dot(vector, vector));

/** The same direction, no longer than `most`. */
export function shortened(vector: number[], most: number): number[] {
  const factor = Math.min(1, most / lengthOf(vector));
  return vector.map((value) => value * factor);
}

/** The first dimensions of a standard normal prior. */
export function priorSpace(size: number, axes: number): LatentSpace {
  return {
    mean: range(size).map(() => 0),
    axes: range(Math.min(size, axes)).map((axis) => ({
      direction: range(size).map((i) => Number(i === axis)),
      deviation: 1,
    })),
  };
}

/** The leading principal components of real samples' codes, by power iteration. */
export function principalSpace(codes: Float32Array[], most: number): LatentSpace {
  const mean = Array.from(codes[0], () => 0);
  for (const code of codes) addScaled(mean, code, 1 / codes.length);
  const rests = codes.map((code) => mean.map((centre, i) => code[i] - centre));
  const random = new Random('latent axes');
  const axes: LatentSpace['axes'] = [];
  while (axes.length < Math.min(most, mean.length)) {
    let direction = mean.map(() => random.normal());
    for (let round = 0; round < ITERATIONS; round++) {
      const next = mean.map(() => 0);
      for (const rest of rests) addScaled(next, rest, dot(rest, direction));
      const length = lengthOf(next);
      direction = next.map((value) => value / length);
    }
    const along = rests.map((rest) => dot(rest, direction));
    const deviation = lengthOf(along) / Math.sqrt(rests.length);
    if (!(deviation > LEAST_DEVIATION_SHARE * (axes[0]?.deviation ?? 0))) break;
    for (const [i, rest] of rests.entries()) addScaled(rest, direction, -along[i]);
    axes.push({ direction, deviation });
  }
  return { mean, axes };
}

export function coordinatesOf(code: Float32Array, { mean, axes }: LatentSpace): number[] {
  return axes.map(({ direction, deviation }) => (dot(code, direction) - dot(mean, direction)) / deviation);
}

/** What lies outside the axes stays as it is. */
export function movedCode(code: Float32Array, move: number[], { axes }: LatentSpace): Float32Array {
  const moved = code.slice();
  for (const [i, { direction, deviation }] of axes.entries()) addScaled(moved, direction, move[i] * deviation);
  return moved;
}
