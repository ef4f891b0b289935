import type { Step } from '../../recipes/operator.js';
import { toUnit } from '../../recipes/recipe.js';
import { addScaled, Cholesky, dot } from '../../statistics/algebra.js';
import { kendallTau } from '../../statistics/index.js';
import { groupBy, range, ranked, uniqueBy } from '../../util/arrays.js';
import type { Random } from '../../util/random.js';
import { beliefOf, type Candidate, selectionScore } from '../candidate.js';
import { type OperatorPriors, strengthOf } from './operator-stats.js';

interface Observation {
  id: string;
  steps: Step[];
  value: number;
  evidence: number;
}

/** What the surrogate learns from, and how well it has predicted new recipes of late, as Kendall's τ. */
export interface SurrogateData {
  observations: Observation[];
  skill: number | null;
}

/** A fit takes the cube of their number, while all cores wait for it. */
const KEPT = { best: 48, latest: 96 };
const LEAST_SKILL = 0.3;
const LEAST_FORECASTS = 8;
/** Of the places, so that the search still tries what the surrogate has no hope for. */
const UNSCREENED_SHARE = 0.2;

export function updateSurrogateData(
  surrogateData: SurrogateData,
  candidates: Candidate[],
  newcomers: Set<string>,
): SurrogateData {
  const current = new Map(candidates.map((candidate) => [candidate.id, candidate]));
  const observed = (candidate: Candidate): Observation => ({
    id: candidate.id,
    steps: candidate.recipe.steps,
    ...beliefOf(candidate),
  });
  const unselective = candidates.filter(({ recipe }) => !recipe.select);
  const fresh = unselective.filter(({ id }) => newcomers.has(id));
  const earlier = surrogateData.observations.map((each) => {
    const candidate = current.get(each.id);
    return candidate ? observed(candidate) : each;
  });
  const best = ranked(unselective, selectionScore).slice(0, KEPT.best).map(observed);
  const bestIds = new Set(best.map(({ id }) => id));
  const latest = [...fresh.map(observed), ...earlier].filter(({ id }) => !bestIds.has(id)).slice(0, KEPT.latest);
  const keptIds = new Set([...best, ...latest].map(({ id }) => id));

  const predicted = fresh.filter(({ forecast }) => forecast !== undefined);
  const [forecasts, values] = [
    predicted.map(({ forecast = 0 }) => forecast),
    predicted.map((each) => beliefOf(each).value),
  ];
  const tau = predicted.length < LEAST_FORECASTS ? null : kendallTau(forecasts, values);
  return {
    observations: uniqueBy([...fresh.map(observed), ...earlier, ...best], ({ id }) => id).filter(({ id }) =>
      keptIds.has(id),
    ),
    skill: tau === null ? surrogateData.skill : (tau + (surrogateData.skill ?? tau)) / 2,
  };
}

export function isTrusted({ skill }: SurrogateData): boolean {
  return skill === null || skill >= LEAST_SKILL;
}

/** One step as the kernel sees it. Operators of one family share the axes of parameters with the same name and unit. */
interface Part {
  operator: string;
  family: string;
  weight: number;
  /** Its parameters' axes, and its place on each as a share of the range. */
  axes: number[];
  shape: number[];
}

interface Point {
  parts: Part[];
  /** The overlap with itself. */
  norm: number;
}

/** As a share of a parameter's range. */
const LENGTH_SCALE = 0.15;
/** How much two steps still have in common when they differ wholly in one parameter. */
const LEAST_SIMILARITY = 0.55;
const SAME_FAMILY = 0.5;
/** The variance that an operator has whatever its parameters, and that of the interplay of a recipe's steps. */
const OPERATOR_VARIANCE = 0.3;
const INTERPLAY_VARIANCE = 0.3;
const NUGGET = 0.004;

/** Of two steps of one family, whatever their weights. */
function similarity(a: Part, b: Part): number {
  let product = 1;
  let unshared = a.axes.length + b.axes.length;
  for (let i = 0; i < a.axes.length; i++) {
    const j = a.axes === b.axes ? i : b.axes.indexOf(a.axes[i]);
    if (j < 0) continue;
    const apart = (a.shape[i] - b.shape[j]) / LENGTH_SCALE;
    product *= LEAST_SIMILARITY + (1 - LEAST_SIMILARITY) / (1 + apart * apart);
    unshared -= 2;
  }
  for (; unshared > 0; unshared--) product *= LEAST_SIMILARITY;
  return a.operator === b.operator ? product + OPERATOR_VARIANCE : SAME_FAMILY * product;
}

/**
 * Kernel ridge regression, read as a Gaussian process, from a recipe to its score. The kernel adds up the steps, so
 * what a step does in one recipe is expected of it in others.
 */
export class Surrogate {
  private readonly axes = new Map<string, number[]>();
  private readonly points: Point[];
  /** The known points' parts, by family. */
  private readonly parts: Map<string, { part: Part; point: number }[]>;
  /** Relatives share most of their steps, so a step's overlap with each known point is worked out once. */
  private readonly overlaps = new Map<string, Float64Array>();
  private readonly factor: Cholesky;
  private readonly coefficients: Float64Array;

  constructor(
    { observations }: SurrogateData,
    private readonly priors: OperatorPriors,
  ) {
    const numbers = new Map<string, number>();
    const axisOf = (key: string): number => numbers.get(key) ?? numbers.set(key, numbers.size).size - 1;
    for (const operator of priors.operators)
      this.axes.set(
        operator.name,
        operator.parameters.map(({ name, unit }) => axisOf(`${name} ${unit}`)),
      );
    this.points = observations.map(({ steps }) => this.pointOf(steps));
    const parts = this.points.flatMap((each, point) => each.parts.map((part) => ({ part, point })));
    this.parts = groupBy(parts, ({ part }) => part.family);
    const size = observations.length;
    const matrix = new Float64Array(size * size);
    observations.forEach(({ value, evidence }, i) => {
      matrix.set(this.covariances(this.points[i]), i * size);
      matrix[i * size + i] += NUGGET + (value * (1 - value)) / evidence / priors.span ** 2;
    });
    this.factor = new Cholesky(matrix, size);
    const gains = Float64Array.from(observations, ({ value }) => (value - priors.floor) / priors.span);
    this.coefficients = this.factor.solve(gains);
  }

  predict(steps: Step[]): { mean: number; deviation: number } {
    const point = this.pointOf(steps);
    const toKnown = this.covariances(point);
    const gain = dot(toKnown, this.coefficients);
    const variance = point.norm + INTERPLAY_VARIANCE - this.factor.quadratic(toKnown);
    const { floor, span } = this.priors;
    return { mean: floor + span * gain, deviation: span * Math.sqrt(Math.max(0, variance)) };
  }

  private overlapsOf(own: Part): Float64Array {
    const key = `${own.operator} ${own.shape}`;
    let row = this.overlaps.get(key);
    if (row) return row;
    row = new Float64Array(this.points.length);
    for (const { part, point } of this.parts.get(own.family) ?? []) row[point] += part.weight * similarity(own, part);
    this.overlaps.set(key, row);
    return row;
  }

  /** With each known point. */
  private covariances({ parts, norm }: Point): Float64Array {
    const row = new Float64Array(this.points.length);
    for (const part of parts) addScaled(row, part.weight, this.overlapsOf(part));
    for (let i = 0; i < row.length; i++)
      row[i] += INTERPLAY_VARIANCE / (1 + 2 * Math.max(0, norm + this.points[i].norm - 2 * row[i]));
    return row;
  }

  private pointOf(steps: Step[]): Point {
    const parts = steps.map((step): Part => {
      const spec = this.priors.spec(step);
      const axes = this.axes.get(spec.name) ?? [];
      const strength = strengthOf(step, spec) || 1;
      const shape = spec.parameters.map((each) => {
        const unit = toUnit(each, step.parameters[each.name]);
        // Of a strength, the size goes into the weight; its sign, and its share beside others, are shape.
        return each.weakest === undefined
          ? unit
          : Math.round((50 * (unit - toUnit(each, each.weakest))) / strength) / 50;
      });
      const scale = 0.2 + 0.25 * (this.priors.familyGain(spec.family) + this.priors.gain(spec.name));
      return {
        operator: spec.name,
        family: spec.family,
        weight: scale * this.priors.relativeStrength(step),
        axes,
        shape,
      };
    });
    let norm = 0;
    for (const a of parts)
      for (const b of parts) if (a.family === b.family) norm += a.weight * b.weight * similarity(a, b);
    return { parts, norm };
  }
}

/** Calls `propose` up to `most` times, and keeps the steps with the highest upper confidence bound. */
export type Screen = (propose: () => Step[], most: number) => { steps: Step[]; forecast?: number };

/** The surrogate forecasts even while it is not trusted, to regain trust. With nothing to learn from, it stays out. */
export function screenOf(data: SurrogateData, priors: OperatorPriors, random: Random): Screen {
  if (data.observations.length === 0) return (propose) => ({ steps: propose() });
  const surrogate = new Surrogate(data, priors);
  return (propose, most) => {
    const isScreened = isTrusted(data) && !random.chance(UNSCREENED_SHARE);
    const proposals = range(isScreened ? most : 1).map(() => {
      const steps = propose();
      return { steps, ...surrogate.predict(steps) };
    });
    const [{ steps, mean }] = ranked(proposals, ({ mean, deviation }) => mean + deviation);
    return { steps, forecast: Math.round(mean * 1e4) / 1e4 + 0 };
  };
}
