import { familiesOf, specOf } from '../recipes/recipe.js';
import { clamp, ranked, uniqueBy } from '../util/arrays.js';
import { archiveScore, type Candidate, objectiveOf } from './candidate.js';
import { isNearAny } from './neighbours.js';
import type { SearchSpace } from './space.js';
import type { OperatorStats } from './variation/operator-stats.js';

const STRENGTH_BINS = 3;
/** Mixes of families are many; only the best keep a niche, so that the state stays small. */
const MAX_MIXED_NICHES = 24;

/** A recipe of one family is of that family's kind; each mix of families, and each sort of selection, is another. */
function kindOf(candidate: Candidate, space: SearchSpace): string {
  const { recipe } = candidate;
  return recipe.select ? `select:${recipe.select.kind}` : familiesOf(recipe, space.operators).join('+');
}

/** Strength is the share of the allowed fidelity loss that the valid changes use. */
export function nicheOf(candidate: Candidate, space: SearchSpace): string {
  const { fidelity, queries } = candidate.counts;
  const strength = (1 - fidelity / queries) / (1 - space.settings.minFidelity) || 0;
  return `${kindOf(candidate, space)}/${clamp(Math.floor(strength * STRENGTH_BINS), 0, STRENGTH_BINS - 1)}`;
}

const isMixed = (candidate: Candidate, space: SearchSpace): boolean => kindOf(candidate, space).includes('+');

/** The best candidate of each niche, best first. It takes a flip, and a result from every target, to hold one. */
export function archiveOf(candidates: Candidate[], space: SearchSpace): Candidate[] {
  const successful = candidates.filter((candidate) => !candidate.partial && objectiveOf(candidate) > 0);
  const elites = uniqueBy(ranked(successful, archiveScore), (candidate) => nicheOf(candidate, space));
  const surplus = new Set(elites.filter((elite) => isMixed(elite, space)).slice(MAX_MIXED_NICHES));
  return elites.filter((elite) => !surplus.has(elite));
}

/** The best recipe of each single family and of each sort of selection, best first. */
export function leadersOf(archive: Candidate[], space: SearchSpace): Candidate[] {
  return uniqueBy(archive, (elite) => kindOf(elite, space)).filter((elite) => !isMixed(elite, space));
}

type Contender = Pick<Candidate, 'id' | 'recipe'>;

/** For each family that has flipped none of the few samples that it met, the step that came nearest. */
function nearMisses(operatorStats: OperatorStats, archive: Candidate[], space: SearchSpace): Contender[] {
  const proven = new Set(archive.map((elite) => kindOf(elite, space)));
  const singles = Object.values(operatorStats).map(({ best }) => ({ ...best, ...specOf(best.step, space.operators) }));
  const unproven = singles.filter(({ family, value }) => value > 0 && !proven.has(family));
  return uniqueBy(
    ranked(unproven, ({ score }) => score),
    ({ family }) => family,
  ).map(({ id, step }) => ({ id, recipe: { steps: [step] } }));
}

/** A quarter of the places go to the best recipes that are not alike, the rest to each family's best and then to other kinds. */
export function finalistsOf(
  candidates: Candidate[],
  space: SearchSpace,
  operatorStats: OperatorStats = {},
): Contender[] {
  const { finalists } = space.settings;
  const archive = archiveOf(candidates, space);
  const kinds = uniqueBy(archive, (elite) => kindOf(elite, space));
  // Most of the best are one recipe with a different idle step each.
  const distinct: Candidate[] = [];
  for (const elite of kinds) {
    const chosen = distinct.map(({ recipe }) => recipe);
    if (!isNearAny(elite.recipe, chosen, space.operators)) distinct.push(elite);
  }
  const ordered = [
    ...distinct.slice(0, Math.ceil(finalists / 4)),
    ...leadersOf(archive, space),
    ...nearMisses(operatorStats, archive, space),
    ...distinct,
    ...kinds,
  ];
  return uniqueBy(ordered, ({ id }) => id).slice(0, finalists);
}
