import { hasSliceLimits } from '../../core/config/requirements.js';
import { figuresOf, joinOutcomes, type Outcomes, queriesOf } from '../../core/samples/outcomes.js';
import type { Hash } from '../../core/samples/target.js';
import type { Finalist } from '../../core/search/pruning.js';
import { sum } from '../../core/util/arrays.js';
import { count } from '../../core/util/format.js';
import { isSettledOver, looksOf } from '../../core/verdict/sequential.js';
import type { Finalists } from '../../db/kinds.js';
import type { RunContext } from '../context.js';
import { confirmationSamples, measureRecipe } from '../measure/recipes.js';

/** The challenges are also a collection and a report, for which fewer would be too few. */
const LEAST_SAMPLES = 150;

/**
 * Looks whether a part of the held-out samples already shows that the first finalist fails the run. A pass is never
 * called early, and neither is a run that has other questions to answer on those samples.
 */
export async function earlyFailure(
  context: RunContext,
  hashes: Hash[],
  first: Finalist | undefined,
): Promise<Pick<Finalists, 'failedAfter' | 'queries'>> {
  const { require: required, harden, evaluation, search, data, review } = context.config;
  const limit = required?.maxFlipRate;
  const compares = harden || evaluation || search.control || hashes.length > 1 || data.groups.length > 0;
  const needsAll = compares || search.confirmSamples || review === 'required' || (required && hasSliceLimits(required));
  if (limit === undefined || needsAll || !first || first.flipRate <= limit) return { queries: 0 };

  const [baseline, samples] = [await context.baseline(hashes[0]), await confirmationSamples(context)];
  const parts: Outcomes[] = [];
  const looks = looksOf(samples.length, LEAST_SAMPLES);
  for (const [look, size] of looks.entries()) {
    parts.push(...(await measureRecipe(context, hashes, first.recipe, samples.slice(looks[look - 1], size))));
    if (!isSettledOver(figuresOf(joinOutcomes(parts), baseline).flips, limit)) continue;
    const text = `The first ${count(size)} held-out samples show that the limit is passed, so the figures rest on those. Set search.confirmSamples for more.`;
    await context.note(text, 'info', 'early-failure');
    return { failedAfter: size, queries: sum(parts.map(queriesOf)) };
  }
  return { queries: sum(parts.map(queriesOf)) };
}
