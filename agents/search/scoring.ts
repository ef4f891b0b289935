import { searchDefaults } from '../../core/config/schema.js';
import { type Recipe, recipeId } from '../../core/recipes/recipe.js';
import { nicheOf } from '../../core/search/archive.js';
import { archiveScore, type Candidate } from '../../core/search/candidate.js';
import { isNearAny } from '../../core/search/neighbours.js';
import type { Trial, TrialResult } from '../../core/search/racing/trials.js';
import type { SearchSpace } from '../../core/search/space.js';
import { mean } from '../../core/statistics/index.js';
import { range, ranked, sum, uniqueBy } from '../../core/util/arrays.js';
import { deriveSeed } from '../../core/util/random.js';
import type { AgentConfig } from '../config.js';
import { isFailure, scoredOf, scoresOf, successOf, type TaskResult } from '../episodes/results.js';
import type { EpisodeRunner, PlayOptions } from '../episodes/runner.js';
import { gramDistance } from '../families/novelty.js';
import { specsOf, TaskSpace, type TaskSpec, type Variant } from '../families/task-space.js';
import type { Objective } from '../result.js';
import type { Solver } from '../solvers/solver.js';
import { separation } from '../statistics/diagnosticity.js';
import { PROGRAM_OPERATOR } from './challenger.js';
import { frontierReward, repetitions } from './reward.js';

const DEFAULT_GENERATIONS = 6;

/** Later rounds have one solver, so there is nobody to tell apart. */
export function objectiveOf({ search, harden, models }: AgentConfig, round = 1): Objective {
  if (round > 1) return 'frontier';
  return search.objective ?? (harden || search.challenger || models.length < 2 ? 'frontier' : 'separation');
}

/** The evolver's settings for one-step recipes that have no gate to be repaired to, and no margins to learn from. */
export function spaceOf(config: AgentConfig, round: number, targets: number): SearchSpace {
  const { objective: _objective, challenger, writer: _writer, ...own } = config.search;
  const generations = own.generations ?? (own.queries ? undefined : DEFAULT_GENERATIONS);
  const switches = { repair: false, phylogeny: false, surrogate: false, collectives: false };
  return {
    settings: { ...searchDefaults(), ...own, ...switches, generations, maxLength: 1, minFidelity: 0 },
    seed: deriveSeed(config.seed, 'round', round),
    operators: challenger
      ? [PROGRAM_OPERATOR]
      : new TaskSpace(config.tasks).operators.filter(({ name }) => !own.exclude.includes(name)),
    labels: [],
    targets,
    samples: Math.max(own.firstSamples, own.maxSamples),
    openEnded: true,
  };
}

/** All variants of a search meet the same seeds, so their results compare. */
export function searchSpecs(variant: Variant, { seed }: SearchSpace, to: number, from = 0): TaskSpec[] {
  return specsOf(variant, [seed, 'search'], to, from);
}

/** What a search's variants are scored against, and for what. */
export interface Scoring {
  runner: EpisodeRunner;
  solvers: Solver[];
  /** The places of the solvers whose frontier is sought. */
  leaders: number[];
  objective: Objective;
  space: SearchSpace;
  taskSpace: TaskSpace;
  variantOf(recipe: Recipe): Promise<Variant>;
}

export interface ScoredTrial {
  trial: Trial;
  result: TrialResult;
  /** Of the leaders, on all the tasks that the variant has met. */
  successRate: number | null;
}

function resultOf(trial: Trial, rows: TaskResult[], merit: number, { solvers, taskSpace }: Scoring): TrialResult {
  const fresh = rows.slice(trial.from);
  const queries = fresh.length * solvers.length;
  const scored = range(solvers.length).map((solver) => scoredOf(fresh, solver));
  const failures = fresh.flatMap(({ played }, i) =>
    played.flatMap((each, solver): [number, number, number][] =>
      isFailure(each) ? [[trial.from + i, solver, 0]] : [],
    ),
  );
  const counts = {
    samples: fresh.length,
    queries,
    eligible: scored.map(({ length }) => length),
    flips: scored.map((each) => each.filter(isFailure).length),
    confidenceLost: 0,
    // The archive's niches are by lost fidelity, which makes them niches by difficulty.
    fidelity: queries * (1 - taskSpace.difficultyOf(rows[0].spec)),
    failures,
    merit,
  };
  return { recipe: trial.offspring.recipe, counts };
}

/** Scores a generation, or as many of its first trials as the allowance pays for. */
export async function scoreTrials(scoring: Scoring, trials: Trial[], options?: PlayOptions): Promise<ScoredTrial[]> {
  const { runner, solvers, leaders, space } = scoring;
  const variants = await Promise.all(trials.map(({ offspring }) => scoring.variantOf(offspring.recipe)));
  const wanted = trials.map(({ from, to }, i) => searchSpecs(variants[i], space, to, from));
  const rest = await runner.play(solvers, wanted.flat(), options);
  const fresh = wanted
    .map(({ length }) => rest.splice(0, length))
    .filter((rows, i) => rows.length === wanted[i].length);
  const results = await Promise.all(
    fresh.map(async (rows, i) => [
      ...(await runner.play(solvers, searchSpecs(variants[i], space, trials[i].from))),
      ...rows,
    ]),
  );
  const firsts = await Promise.all(results.map(([{ spec }]) => runner.task(spec)));
  const repeated = repetitions(
    firsts.map((task) => (typeof task === 'string' ? task : task.text)),
    gramDistance,
  );
  return results.map((rows, i) => {
    const successRate = mean(leaders.flatMap((solver) => successOf(rows, solver)?.value ?? []));
    const merit =
      scoring.objective === 'separation'
        ? separation(range(solvers.length).map((solver) => scoresOf(rows, solver)))
        : frontierReward(successRate ?? 0, results.length > 1 ? repeated[i] : 0);
    // A variant whose episodes mostly go unscored makes a poor benchmark, whatever the rest of them say.
    const scoredShare = sum(leaders.map((solver) => scoredOf(rows, solver).length)) / (leaders.length * rows.length);
    return { trial: trials[i], result: resultOf(trials[i], rows, merit * scoredShare, scoring), successRate };
  });
}

/** The best variant of each family and level of difficulty, best first. Each of a challenger's programs is its own kind. */
export function bestVariants(candidates: Candidate[], space: SearchSpace): Candidate[] {
  const isProposed = space.operators[0].name === PROGRAM_OPERATOR.name;
  const usable = candidates.filter(
    ({ recipe, counts }) => sum(counts.eligible) > 0 && !isNearAny(recipe, space.rejected ?? [], space.operators),
  );
  const kindOf = (each: Candidate): string => (isProposed ? recipeId(each.recipe) : nicheOf(each, space));
  return uniqueBy(ranked(usable, archiveScore), kindOf).slice(0, space.settings.finalists);
}
