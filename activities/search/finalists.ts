import { jointCorners } from '../../core/recipes/corners.js';
import { familiesOf, type Recipe, recipeId } from '../../core/recipes/recipe.js';
import { figuresOf, meanFlipRate, queriesOf } from '../../core/samples/outcomes.js';
import type { Hash } from '../../core/samples/target.js';
import { finalistsOf } from '../../core/search/archive.js';
import { orderFinalists, prune } from '../../core/search/pruning.js';
import { objectiveOver } from '../../core/search/racing/counts.js';
import { hasEndedEarly } from '../../core/search/scheduler.js';
import { gateIn } from '../../core/search/space.js';
import { ranked, sum } from '../../core/util/arrays.js';
import { count } from '../../core/util/format.js';
import { mostFlipped } from '../../core/verdict/fairness.js';
import { meanOverTargets } from '../../core/verdict/pooling.js';
import { type Confirmation, kinds, type SearchPlan } from '../../db/kinds.js';
import { getSearch } from '../../db/searches.js';
import type { RunContext } from '../context.js';
import { measuresOf } from '../measure/domain-measures.js';
import { confirmationSamples, finalistSamples, measureRecipe } from '../measure/recipes.js';
import { completeOriginals } from '../run/originals.js';
import { earlyFailure } from './early-failure.js';

/** The search first meets a corner on a few samples, and bad luck there must not keep the worst one from the finalists. */
async function worstCorner(
  context: RunContext,
  { space, baselines: hashes }: SearchPlan,
  samples: number[],
): Promise<{ contenders: { id: string; recipe: Recipe }[]; queries: number }> {
  const { strategy, maxLength } = space.settings;
  const corners = strategy === 'genetic' ? jointCorners(space.operators, gateIn(space), maxLength, space.seed) : [];
  const baselines = await context.baselines(hashes);
  const measured = await Promise.all(
    corners.map(async (recipe) => ({ recipe, outcomes: await measureRecipe(context, hashes, recipe, samples) })),
  );
  const worst = ranked(measured, ({ outcomes }) => meanFlipRate(outcomes, baselines)).slice(0, 1);
  return {
    contenders: worst.map(({ recipe }) => ({ id: 'corner', recipe })),
    queries: sum(measured.flatMap(({ outcomes }) => outcomes.map(queriesOf))),
  };
}

/** Prunes the archive's best and fixes their order, all on the search split. Returns how many there are. */
export async function chooseFinalists(context: RunContext, search: string): Promise<number> {
  const { results } = context;
  await completeOriginals(context, 'confirm');
  const { finalists } = await results.once(kinds.finalists(search), async () => {
    const plan = await results.need(kinds.searchPlan(search));
    const { space, baselines: hashes } = plan;
    const baselines = await context.baselines(hashes);
    const samples = await finalistSamples(context);
    const { state } = await getSearch(context.db, context.runId, search);
    const endedEarly = hasEndedEarly(state, space);
    if (endedEarly) {
      const text = `The search ended after ${count(state.queries)} queries, since the last ${count(state.queries - (state.lastGain?.queries ?? 0))} gained nothing.`;
      await context.note(text);
    }
    const corner = await worstCorner(context, plan, samples);
    const chosen = [...corner.contenders, ...finalistsOf(state.candidates, space, state.operatorStats)];
    let done = 0;
    const pruned = await Promise.all(
      chosen.map(({ id, recipe }) =>
        results.once(kinds.pruned(search, id), async () => {
          let queries = 0;
          const finalist = await prune(recipe, space.operators, async (shorter) => {
            const outcomes = await measureRecipe(context, hashes, shorter, samples);
            queries += sum(outcomes.map(queriesOf));
            const score = objectiveOver(outcomes, baselines, space.settings.objective === 'disparity');
            return { flipRate: meanFlipRate(outcomes, baselines), score };
          });
          context.progress({
            phase: 'confirm',
            detail: `${search}, pruning finalists`,
            fraction: ++done / chosen.length,
          });
          return { ...finalist, queries };
        }),
      ),
    );
    const rejected = await context.rejectedRecipes();
    const finalists = orderFinalists(
      pruned.map(({ queries: _queries, ...finalist }) => finalist),
      rejected,
      space.operators,
    ).slice(0, space.settings.finalists);
    const early = await earlyFailure(context, hashes, finalists[0]);
    return {
      ...early,
      ...(endedEarly && { endedEarly }),
      finalists,
      corner: corner.contenders[0]?.recipe,
      queries: corner.queries + early.queries + sum(pruned.map(({ queries }) => queries)),
    };
  });
  return finalists.length;
}

/** Names the subgroups on the search split, so that the held-out split can measure them without flattery. */
async function subgroupsHit(context: RunContext, hashes: Hash[], recipe: Recipe): Promise<Confirmation['subgroups']> {
  const baselines = await context.baselines(hashes);
  const outcomes = await measureRecipe(context, hashes, recipe, await confirmationSamples(context, 'search'));
  return {
    where: outcomes.map((each, target) => mostFlipped(each, baselines[target])),
    queries: sum(outcomes.map(queriesOf)),
  };
}

/** Measures one frozen finalist on held-out samples. Nothing is decided by the result. */
export async function confirmFinalist(context: RunContext, search: string, place: number): Promise<void> {
  const { results } = context;
  await results.once(kinds.confirmation(search, place), async () => {
    const { space, baselines: hashes } = await results.need(kinds.searchPlan(search));
    const baselines = await context.baselines(hashes);
    const { finalists } = await results.need(kinds.finalists(search));
    const { recipe, family, flipRate: searchFlipRate } = finalists[place];
    const [description] = await context.job('describeRecipes', { baseline: hashes[0], recipes: [recipe] });
    const outcomes = await measureRecipe(context, hashes, recipe, await confirmationSamples(context), {
      includeWrong: true,
    });
    context.progress({
      phase: 'confirm',
      detail: `${search}, confirming on held-out samples`,
      fraction: (place + 1) / finalists.length,
    });
    const targets = outcomes.map((each, target) => figuresOf(each, baselines[target]));
    return {
      outcomes,
      subgroups: baselines[0].groups && (await subgroupsHit(context, hashes, recipe)),
      challenge: {
        id: recipeId(recipe),
        recipe,
        description,
        family,
        families: familiesOf(recipe, space.operators),
        ...meanOverTargets(targets),
        searchFlipRate,
        targets,
        measures: await Promise.all(hashes.map((hash) => measuresOf(context, hash, recipe))),
      },
    };
  });
}
