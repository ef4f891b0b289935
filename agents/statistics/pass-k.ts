import { mean } from '../../core/statistics/index.js';
import { range } from '../../core/util/arrays.js';

/**
 * pass^k for each k up to `most`: the chance that k trials of a task all succeed, without bias, as the mean over the
 * tasks of C(successes, k) / C(trials, k). Each task lists whether each of its trials succeeded.
 */
export function passK(tasks: boolean[][], most: number): (number | null)[] {
  return range(most, 1).map((k) => {
    const chances = tasks
      .filter((trials) => trials.length >= k)
      .map((trials) => {
        const successes = trials.filter(Boolean).length;
        return range(k).reduce((chance, i) => (chance * Math.max(0, successes - i)) / (trials.length - i), 1);
      });
    return mean(chances);
  });
}
