import { chunks, range, sum } from '../../../core/util/arrays.js';
import type { Random } from '../../../core/util/random.js';

export interface Shape {
  members: number;
  /** Numbers that each member holds. */
  shard: number;
  /** The numbers run from 0 to this. */
  largest: number;
}

/** What one member knows. */
export interface Position extends Shape {
  member: number;
  own: number[];
  /** The numbers in the messages that it has received. */
  heard: number[];
}

/** A computation over split data, with a thrifty protocol that solves it: the reference for the cost in bytes. */
export interface Problem {
  goal(shape: Shape): string;
  rounds(members: number): number;
  neighboursOnly?: boolean;
  draw(shape: Shape, random: Random): number[];
  /** Each member's right answer, computed centrally. */
  answers(shards: number[][], shape: Shape): number[][];
  /** Rounds count from 1. */
  send(position: Position, round: number): { to: number | 'all'; numbers: number[] } | undefined;
  conclude(position: Position): number[];
  guess(shape: Shape, random: Random): number[];
  chance(shape: Shape): number;
}

const ascending = (numbers: number[]) => numbers.toSorted((a, b) => a - b);
// A remainder makes every answer equally likely; a plain sum could be guessed from its mean.
const remainder = (numbers: number[], { largest }: Shape) => sum(numbers) % (largest + 1);
const anyNumbers = ({ members, shard, largest }: Shape, random: Random) =>
  range(members * shard).map(() => random.int(largest + 1));
const distinctNumbers = (count: number, { largest }: Shape, random: Random) => {
  const drawn = new Set<number>();
  while (drawn.size < count) drawn.add(random.int(largest + 1));
  return [...drawn];
};
const oneNumber = {
  guess: ({ largest }: Shape, random: Random) => [random.int(largest + 1)],
  chance: ({ largest }: Shape) => 1 / (largest + 1),
};

/** The first member gathers and replies. */
function aggregation(combine: (numbers: number[], shape: Shape) => number): Omit<Problem, 'goal' | 'draw'> {
  const conclude = (position: Position) => {
    const { member, own, heard } = position;
    return [combine(member > 0 && heard.length > 0 ? heard : [...own, ...heard], position)];
  };
  return {
    ...oneNumber,
    rounds: () => 2,
    answers: (shards, shape) => shards.map(() => [combine(shards.flat(), shape)]),
    send(position, round) {
      if (round !== (position.member === 0 ? 2 : 1)) return undefined;
      return { to: position.member === 0 ? 'all' : 0, numbers: conclude(position) };
    },
    conclude,
  };
}

const maximum: Problem = {
  ...aggregation((numbers) => Math.max(...numbers)),
  goal: () => 'Every member must find the largest number that any member holds.',
  draw({ members, shard, largest }, random) {
    const top = random.int(largest + 1);
    return random.shuffled([top, ...range(members * shard - 1).map(() => random.int(top))]);
  },
};

const total: Problem = {
  ...aggregation(remainder),
  goal: ({ largest }) => `Every member must find the sum of all members' numbers, modulo ${largest + 1}.`,
  draw: anyNumbers,
};

const prefix: Problem = {
  ...oneNumber,
  goal: ({ largest }) =>
    `Every member must find the sum of its own numbers and those of all members before it, modulo ${largest + 1}.`,
  rounds: (members) => members - 1,
  neighboursOnly: true,
  draw: anyNumbers,
  answers: (shards, shape) => shards.map((_, i) => [remainder(shards.slice(0, i + 1).flat(), shape)]),
  send: (position, round) =>
    round === position.member + 1 ? { to: round, numbers: prefix.conclude(position) } : undefined,
  conclude: (position) => [remainder([...position.own, ...position.heard], position)],
};

const sort: Problem = {
  goal: ({ shard }) =>
    `All members' numbers are to be sorted, smallest first, and dealt out again in the order of the members, ` +
    `${shard} to each. Every member must find its new numbers, smallest first.`,
  rounds: () => 1,
  draw: (shape, random) => distinctNumbers(shape.members * shape.shard, shape, random),
  answers: (shards, { shard }) => chunks(ascending(shards.flat()), shard),
  send: ({ own }) => ({ to: 'all', numbers: own }),
  conclude({ member, own, heard, shard }) {
    const parts = chunks(ascending([...own, ...heard]), shard);
    return parts[Math.min(member, parts.length - 1)];
  },
  guess: (shape, random) => ascending(distinctNumbers(shape.shard, shape, random)),
  chance: ({ shard, largest }) => range(shard).reduce((chance, i) => (chance * (i + 1)) / (largest + 1 - i), 1),
};

export const PROBLEMS = { maximum, total, prefix, sort };
export type ProblemName = keyof typeof PROBLEMS;

/** Aggregation, neighbour exchange, all-to-all. */
export const LEVELS: ProblemName[][] = [['maximum', 'total'], ['prefix'], ['sort']];
