import { clamp, range, ranked, sum } from './arrays.js';

export interface Portions {
  /** How many take portions at the same time. */
  takers: number;
  /** A portion's cost stays within these, as far as whole items allow. */
  least: number;
  most: number;
}

/**
 * Groups items into portions that get smaller and smaller (guided self-scheduling). Taken in order by whoever is free,
 * they are few, and all takers finish at about the same time even where the costs were misjudged. Returns places.
 */
export function deal(costs: number[], { takers, least, most }: Portions): number[][] {
  const portions: number[][] = [];
  let [left, room] = [sum(costs), -1];
  for (const place of ranked(range(costs.length), (each) => costs[each])) {
    if (costs[place] > room) {
      portions.push([]);
      room = clamp(left / (2 * takers), least, Math.max(least, most));
    }
    portions[portions.length - 1].push(place);
    room -= costs[place];
    left -= costs[place];
  }
  return portions;
}

/** Puts the results of the portions back in the order of the items. */
export function gather<T>(portions: number[][], results: T[][]): T[] {
  const inOrder: T[] = [];
  for (const [portion, places] of portions.entries()) {
    for (const [i, place] of places.entries()) inOrder[place] = results[portion][i];
  }
  return inOrder;
}
