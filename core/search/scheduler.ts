import { fitsOperators, type Recipe, recipeId } from '../recipes/recipe.js';
import { range, sum } from '../util/arrays.js';
import { Random } from '../util/random.js';
import { archiveOf } from './archive.js';
import { archiveScore, type Candidate, flipRateOf, type Offspring } from './candidate.js';
import type { Emitter, Generation } from './emitters/emitter.js';
import { fill, sizeOf } from './emitters/fill.js';
import { emittersOf } from './emitters/index.js';
import { isNearAny } from './neighbours.js';
import { withEstimates } from './racing/phylogeny.js';
import { entryRung, promotionCounts, promotionsOf, rungsOf } from './racing/rungs.js';
import { softnessOf } from './racing/smooth-score.js';
import { costOf, firstTrial, promotionTrials, type Trial, type TrialResult, withTrial } from './racing/trials.js';
import { adaptWeights, featuresOf, type Weights } from './selection/fitness.js';
import { survivorsOf } from './selection/survivors.js';
import { withoutTwins } from './selection/twins.js';
import type { SearchSpace } from './space.js';
import { Mutator } from './variation/mutator.js';
import { OperatorPriors, type OperatorStats, recordSingles } from './variation/operator-stats.js';
import { type SurrogateData, screenOf, updateSurrogateData } from './variation/surrogate.js';

/** A search between two generations: plain data of bounded size. `ask` and `tell` are pure functions of it. */
export interface SearchState {
  /** How many are done. */
  generation: number;
  queries: number;
  /** Generations in a row without a query, as when nothing can pass the gate. */
  idle: number;
  /** The leader's cautious score when it last rose, and the queries by then. Only with `patience`. */
  lastGain?: { score: number; queries: number };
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
  /** The scale of the smooth scores, once a query has shown it. The random strategy has none. */
  softness: number | null;
  operatorStats: OperatorStats;
  surrogateData: SurrogateData;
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
/** A rise of the leader's cautious score by less is no gain. */
const LEAST_GAIN = 0.01;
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
    softness: null,
    operatorStats: {},
    surrogateData: { observations: [], skill: null },
  };
}

/** By then, every rung is open and generations cost the same. */
const GROWING_GENERATIONS = 200;

/** About how many queries the whole search takes. */
export function expectedQueries(space: SearchSpace): number {
  const { generations = Infinity, queries = Infinity } = space.settings;
  const rungs = rungsOf(space);
  let [spent, latest] = [0, 0];
  for (const generation of range(Math.min(generations, GROWING_GENERATIONS), 1)) {
    const promotions = promotionCounts(space, spent).map((places, rung) => places * (rungs[rung + 1] - rungs[rung]));
    latest = (sizeOf(generation, space) * rungs[entryRung(space, spent)] + sum(promotions)) * space.targets;
    spent += latest;
  }
  return Math.min(queries, spent + latest * Math.max(0, generations - GROWING_GENERATIONS));
}

/** A search that has found no flip goes on, since only its whole budget makes that mean something. */
function hasStoppedGaining({ lastGain, queries }: SearchState, { settings, patienceAbove = 0 }: SearchSpace): boolean {
  const { patience = Infinity } = settings;
  return lastGain !== undefined && lastGain.score > patienceAbove && queries - lastGain.queries >= patience;
}

function gainAfter({ lastGain }: SearchState, [leader]: Candidate[], queries: number): SearchState['lastGain'] {
  const score = leader ? archiveScore(leader) : 0;
  return lastGain && score < lastGain.score + LEAST_GAIN ? lastGain : { score, queries };
}

function isOver(state: SearchState, space: SearchSpace): boolean {
  const { generations = Infinity, queries = Infinity } = space.settings;
  const isSpent = queries - state.queries < rungsOf(space)[0] * space.targets;
  return isSpent || state.generation >= generations || state.idle >= MAX_IDLE_GENERATIONS;
}

export function isFinished(state: SearchState, space: SearchSpace): boolean {
  return isOver(state, space) || hasStoppedGaining(state, space);
}

export function hasEndedEarly(state: SearchState, space: SearchSpace): boolean {
  return !isOver(state, space) && hasStoppedGaining(state, space);
}

function nextGeneration(state: SearchState, priors: OperatorPriors, space: SearchSpace): Generation {
  const { candidates, inherited, injected } = state;
  const number = state.generation + 1;
  const random = new Random('breed', space.seed, number);
  const byId = new Map(candidates.map((candidate) => [candidate.id, candidate]));
  return {
    number,
    space,
    random,
    population: state.population.flatMap((id) => byId.get(id) ?? []),
    candidates,
    inherited,
    injected,
    tried: new Set(candidates.map(({ recipe }) => recipeId(recipe))),
    priors,
    mutator: new Mutator(priors, space.settings.maxLength, random),
    screen: screenOf(state.surrogateData, priors, random),
  };
}

/**
 * The next generation's trials, which together cannot exceed the queries that are left. The promotions come first, so
 * that they can be scored while the emitters make the new recipes.
 */
export function* askInStages(
  state: SearchState,
  space: SearchSpace,
  emitters: Emitter[] = emittersOf(space),
): Generator<Trial[]> {
  const { candidates, queries } = state;
  let left = (space.settings.queries ?? Infinity) - queries;
  const isAffordable = (trials: Trial[]): boolean => {
    const cost = sum(trials.map((trial) => costOf(trial, space)));
    if (cost > left) return false;
    left -= cost;
    return true;
  };
  const stageOf = (wanted: Trial[][]): Trial[] =>
    wanted
      .filter(isAffordable)
      .flat()
      .map((trial) => (space.settings.objective === 'flips' ? trial : { ...trial, bySubgroup: true }));
  const priors = new OperatorPriors(state.operatorStats, space.operators);
  yield stageOf(promotionsOf(candidates, space, queries, priors).map(promotionTrials));

  const parentOf = ({ parents }: Offspring): Candidate | undefined => candidates.find(({ id }) => id === parents[0]);
  const offspring = fill(nextGeneration(state, priors, space), emitters);
  yield stageOf(offspring.map((each) => [firstTrial(each, parentOf(each), queries, space)]));
}

export function ask(state: SearchState, space: SearchSpace, emitters?: Emitter[]): Trial[] {
  return [...askInStages(state, space, emitters)].flat();
}

export interface GenerationResult {
  state: SearchState;
  summary: GenerationSummary;
  /** The candidates of these trials, with all their results so far. */
  scored: Candidate[];
}

/** `results` has one for each of the `trials`, which may be fewer than `ask` gave. */
export function tell(
  state: SearchState,
  trials: Trial[],
  results: TrialResult[],
  space: SearchSpace,
): GenerationResult {
  const { settings, operators } = space;
  const isGenetic = settings.strategy === 'genetic';
  const softness =
    state.softness ?? (isGenetic ? softnessOf(results.flatMap(({ counts }) => counts.readings ?? [])) : null);
  const byId = new Map(state.candidates.map((candidate) => [candidate.id, candidate]));
  const tried = new Set(trials.map(({ offspring }) => offspring.id));
  const newcomers = new Set([...tried].filter((id) => !byId.has(id)));
  for (const [i, trial] of trials.entries())
    byId.set(trial.offspring.id, withTrial(byId.get(trial.offspring.id), trial, results[i], softness, space));
  const known = settings.objective === 'flips' ? withEstimates([...byId.values()], space) : [...byId.values()];
  const scored = known.filter(({ id }) => tried.has(id));
  const all = withoutTwins(
    known.filter(({ recipe }) => !isNearAny(recipe, space.rejected ?? [], operators)),
    space,
  );

  const spent = sum(results.map(({ counts }) => counts.queries));
  const queries = state.queries + spent;
  const operatorStats = isGenetic ? recordSingles(state.operatorStats, known, newcomers, space) : state.operatorStats;
  const priors = new OperatorPriors(operatorStats, operators);
  const archive = archiveOf(all, space);
  const generation = state.generation + 1;
  const standard = {
    generation,
    archive,
    earlier: [...state.collected, ...state.recent],
    weights: state.weights,
    priors,
  };
  const { population, kept, meanDiversity } = survivorsOf(all, standard, space);
  const due = promotionsOf(all, space, queries, priors).map(({ candidate }) => candidate);
  const recent = (): number[][] => [
    ...state.recent,
    ...scored.filter(({ id }) => newcomers.has(id)).map(({ recipe }) => featuresOf(recipe, operators)),
  ];
  const next: SearchState = {
    generation,
    queries,
    idle: spent > 0 ? 0 : state.idle + 1,
    ...(settings.patience && { lastGain: gainAfter(state, archive, queries) }),
    weights: settings.adaptiveWeights
      ? adaptWeights(state.weights, meanDiversity, settings.targetDiversity)
      : state.weights,
    candidates: [...new Set([...population, ...archive, ...due, ...kept])],
    population: population.map(({ id }) => id),
    inherited: [],
    injected: [],
    collected: state.collected,
    recent: settings.weights.novelty > 0 ? recent().slice(-NOVELTY_MEMORY) : [],
    softness,
    operatorStats,
    surrogateData:
      isGenetic && settings.surrogate ? updateSurrogateData(state.surrogateData, all, newcomers) : state.surrogateData,
  };
  const summary: GenerationSummary = {
    generation,
    queries,
    bestFlipRate: archive.length > 0 ? flipRateOf(archive[0]) : 0,
    bestRecipe: archive[0]?.recipe ?? null,
    meanDiversity,
    niches: archive.length,
    qdScore: sum(archive.map(flipRateOf)),
    weights: state.weights,
  };
  return { state: next, summary, scored };
}
