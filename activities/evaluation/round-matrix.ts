import { matrixRounds } from '../../core/hardening/rounds.js';
import { recipeId } from '../../core/recipes/recipe.js';
import { figuresOf, queriesOf } from '../../core/samples/outcomes.js';
import { sum } from '../../core/util/arrays.js';
import { kinds } from '../../db/kinds.js';
import type { RunContext } from '../context.js';
import { confirmationSamples, measureRecipe } from '../measure/recipes.js';
import { finalistsUpTo } from '../round/index.js';

/** Measures each round's model on each round's first challenge. */
export async function measureRoundMatrix(context: RunContext): Promise<void> {
  await context.results.once(kinds.roundMatrix, async () => {
    const starts = await context.results.series(kinds.roundStart, 1);
    const rounds = matrixRounds(starts.length);
    const hashes = rounds.map((round) => starts[round - 1].baseline);
    const baselines = await context.baselines(hashes);
    const finalists = (await finalistsUpTo(context, starts.length)).reverse();
    const samples = await confirmationSamples(context);
    context.progress({ phase: 'evaluate', detail: "each round's model against each round's challenge" });
    const byChallenge = await Promise.all(
      rounds.map((round) => {
        const recipe = finalists[round - 1].at(0);
        return recipe ? measureRecipe(context, hashes, recipe, samples) : null;
      }),
    );
    const flipRates = baselines.map((baseline, model) =>
      byChallenge.map((outcomes) => (outcomes && figuresOf(outcomes[model], baseline).flips?.value) ?? null),
    );
    return {
      matrix: { rounds, flipRates },
      challenges: rounds.map((round) => finalists[round - 1].slice(0, 1).map(recipeId).at(0) ?? null),
      queries: sum(byChallenge.flatMap((outcomes) => outcomes?.map(queriesOf) ?? [])),
    };
  });
}
