import { searchDefaults } from '../core/config/schema.js';
import { type Recipe, recipeId } from '../core/recipes/recipe.js';
import { nicheOf } from '../core/search/archive.js';
import { type Candidate, challengeOf, type SearchSpace } from '../core/search/candidate.js';
import { isNearAny } from '../core/search/neighbours.js';
import type { Trial, TrialResult } from '../core/search/search.js';
import { mean } from '../core/statistics/index.js';
import { range, ranked, sum, uniqueBy } from '../core/util/arrays.js';
import { deriveSeed } from '../core/util/random.js';
import type { Arena, PlayOptions } from './arena.js';
import { PROGRAM_OPERATOR } from './challenger.js';
import { gramDistance } from './families/novelty.js';
import type { AgentConfig } from './options.js';
import { isFailure, type Row, scoredOf, scoresOf, successOf } from './sheet.js';
import type { Solver } from './solver.js';
import { separation } from './statistics/diagnosticity.js';
import type { Objective } from './statistics/findings.js';
import { challengerReward, repetitions } from './statistics/reward.js';
import { ordersOf, type TaskOrder, Territory, type Variant } from './territory.js';

const DEFAULT_GENERATIONS = 6;

/** Later rounds have one solver, so there is nobody to tell apart. */
export function objectiveOf({ search, harden, models }: AgentConfig, round = 1): Objective {
  if (round > 1) return 'frontier';
  return search.objective ?? (harden || search.challenger || models.length < 2 ? 'frontier' : 'separation');
}

/** The evolver's settings for one-step recipes that have no gate to be repaired to, and no margins to learn from. */
export function spaceOf(config: AgentConfig, round: number, targets: number): SearchSpace {
  const { objective: _objective, challenger, ...own } = config.search;
  const generations = own.generations ?? (own.queries ? undefined : DEFAULT_GENERATIONS);
  const switches = { repair: false, phylogeny: false, surrogate: false, collectives: false };
  return {
    settings: { ...searchDefaults(), ...own, ...switches, generations, maxLength: 1, minFidelity: 0 },
    seed: deriveSeed(config.seed, 'round', round),
    operators: challenger
      ? [PROGRAM_OPERATOR]
      : new Territory(config.tasks).operators.filter(({ name }) => !own.exclude.includes(name)),
    labels: [],
    targets,
    samples: Math.max(own.firstSamples, own.maxSamples),
    openEnded: true,
  };
}

/** All variants of a search meet the same seeds, so their results compare. */
export function searchOrders(variant: Variant, { seed }: SearchSpace, to: number, from = 0): TaskOrder[] {
  return ordersOf(variant, [seed, 'search'], to, from);
}

/** What a search's variants are scored against, and for what. */
export interface Contest {
  arena: Arena;
  solvers: Solver[];
  /** The places of the solvers whose frontier is sought. */
  leaders: number[];
  objective: Objective;
  space: SearchSpace;
  territory: Territory;
  variantOf(recipe: Recipe): Promise<Variant>;
}

export interface ScoredTrial {
  trial: Trial;
  result: TrialResult;
  /** Of the leaders, on all the tasks that the variant has met. */
  successRate: number | null;
}

function resultOf(trial: Trial, rows: Row[], merit: number, { solvers, territory }: Contest): TrialResult {
  const fresh = rows.slice(trial.from);
  const queries = fresh.length * solvers.length;
  const scored = range(solvers.length).map((solver) => scoredOf(fresh, solver));
  const failures = fresh.flatMap(({ played }, i) =>
    played.flatMap((each, solver): [number, number, number][] =>
      isFailure(each) ? [[trial.from + i, solver, 0]] : [],
    ),
  );
  const tally = {
    samples: fresh.length,
    queries,
    eligible: scored.map(({ length }) => length),
    flips: scored.map((each) => each.filter(isFailure).length),
    pressure: 0,
    // The archive's niches are by lost fidelity, which makes them niches by difficulty.
    fidelity: queries * (1 - territory.difficultyOf(rows[0].order)),
    failures,
    merit,
  };
  return { recipe: trial.offspring.recipe, tally };
}

/** Scores a generation, or as many of its first trials as the allowance pays for. */
export async function scoreTrials(contest: Contest, trials: Trial[], options?: PlayOptions): Promise<ScoredTrial[]> {
  const { arena, solvers, leaders, space } = contest;
  const variants = await Promise.all(trials.map(({ offspring }) => contest.variantOf(offspring.recipe)));
  const wanted = trials.map(({ from, to }, i) => searchOrders(variants[i], space, to, from));
  const rest = await arena.play(solvers, wanted.flat(), options);
  const fresh = wanted
    .map(({ length }) => rest.splice(0, length))
    .filter((rows, i) => rows.length === wanted[i].length);
  const sheets = await Promise.all(
    fresh.map(async (rows, i) => [
      ...(await arena.play(solvers, searchOrders(variants[i], space, trials[i].from))),
      ...rows,
    ]),
  );
  const firsts = await Promise.all(sheets.map(([{ order }]) => arena.task(order)));
  const repeated = repetitions(
    firsts.map((task) => (typeof task === 'string' ? task : task.text)),
    gramDistance,
  );
  return sheets.map((rows, i) => {
    const successRate = mean(leaders.flatMap((solver) => successOf(rows, solver)?.value ?? []));
    const merit =
      contest.objective === 'separation'
        ? separation(range(solvers.length).map((solver) => scoresOf(rows, solver)))
        : challengerReward(successRate ?? 0, sheets.length > 1 ? repeated[i] : 0);
    // A variant whose episodes mostly go unscored makes a poor benchmark, whatever the rest of them say.
    const scoredShare = sum(leaders.map((solver) => scoredOf(rows, solver).length)) / (leaders.length * rows.length);
    return { trial: trials[i], result: resultOf(trials[i], rows, merit * scoredShare, contest), successRate };
  });
}

/** The best variant of each family and level of difficulty, best first. Each of a challenger's programs is its own kind. */
export function bestVariants(candidates: Candidate[], space: SearchSpace): Candidate[] {
  const isProposed = space.operators[0].name === PROGRAM_OPERATOR.name;
  const usable = candidates.filter(
    ({ recipe, tally }) => sum(tally.eligible) > 0 && !isNearAny(recipe, space.rejected ?? [], space.operators),
  );
  const kindOf = (each: Candidate): string => (isProposed ? recipeId(each.recipe) : nicheOf(each, space));
  return uniqueBy(ranked(usable, challengeOf), kindOf).slice(0, space.settings.finalists);
}
