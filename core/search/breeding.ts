import { isGated } from '../recipes/gate.js';
import type { OperatorSpec, Step } from '../recipes/operator.js';
import { type Recipe, recipeId } from '../recipes/recipe.js';
import { range, ranked } from '../util/arrays.js';
import { Random } from '../util/random.js';
import { archiveOf, familyLeaders } from './archive.js';
import { type Candidate, type Offspring, selectionScore } from './candidate.js';
import { cornersOf } from './corners.js';
import { drawParent, stepsNear } from './emitters/open-ended.js';
import { isNearAny } from './neighbours.js';
import { ancestorsOf } from './racing/phylogeny.js';
import { type Collective, collectivesOf, SHARES } from './selection/collectives.js';
import { rankSelection, tournament } from './selection/parents.js';
import { gateIn, type SearchSpace } from './space.js';
import { genomeOf, randomRecipe, varyHeadroom, varySelection } from './variation/genome.js';
import { freedomOf, Mutator } from './variation/mutator.js';
import type { OperatorPriors } from './variation/operator-stats.js';
import { isTrusted, Surrogate, type SurrogateData } from './variation/surrogate.js';

type Birth = Omit<Offspring, 'id'>;

export interface Parents {
  /** Best first, by fitness. */
  population: Candidate[];
  /** The population and the archive. */
  all: Candidate[];
  /** Recipes from an earlier search, which the first generation tries again. */
  inherited: Recipe[];
  /** The user's own, which are tried as they are. */
  injected: Recipe[];
  priors: OperatorPriors;
  surrogateData: SurrogateData;
}

/** New single operators keep the search from settling on one family. Their share falls with each generation. */
const FOUNDER_SHARE = { first: 0.55, decay: 0.85, least: 0.12 };
/** Children of the families' leaders, which stay single steps, so that each family has a good one to show. */
const LEADER_SHARE = 0.1;
const ELITE_SHARE = 0.7;
/** The chance that a crossover takes its second parent from another collective. */
const MIGRATION = 0.7;
const SCREENING = { ofChildren: 4, ofSingles: 8, unscreened: 0.2, optimism: 1 };
/** Times the population. */
const MOST_CORNERS = 3;
const TRIES_FOR_A_NEW_RECIPE = 8;

const founder = (recipe: Recipe, origin: Birth['origin']): Birth => ({ ...genomeOf(recipe), origin, parents: [] });

/** The first generation may be twice as large as the others, to try every operator once. */
export function birthsIn(generation: number, { settings, operators }: SearchSpace): number {
  const isSweep = generation === 1 && settings.strategy === 'genetic';
  return isSweep
    ? Math.max(settings.population, Math.min(operators.length, 2 * settings.population))
    : settings.population;
}

class Breeder {
  private readonly priors: OperatorPriors;
  private readonly mutator: Mutator;
  private readonly surrogate: Surrogate | null;
  private readonly untried: OperatorSpec[];
  private readonly leaders: Candidate[];
  private readonly collectives: Collective[];
  /** The families that could fill the place of an erased collective. */
  private readonly outsiders: OperatorSpec[];

  constructor(
    private readonly parents: Parents,
    private readonly generation: number,
    private readonly space: SearchSpace,
    private readonly random: Random,
  ) {
    const { settings, operators } = space;
    const { priors, surrogateData, population } = parents;
    this.priors = priors;
    this.mutator = new Mutator(priors, settings.maxLength, random);
    this.surrogate =
      settings.surrogate && surrogateData.observations.length > 0 ? new Surrogate(surrogateData, priors) : null;
    this.untried = random.shuffled(operators.filter(({ name }) => !priors.entry(name)));
    this.leaders = familyLeaders(archiveOf(parents.all, space), space);
    this.collectives = settings.collectives ? collectivesOf(population, priors) : [];
    this.outsiders = operators.filter(({ family }) => this.collectives.every((each) => each.family !== family));
  }

  birth(): Birth {
    const { random, leaders, collectives } = this;
    const { first, decay, least } = FOUNDER_SHARE;
    const founders = Math.max(this.untried.length > 0 ? first / 2 : least, first * decay ** (this.generation - 2));
    if (this.parents.population.length === 0 || random.chance(founders)) return this.newcomer();
    if (this.space.openEnded) {
      const parent = drawParent(this.parents.all, random);
      return this.child([parent], () => stepsNear(parent, this.space, random));
    }
    if (leaders.length > 0 && random.chance(LEADER_SHARE)) {
      const leader = random.weighted(leaders, ({ recipe }) => this.appeal(this.priors.spec(recipe.steps[0])));
      return this.child([leader], () => this.mutator.tune(leader.recipe.steps));
    }
    if (collectives.length === 0) return this.childOf(this.parents.population, this.parents.population);
    const places = this.outsiders.length > 0 ? SHARES.length : collectives.length;
    const own = collectives[random.weighted(range(places), (place) => SHARES[place])];
    if (!own) return this.refill();
    const mates = random.chance(MIGRATION) ? random.pick(collectives) : own;
    return this.childOf(own.members, mates.members);
  }

  /** Operators with much to vary, in families that do well, are worth more draws. */
  private appeal(spec: OperatorSpec): number {
    const promise = (this.priors.gain(spec.name) + this.priors.familyGain(spec.family)) / 2;
    return (0.05 + freedomOf(spec)) * promise ** 1.5;
  }

  private newcomer(): Birth {
    const { priors, random, space } = this;
    const weightOf = (spec: OperatorSpec): number => this.appeal(spec) / (priors.entry(spec.name)?.tries || 1) ** 0.3;
    const spec = this.untried.pop() ?? random.weighted(space.operators, weightOf);
    const draw = (): Step[] => {
      const steps = [this.mutator.drawStep(spec, random.chance(0.5) ? priors.entry(spec.name)?.best.step : undefined)];
      if (space.settings.repair === false) return steps;
      return priors.atCost(steps, isGated(steps, gateIn(space)) ? 1 : Infinity);
    };
    const { steps, ...forecast } = this.screened(draw, SCREENING.ofSingles);
    return { ...founder({ steps }, 'random'), ...forecast };
  }

  private childOf(members: Candidate[], mates: Candidate[]): Birth {
    const first = this.select(members);
    const second = this.random.chance(this.space.settings.crossoverRate) ? this.select(mates) : first;
    if (second === first) return this.child([first], this.mutator.mutation(first.recipe.steps));
    return this.child([first, second], () => this.mutator.crossover(first.recipe.steps, second.recipe.steps));
  }

  /** Another collective's best, led by a family that has no collective. */
  private refill(): Birth {
    const [best] = ranked(this.random.pick(this.collectives).members, selectionScore);
    const { steps } = best.recipe;
    return this.child([best], () => this.mutator.insert(steps, this.mutator.stepFor([], this.outsiders), 0.5));
  }

  private select(members: Candidate[]): Candidate {
    const { random } = this;
    const { settings } = this.space;
    if (settings.elites > 0 && random.chance(ELITE_SHARE))
      return tournament(ranked(members, selectionScore).slice(0, settings.elites), 2, random);
    if (settings.selection === 'rank') return rankSelection(members, settings.rankPressure, random);
    return tournament(members, settings.tournamentSize, random);
  }

  private child(parents: Candidate[], vary: () => Step[]): Birth {
    const [first] = parents;
    const { steps, ...forecast } = this.screened(vary, SCREENING.ofChildren);
    return {
      recipe: varySelection({ ...first.recipe, steps }, this.space, this.random),
      headroom: varyHeadroom(first.headroom, this.random),
      origin: parents.length > 1 ? 'crossover' : 'mutation',
      parents: parents.map(({ id }) => id),
      ancestors: ancestorsOf(first),
      ...forecast,
    };
  }

  /** The proposal that the surrogate has most hope for. It foretells even while it is not trusted, to regain trust. */
  private screened(propose: () => Step[], most: number): { steps: Step[]; forecast?: number } {
    const { surrogate } = this;
    if (!surrogate) return { steps: propose() };
    const isScreened = isTrusted(this.parents.surrogateData) && !this.random.chance(SCREENING.unscreened);
    const proposals = range(isScreened ? most : 1).map(() => {
      const steps = propose();
      return { steps, ...surrogate.predict(steps) };
    });
    const [{ steps, mean }] = ranked(proposals, ({ mean, deviation }) => mean + SCREENING.optimism * deviation);
    return { steps, forecast: Math.round(mean * 1e4) / 1e4 + 0 };
  }
}

/** A generation's new recipes. */
export function breed(parents: Parents, generation: number, space: SearchSpace): Offspring[] {
  const { settings, operators } = space;
  const random = new Random('breed', space.seed, generation);
  const breeder = settings.strategy === 'genetic' ? new Breeder(parents, generation, space, random) : null;
  const birth = (): Birth =>
    breeder?.birth() ??
    founder(varySelection(randomRecipe(operators, settings.maxLength, random), space, random), 'random');
  const known = new Set(parents.all.map(({ recipe }) => recipeId(recipe)));
  const unseenBirth = (): Birth => {
    for (let tries = 1; ; tries++) {
      const born = birth();
      const id = recipeId(born.recipe);
      const isUnwanted = known.has(id) || isNearAny(born.recipe, space.rejected ?? [], operators);
      if (isUnwanted && tries < TRIES_FOR_A_NEW_RECIPE) continue;
      known.add(id);
      return born;
    }
  };
  const heirs = parents.inherited.slice(0, Math.floor(settings.population / 2));
  const size = birthsIn(generation, space) - heirs.length;
  const corners =
    breeder && generation === 1
      ? cornersOf(operators, gateIn(space), settings.maxLength, space.seed).slice(0, MOST_CORNERS * settings.population)
      : [];
  for (const corner of corners) known.add(recipeId(corner));
  const births = [
    ...parents.injected.map((recipe) => founder(recipe, 'injected')),
    ...heirs.map((recipe) => founder(recipe, 'inherited')),
    ...corners.map((recipe) => founder(recipe, 'corner')),
    ...range(Math.max(0, size - corners.length)).map(unseenBirth),
  ];
  return births.map((born, slot) => ({ ...born, id: `${generation}.${slot}` }));
}
