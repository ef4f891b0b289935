import { range } from '../collections.js';
import { Random } from '../random.js';
import { type Recipe, recipeId } from '../recipe.js';
import { archiveOf, familyLeaders } from './archive.js';
import type { Candidate, Offspring, SearchSpace } from './candidate.js';
import { isNearAny } from './neighbours.js';
import { rankSelection, tournament } from './selection.js';
import { crossover, genomeOf, mutate, randomRecipe, randomStep, varySelection } from './variation.js';

type Birth = Omit<Offspring, 'id'>;

export interface Parents {
  /** Best first, by fitness. */
  population: Candidate[];
  /** The population and the archive. */
  all: Candidate[];
  /** Recipes from an earlier search, which the first generation tries again. */
  inherited: Recipe[];
  /** The user's own, which are tried as they are. */
  injected?: Recipe[];
}

/** Newcomers and the leaders of weaker families keep the search from settling on one family. */
const NEWCOMER_SHARE = 0.15;
const LEADER_SHARE = 0.2;
const TRIES_FOR_A_NEW_RECIPE = 8;

const founder = (recipe: Recipe, origin: Birth['origin']): Birth => ({ ...genomeOf(recipe), origin, parents: [] });

function geneticBirths(parents: Parents, space: SearchSpace, random: Random): () => Birth {
  const { settings, operators } = space;
  const { population } = parents;
  const leaders = familyLeaders(archiveOf(parents.all, space), space);
  const untried = random.shuffled(operators);
  const select = (): Candidate => {
    if (leaders.length > 0 && random.chance(LEADER_SHARE)) return tournament(leaders, 2, random);
    if (settings.selection === 'rank') return rankSelection(population, settings.rankPressure, random);
    return tournament(population, settings.tournamentSize, random);
  };
  return () => {
    if (population.length === 0 || random.chance(NEWCOMER_SHARE)) {
      return founder({ steps: [randomStep(untried.pop() ?? random.pick(operators), random)] }, 'random');
    }
    const first = select();
    const second = random.chance(settings.crossoverRate) ? select() : first;
    if (second === first) return { ...mutate(first, space, random), origin: 'mutation', parents: [first.id] };
    return { ...crossover(first, second, space, random), origin: 'crossover', parents: [first.id, second.id] };
  };
}

/** A generation's new recipes. The `random` strategy differs from the genetic one here, and in having no repair. */
export function breed(parents: Parents, generation: number, space: SearchSpace): Offspring[] {
  const { settings, operators } = space;
  const random = new Random('breed', space.seed, generation);
  const birth =
    settings.strategy === 'genetic'
      ? geneticBirths(parents, space, random)
      : () => founder(varySelection(randomRecipe(operators, settings.maxLength, random), space, random), 'random');
  const known = new Set(parents.all.map(({ recipe }) => recipeId(recipe)));
  const isUnwanted = ({ recipe }: Birth): boolean =>
    known.has(recipeId(recipe)) || isNearAny(recipe, space.rejected ?? [], operators);
  const unseenBirth = (): Birth => {
    let born = birth();
    for (let tries = 1; tries < TRIES_FOR_A_NEW_RECIPE && isUnwanted(born); tries++) born = birth();
    known.add(recipeId(born.recipe));
    return born;
  };
  const heirs = parents.inherited.slice(0, Math.floor(settings.population / 2));
  const births = [
    ...(parents.injected ?? []).map((recipe) => founder(recipe, 'injected')),
    ...heirs.map((recipe) => founder(recipe, 'inherited')),
    ...range(settings.population - heirs.length).map(unseenBirth),
  ];
  return births.map((born, slot) => ({ ...born, id: `${generation}.${slot}` }));
}
