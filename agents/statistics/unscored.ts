import { sum } from '../../core/util/arrays.js';
import { count, percent } from '../../core/util/format.js';
import type { Usage } from '../result.js';

const FIXES: Record<string, string> = {
  truncated: 'Raise its "maxTokens", or set "truncated: score" for the model',
  timeout: 'Raise its "timeoutSeconds", or lower its "concurrency"',
  rejected: 'If prompts are too long for it, narrow tasks.ranges, or exclude long-context',
  tool: 'A tool hung or crashed: correct it, or raise the environment\'s "timeoutSeconds"',
  grader: 'The grader threw, hung or gave no verdict: correct it',
};

/** How many episodes are unscored, why, and what to do about it. */
export function describeUnscored({
  model,
  episodes,
  unscored,
}: Pick<Usage, 'model' | 'episodes' | 'unscored'>): string {
  const causes = Object.entries(unscored);
  const listed = causes.map(([cause, each]) => `${count(each)} ${cause}`).join(', ');
  const fixes = causes.flatMap(([cause]) => (FIXES[cause] ? [` ${FIXES[cause]}.`] : []));
  return `${percent(sum(Object.values(unscored)) / episodes)} of the episodes of ${model} are unscored, since a call failed (${listed}). If those were the harder ones, its scores are too high.${fixes.join('')}`;
}
