import { parseConfig } from '../../../core/config/check.js';
import type { SearchConfig } from '../../../core/config/schema.js';
import type { OperatorSpec, Step } from '../../../core/recipes/operator.js';
import { type Recipe, specOf, toUnit } from '../../../core/recipes/recipe.js';
import type { Candidate, Counts } from '../../../core/search/candidate.js';
import type { Emitter } from '../../../core/search/emitters/emitter.js';
import type { Trial } from '../../../core/search/racing/trials.js';
import {
  ask,
  beginSearch,
  type GenerationSummary,
  isFinished,
  type SearchState,
  tell,
} from '../../../core/search/scheduler.js';
import type { SearchSpace } from '../../../core/search/space.js';
import { range, sum, uniqueBy } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';

export const FAMILIES = ['blur', 'noise', 'colour', 'weather'];

/** Three operators a family, each with a strength, a setting with a narrow optimum, and a count that does nothing. */
export const OPERATORS: OperatorSpec[] = FAMILIES.flatMap((family) =>
  range(3).map((n) => ({
    name: `${family}${n}`,
    family,
    resembles: [],
    parameters: [
      { name: 'strength', unit: 'share', min: 0, max: 1, weakest: 0 },
      { name: 'period', unit: 'pixels', min: 0.5, max: 32, log: true },
      { name: 'count', unit: 'times', min: -3, max: 5, integer: true },
    ],
  })),
);

export const step = (operator: string, strength = 0.5, period = 4): Step => ({
  operator,
  parameters: { strength, period, count: 1 },
});

export function configWith(sections: object) {
  const raw = { models: [{ path: 'model.onnx' }], data: { test: 'test', train: 'train' }, ...sections };
  return parseConfig(raw, { model: {}, data: {}, evaluation: {} });
}

const DEFAULTS = configWith({}).search;

export function spaceWith(settings: Partial<SearchConfig> = {}, seed = 0, targets = 1): SearchSpace {
  return {
    settings: { ...DEFAULTS, ...settings },
    seed,
    operators: OPERATORS,
    labels: range(10),
    targets,
    samples: 500,
  };
}

export function candidate(id: string, steps: Step[], counts: Partial<Counts> = {}): Candidate {
  const usual = {
    samples: 100,
    queries: 100,
    eligible: [100],
    flips: [50],
    confidenceLost: 0,
    fidelity: 90,
    failures: [],
  };
  return { id, origin: 'random', parents: [], headroom: 1, recipe: { steps }, counts: { ...usual, ...counts } };
}

export const fidelityOf = ({ steps }: Recipe): number =>
  1 - 0.15 * sum(steps.map(({ parameters }) => parameters.strength ** 2));

/** Steps add up where their period is near their operator's own. */
export function harmOf(recipe: Recipe): number {
  const harms = recipe.steps.map((each) => {
    const spec = specOf(each, OPERATORS);
    const own = new Random(spec.name);
    const miss = toUnit(spec.parameters[1], each.parameters.period) - own.next();
    return own.between(0.15, 0.4) * each.parameters.strength * Math.exp(-((miss / 0.15) ** 2));
  });
  return sum(harms);
}

/** Each sample takes some harm before it flips, and loses more or less fidelity than the average. */
const SAMPLES = range(500).map((position) => {
  const random = new Random('sample', position);
  return { toughness: random.next(), frailty: random.between(0.7, 1.3) };
});

export function countsOf(
  { offspring: { recipe }, from, to, targets: chosen, bySubgroup }: Trial,
  { targets, settings }: SearchSpace,
): Counts {
  const [harm, loss] = [harmOf(recipe), 1 - fidelityOf(recipe)];
  const samples = SAMPLES.slice(from, to);
  const losses = samples.map(({ frailty }) => frailty * loss);
  const isValid = (i: number): boolean => 1 - losses[i] >= settings.minFidelity;
  const margins = samples.map(({ toughness }, i) => (isValid(i) ? 10 * (toughness - harm) : null));
  const flipped = range(samples.length).filter((i) => (margins[i] ?? 1) < 0);
  const queried = chosen ?? range(targets);
  const perTarget = (count: number): number[] => range(targets).map((each) => (queried.includes(each) ? count : 0));
  const queries = range(samples.length).filter(isValid).length * queried.length;
  const isOdd = (i: number): boolean => (from + i) % 2 === 1;
  return {
    samples: samples.length,
    queries,
    eligible: perTarget(samples.length),
    flips: perTarget(flipped.length),
    confidenceLost: harm * queries,
    fidelity: fidelityOf(recipe) * queries,
    failures: queried.flatMap((target) => flipped.map((i): Counts['failures'][0] => [from + i, target, 1])),
    readings: { losses, margins: range(targets).map((each) => (queried.includes(each) ? margins : [])) },
    ...(bySubgroup && {
      subgroups: {
        eligible: [range(samples.length).filter(isOdd).length * targets],
        flips: [flipped.filter(isOdd).length * targets],
      },
    }),
  };
}

export function trueFlipRate(recipe: Recipe): number {
  const offspring = candidate('', recipe.steps);
  return countsOf({ offspring, from: 0, to: SAMPLES.length, repair: false }, spaceWith()).flips[0] / SAMPLES.length;
}

/** A whole search. `between` stands for whatever happens to the state between two generations. */
export function search(
  space: SearchSpace,
  between = (state: SearchState) => state,
  start = beginSearch(space, [], []),
  emitters?: Emitter[],
) {
  let state = start;
  const [asked, summaries]: [Trial[][], GenerationSummary[]] = [[], []];
  while (!isFinished(state, space)) {
    const trials = ask(state, space, emitters);
    const results = trials.map((trial) => ({ recipe: trial.offspring.recipe, counts: countsOf(trial, space) }));
    const told = tell(state, trials, results, space);
    state = between(told.state);
    asked.push(trials);
    summaries.push(told.summary);
  }
  return {
    state,
    asked,
    summaries,
    offspring: uniqueBy(
      asked.flat().map(({ offspring }) => offspring),
      ({ id }) => id,
    ),
  };
}
