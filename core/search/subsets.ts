import { range, ranked, uniqueBy } from '../util/arrays.js';
import type { Random } from '../util/random.js';
import { tournament } from './selection/parents.js';

export interface ScoredSubset {
  /** In rising order. */
  subset: number[];
  fitness: number;
}

export interface SubsetSearch {
  /** The first subsets, all of one size. The rest of the first generation are their mutants. */
  seeds: number[][];
  /** What a mutation may bring in. */
  candidates: number[];
  fitness(subset: number[]): number;
  generations: number;
  random: Random;
}

export const POPULATION = 24;
const ELITES = 2;
const TOURNAMENT = 3;
const CROSSOVER_CHANCE = 0.7;

/** Keeps what both parents have, and draws the rest from what only one has. */
export function crossSubsets(first: number[], second: number[], random: Random): number[] {
  const [inFirst, inSecond] = [new Set(first), new Set(second)];
  const shared = first.filter((j) => inSecond.has(j));
  const others = [...first.filter((j) => !inSecond.has(j)), ...second.filter((j) => !inFirst.has(j))];
  return [...shared, ...random.shuffled(others).slice(0, first.length - shared.length)];
}

function swapOne(subset: number[], candidates: number[], random: Random): number[] {
  const newcomer = random.pick(candidates);
  return subset.includes(newcomer) ? subset : subset.with(random.int(subset.length), newcomer);
}

/** The last generation, the best first. Its best is no worse than any seed. */
export function evolveSubsets({ seeds, candidates, fitness, generations, random }: SubsetSearch): ScoredSubset[] {
  const known = new Map<string, ScoredSubset>();
  const scored = (members: number[]): ScoredSubset => {
    const subset = members.toSorted((a, b) => a - b);
    const entry = known.get(subset.join()) ?? { subset, fitness: fitness(subset) };
    known.set(subset.join(), entry);
    return entry;
  };
  const bestFirst = (subsets: number[][]): ScoredSubset[] =>
    ranked(
      uniqueBy(subsets.map(scored), ({ subset }) => subset.join()),
      (each) => each.fitness,
    );
  let population = bestFirst(seeds);
  for (let generation = 0; generation < generations; generation++) {
    const parent = (): number[] => tournament(population, TOURNAMENT, random).subset;
    const children = range(POPULATION - ELITES).map(() =>
      swapOne(
        random.chance(CROSSOVER_CHANCE) ? crossSubsets(parent(), parent(), random) : parent(),
        candidates,
        random,
      ),
    );
    population = bestFirst([...population.slice(0, ELITES).map(({ subset }) => subset), ...children]);
  }
  return population;
}
