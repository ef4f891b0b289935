import { existsSync } from 'node:fs';
import { leastAnchor } from '../../../core/hardening/rounds.js';
import { cleanPasses, type Hash, type StoredModel, type Target } from '../../../core/samples/target.js';
import { range, sum } from '../../../core/util/arrays.js';
import { storeModel, withCompanionsOf } from '../../../engine/model-files.js';
import { findModel } from '../../../models/index.js';
import { joinJudged } from '../../../tasks/judge.js';
import type { RunContext } from '../../context.js';
import { inParts } from '../../measure/clean-pass.js';
import { confirmationSamples } from '../../measure/recipes.js';
import { hardenOf } from '../index.js';

/** A file of the trained weights, moved this share of the way back to the user's own. */
export interface Blend {
  anchor: number;
  output: string;
}

/**
 * Stores the blend that is nearest to the trained weights and keeps the clean accuracy of `reference` on the search
 * split. `blends` rise in their anchor. A user's trainer may have written the first alone.
 */
export async function chooseBlend(
  context: RunContext,
  original: Target,
  reference: Hash,
  blends: Blend[],
): Promise<{ model: StoredModel; anchor: number; queries: number }> {
  const written = blends.filter(({ output }, place) => place === 0 || existsSync(output));
  const [baseline, samples] = [await context.baseline(reference), await confirmationSamples(context, 'search')];
  let queries = 0;
  const place = await leastAnchor(written.length, hardenOf(context), async (each) => {
    const target = { ...original, draft: written[each].output };
    const parts = await inParts(target, samples, (part) => context.job('cleanPass', { target, samples: part }));
    queries += samples.length;
    const [before, after] = [
      cleanPasses(baseline, samples),
      cleanPasses({ labels: [], ...joinJudged(parts) }, range(samples.length)),
    ].map(({ hits, eligible }) => {
      const weight = samples.length / sum(eligible);
      return hits.map((passed) => passed * weight);
    });
    return before.map((share, i) => share - after[i]);
  });
  const { anchor, output } = written[place];
  const model = withCompanionsOf(original, await storeModel(context.store, await findModel(output)));
  await context.job('checkReplacement', {
    original,
    replacement: { ...original, model, name: "The trainer's output" },
  });
  return { model, anchor, queries };
}
