import { clamp, range, ranked, sum } from './arrays.js';

export interface GroupSizes {
  /** How many work on groups at the same time. */
  workers: number;
  /** A group's cost stays within these, as far as whole items allow. */
  least: number;
  most: number;
}

/**
 * Splits items into groups that get smaller and smaller (guided self-scheduling). Taken in order by whoever is free,
 * they are few, and all workers finish at about the same time even where the costs were misjudged. Returns places.
 */
export function splitByCost(costs: number[], { workers, least, most }: GroupSizes): number[][] {
  const groups: number[][] = [];
  let [left, room] = [sum(costs), -1];
  for (const place of ranked(range(costs.length), (each) => costs[each])) {
    if (costs[place] > room) {
      groups.push([]);
      room = clamp(left / (2 * workers), least, Math.max(least, most));
    }
    groups[groups.length - 1].push(place);
    room -= costs[place];
    left -= costs[place];
  }
  return groups;
}

/** Puts the results of the groups back in the order of the items. */
export function restoreOrder<T>(groups: number[][], results: T[][]): T[] {
  const inOrder: T[] = [];
  for (const [group, places] of groups.entries()) {
    for (const [i, place] of places.entries()) inOrder[place] = results[group][i];
  }
  return inOrder;
}
