import type { Step } from '../../recipes/operator.js';
import { chunks, ranked, uniqueBy } from '../../util/arrays.js';
import type { Oracle, Querying } from './oracle.js';

/** A flip ends the search, so larger changes than it are queried only within its batch. */
const BATCH = 16;
/** So many of the steps that did most alone are tried beside another. */
const PROMISING = 24;

/**
 * Looks for the flip with the fewest steps, and of those the most faithful: first each step alone, from the smallest
 * change up, and then further steps beside the recipe that came nearest.
 */
export async function* searchSmallest<Sample>(
  oracle: Oracle<Sample>,
  steps: Step[],
  maxLength: number,
): Querying<Sample, void> {
  const seen = new Set<string>();
  let [base, open]: Step[][] = [[], steps];
  while (base.length < maxLength && oracle.left > 0) {
    const changes = [];
    for (const step of open) {
      const recipe = { steps: [...base, step] };
      changes.push({ ...(await oracle.searched.change(recipe.steps)), change: { recipe }, step });
    }
    const keyOf = ({ sample }: { sample: Sample }): string => JSON.stringify(sample);
    const fresh = uniqueBy(changes, keyOf).filter((each) => !seen.has(keyOf(each)));
    for (const each of fresh) seen.add(keyOf(each));
    const ordered = ranked(fresh, ({ fidelity }) => fidelity);
    const margins: (number | null)[] = [];
    for (const batch of chunks(ordered, BATCH)) margins.push(...(yield* oracle.attempt(batch)));
    const tried = ordered.map(({ step }, i) => ({ step, margin: margins[i] }));
    const [best, ...others] = ranked(
      tried.filter(({ margin }) => margin !== null),
      ({ margin }) => -Number(margin),
    );
    if (!best) return;
    base = [...base, best.step];
    // A step that the gate turned away may be valid beside this one, as "husband" is beside "married".
    open = [...others.slice(0, PROMISING), ...tried.filter(({ margin }) => margin === null)]
      .map(({ step }) => step)
      .filter(({ operator }) => operator !== best.step.operator);
  }
}
