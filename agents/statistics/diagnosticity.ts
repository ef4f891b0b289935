import { Z_95 } from '../../core/statistics/algebra.js';
import { ranked, sum } from '../../core/util/arrays.js';

/** One agent's scores on a list of tasks. Null marks an episode that could not be scored. */
export type Scores = (number | null)[];

export const present = (scores: Scores): number[] => scores.filter((score) => score !== null);

const average = (values: number[]): number => sum(values) / values.length;

function sampleVariance(values: number[]): number {
  const centre = average(values);
  return sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1);
}

/** The scores on those tasks that every agent has a score for. */
function common(agents: Scores[]): number[][] {
  return agents.map((scores) => present(scores.filter((_, task) => agents.every((each) => each[task] !== null))));
}

/** The share of the variance between the agents' mean scores that sampling noise does not explain. */
export function diagnosticity(agents: Scores[]): number {
  const scores = common(agents);
  if (scores.length < 2 || scores[0].length < 2) return 0;
  const between = sampleVariance(scores.map(average));
  const noise = average(scores.map((each) => sampleVariance(each) / each.length));
  return between > 1e-12 ? Math.max(0, 1 - noise / between) : 0;
}

/**
 * The mean diagnosticity of each two agents that are neighbours by their mean score. That of all the agents together
 * is already 1 where the worst one always fails and the others tie.
 */
export function separation(agents: Scores[]): number {
  const ordered = ranked(common(agents), average);
  return ordered.length < 2 ? 0 : average(ordered.slice(1).map((next, i) => diagnosticity([ordered[i], next])));
}

/** `a` less `b`, on the tasks that both have a score for. */
export function differences(a: Scores, b: Scores): number[] {
  const [first, second] = common([a, b]);
  return first.map((score, task) => score - second[task]);
}

/** After how many such tasks the lead of `a` is expected to clear its 95% interval; null if it has no lead. */
export function tasksToSeparate(a: Scores, b: Scores): number | null {
  const gaps = differences(a, b);
  if (gaps.length < 2 || average(gaps) <= 0) return null;
  return Math.max(2, Math.ceil((Z_95 ** 2 * sampleVariance(gaps)) / average(gaps) ** 2));
}
