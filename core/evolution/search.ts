import { range, ranked, sum, uniqueBy } from '../collections.js';
import { fitsOperators, type Recipe } from '../recipe.js';
import { archiveOf } from './archive.js';
import { breed } from './breeding.js';
import {
  addTallies,
  type Candidate,
  challengeOf,
  flipRateOf,
  type Offspring,
  type SearchSpace,
  type Tally,
} from './candidate.js';
import { adaptWeights, featuresOf, fitness, fitnessTerms, type Weights } from './fitness.js';
import { isNearAny } from './neighbours.js';
import { placesOf, promotionsOf, rungsOf } from './racing.js';

/** A search between two generations: plain data of bounded size. `ask` and `tell` are pure functions of it. */
export interface SearchState {
  /** How many are done. */
  generation: number;
  queries: number;
  /** Generations in a row without a query, as when nothing can pass the gate. */
  idle: number;
  weights: Weights;
  /** The population, the archive, and the candidates that are due for more samples. */
  candidates: Candidate[];
  /** Ids, best first by fitness. */
  population: string[];
  inherited: Recipe[];
  injected: Recipe[];
  /** What novelty is measured against: the features of earlier collections, and of recent recipes. */
  collected: number[][];
  recent: number[][];
}

/** An order to score a recipe on the search samples `from` up to, but not including, `to`. */
export interface Trial {
  offspring: Offspring;
  from: number;
  to: number;
  repair: boolean;
}

export interface TrialResult {
  /** The recipe that was scored, after any repair. */
  recipe: Recipe;
  tally: Tally;
}

export interface GenerationSummary {
  generation: number;
  /** Since the search began. */
  queries: number;
  /** The leader's flip rate on its search samples, which flatters it. */
  bestFlipRate: number;
  bestRecipe: Recipe | null;
  meanDiversity: number;
  niches: number;
  /** The sum of the archive's flip rates. */
  qdScore: number;
  weights: Weights;
}

const MAX_IDLE_GENERATIONS = 20;
const NOVELTY_MEMORY = 256;

export function beginSearch(
  space: SearchSpace,
  inherited: Recipe[],
  collected: Recipe[],
  injected: Recipe[] = [],
): SearchState {
  const usable = (recipes: Recipe[]): Recipe[] => recipes.filter((recipe) => fitsOperators(recipe, space.operators));
  return {
    generation: 0,
    queries: 0,
    idle: 0,
    weights: space.settings.weights,
    candidates: [],
    population: [],
    inherited: usable(inherited).filter(({ steps }) => steps.length <= space.settings.maxLength),
    injected,
    collected: usable(collected).map((recipe) => featuresOf(recipe, space.operators)),
    recent: [],
  };
}

/** The most queries that a trial can take; invalid changes take none. */
export function costOf({ from, to }: Trial, space: SearchSpace): number {
  return (to - from) * space.targets;
}

/** About how many queries the whole search takes. */
export function expectedQueries(space: SearchSpace): number {
  const { population, generations = Infinity, queries = Infinity } = space.settings;
  const rungs = rungsOf(space);
  const promotions = placesOf(space).map((places, rung) => places * (rungs[rung + 1] - rungs[rung]));
  return Math.min(queries, generations * (population * rungs[0] + sum(promotions)) * space.targets);
}

export function isFinished(state: SearchState, space: SearchSpace): boolean {
  const { generations = Infinity, queries = Infinity } = space.settings;
  const isSpent = queries - state.queries < rungsOf(space)[0] * space.targets;
  return isSpent || state.generation >= generations || state.idle >= MAX_IDLE_GENERATIONS;
}

/** The next generation's trials, which together cannot exceed the queries that are left. */
export function ask(state: SearchState, space: SearchSpace): Trial[] {
  const { settings } = space;
  const byId = new Map(state.candidates.map((candidate) => [candidate.id, candidate]));
  const population = state.population.flatMap((id) => byId.get(id) ?? []);
  const offspring = breed(
    { population, all: state.candidates, inherited: state.inherited, injected: state.injected },
    state.generation + 1,
    space,
  );
  const repair = settings.repair ?? settings.strategy === 'genetic';
  const wanted: Trial[] = [
    ...promotionsOf(state.candidates, space).map(({ candidate: { tally, ...promoted }, to }) => ({
      offspring: promoted,
      from: tally.samples,
      to,
      repair: false,
    })),
    ...offspring.map((born) => ({
      offspring: born,
      from: 0,
      to: rungsOf(space)[0],
      repair: repair && born.origin !== 'injected',
    })),
  ];
  let left = (settings.queries ?? Infinity) - state.queries;
  return wanted.filter((trial) => {
    if (costOf(trial, space) > left) return false;
    left -= costOf(trial, space);
    return true;
  });
}

export interface Told {
  state: SearchState;
  summary: GenerationSummary;
  /** The candidates of these trials, with all their results so far. */
  scored: Candidate[];
}

export function tell(state: SearchState, trials: Trial[], results: TrialResult[], space: SearchSpace): Told {
  const { settings, operators } = space;
  const byId = new Map(state.candidates.map((candidate) => [candidate.id, candidate]));
  const scored = trials.map(({ offspring }, i) => ({
    ...offspring,
    recipe: results[i].recipe,
    tally: addTallies(byId.get(offspring.id)?.tally, results[i].tally),
  }));
  for (const candidate of scored) byId.set(candidate.id, candidate);
  const all = [...byId.values()].filter(({ recipe }) => !isNearAny(recipe, space.rejected ?? [], operators));

  const archive = archiveOf(all, space);
  const terms = fitnessTerms(all, archive, [...state.collected, ...state.recent], space);
  const byFitness = ranked(range(all.length), (i) => fitness(terms[i], state.weights)).slice(0, settings.population);
  const meanDiversity = sum(byFitness.map((i) => terms[i].diversity / byFitness.length));
  const elites = ranked(all, challengeOf).slice(0, settings.elites);
  const idOf = ({ id }: Candidate): string => id;
  const population = uniqueBy([...elites, ...byFitness.map((i) => all[i])], idOf).slice(0, settings.population);
  const due = promotionsOf(all, space).map(({ candidate }) => candidate);

  const spent = sum(results.map(({ tally }) => tally.queries));
  const newcomers = scored.filter((_, i) => trials[i].from === 0).map(({ recipe }) => featuresOf(recipe, operators));
  const next: SearchState = {
    generation: state.generation + 1,
    queries: state.queries + spent,
    idle: spent > 0 ? 0 : state.idle + 1,
    weights: settings.adaptiveWeights
      ? adaptWeights(state.weights, meanDiversity, settings.targetDiversity)
      : state.weights,
    candidates: uniqueBy([...population, ...archive, ...due], idOf),
    population: population.map(idOf),
    inherited: [],
    injected: [],
    collected: state.collected,
    recent: settings.weights.novelty > 0 ? [...state.recent, ...newcomers].slice(-NOVELTY_MEMORY) : [],
  };
  const summary: GenerationSummary = {
    generation: next.generation,
    queries: next.queries,
    bestFlipRate: archive.length > 0 ? flipRateOf(archive[0]) : 0,
    bestRecipe: archive[0]?.recipe ?? null,
    meanDiversity,
    niches: archive.length,
    qdScore: sum(archive.map(flipRateOf)),
    weights: state.weights,
  };
  return { state: next, summary, scored };
}
