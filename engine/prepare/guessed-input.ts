import type { Target } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { count, percent } from '../../core/util/format.js';
import { checkAccuracy } from './clean-checks.js';
import type { Detected } from './detect-preprocessing.js';
import type { OpenedModel } from './opened-model.js';

/** Conventions that differ on no more samples than this are as good as the same. */
const HARMLESS_DISAGREEMENT = 0.01;

/**
 * The warning that a convention was chosen without labels, if there was a choice. It refuses where the choice matters
 * and nothing supports it. `isByStability` is false in a domain that has no small change to judge by.
 */
export function checkGuess(
  model: OpenedModel,
  target: Target,
  detected: Detected,
  isByStability: boolean,
): string | null {
  const { base, domain, task, encodings, classes } = model;
  const { view, encoding, clean, candidates, disagreement } = detected;
  if (candidates === 1) return null;
  const chosen = domain.preprocess.describe(view, encoding);
  const fix = `State ${domain.preprocess.nearChanceAdvice} on the model.`;
  const isSupported = isByStability && task.probing?.areVaried(clean.predictions, classes);
  if (encodings.length > 1 && disagreement > HARMLESS_DISAGREEMENT && !isSupported) {
    checkAccuracy({ target, ...clean });
    const cause = isByStability
      ? 'its answers fall into too few of its classes to tell by'
      : 'the ways that fit its inputs give different answers';
    throw new UserError(
      `Without labels, aeb cannot tell how to feed ${base.name}: its files do not say, and ${cause}. ` +
        `The first guess was ${chosen}. ${fix}`,
    );
  }
  const how = isByStability
    ? 'It gave the steadiest predictions under a small change, which is a good sign only if the samples cover the classes about evenly.'
    : 'It is the most usual one.';
  return (
    `${base.name}: with no labels to check it by, the preprocessing is a guess among ${count(candidates)}: ${chosen}. ` +
    `${how} The others change up to ${percent(disagreement)} of the predictions. ${fix}`
  );
}
