import type { OperatorSpec, Step } from '../../recipes/operator.js';
import { type Recipe, scaleStep, specOf, toUnit } from '../../recipes/recipe.js';
import { clamp, ranked, sum } from '../../util/arrays.js';
import { beliefOf, type Candidate, selectionScore } from '../candidate.js';
import type { SearchSpace } from '../space.js';
import { allowedLoss, highLoss, LOSS_POWER } from './repair.js';

/** What one operator has done on its own. */
interface OperatorRecord {
  tries: number;
  /** The strength at which it meets the gate; above 1 where its range ends first. */
  reach: number;
  best: { id: string; step: Step; value: number; score: number };
}

/** By operator. It outlives the candidates, so that a good single step can be built into recipes at any time. */
export type OperatorStats = Record<string, OperatorRecord>;

const REACH = { least: 0.01, untried: 0.6, most: 100 };

/** From 0, where the step does nothing, to 1, where one of its strengths is at the end of its range. */
export function strengthOf(step: Step, { parameters }: OperatorSpec): number {
  let strength: number | undefined;
  for (const each of parameters) {
    if (each.weakest === undefined) continue;
    const [unit, weakest] = [toUnit(each, step.parameters[each.name]), toUnit(each, each.weakest)];
    strength = Math.max(strength ?? 0, unit > weakest ? (unit - weakest) / (1 - weakest) : 1 - unit / weakest || 0);
  }
  return strength ?? 1;
}

/** How many ways there are to vary an operator, once its strength is settled by the gate. */
export function freedomOf({ parameters }: OperatorSpec): number {
  const strengths = parameters.filter(({ weakest }) => weakest !== undefined);
  const signs = strengths.filter(({ weakest, min, max }) => weakest !== min && weakest !== max);
  return parameters.length - Math.min(1, strengths.length) + signs.length / 2;
}

export function recordSingles(
  stats: OperatorStats,
  scored: Candidate[],
  newcomers: Set<string>,
  space: SearchSpace,
): OperatorStats {
  const next = new Map(Object.entries(stats));
  for (const candidate of scored) {
    const { id, recipe, blocks, headroom } = candidate;
    if (recipe.steps.length > 1 || recipe.select) continue;
    const [step] = recipe.steps;
    const record = next.get(step.operator);
    const own = { id, step, value: beliefOf(candidate).value, score: selectionScore(candidate) };
    const best = !record || record.best.id === id || own.score > record.best.score ? own : record.best;
    let reach = record?.reach ?? REACH.untried;
    if (blocks && best === own) {
      const room = allowedLoss(space.settings.minFidelity) / highLoss(blocks.moments, headroom);
      const strength = strengthOf(step, specOf(step, space.operators));
      reach = clamp(strength * room ** (1 / LOSS_POWER), REACH.least, REACH.most);
    }
    next.set(step.operator, { tries: (record?.tries ?? 0) + Number(newcomers.has(id)), reach, best });
  }
  return Object.fromEntries(next);
}

/** So that an operator that does nothing alone still gets a chance beside others. */
const LEAST_GAIN = 0.08;

/** What the operators' records say about steps and recipes. Operators without one count as middling. */
export class OperatorPriors {
  /** The score of a change that does next to nothing. */
  readonly floor: number;
  /** How far the best single step lies above that. */
  readonly span: number;
  private readonly records: Map<string, OperatorRecord>;
  private readonly specs: Map<string, OperatorSpec>;
  private readonly familyGains = new Map<string, number>();

  constructor(
    operatorStats: OperatorStats,
    readonly operators: OperatorSpec[],
  ) {
    this.records = new Map(Object.entries(operatorStats));
    this.specs = new Map(operators.map((operator) => [operator.name, operator]));
    const values = [...this.records.values()].map(({ best }) => best.value).sort((a, b) => a - b);
    this.floor = values[Math.floor(values.length / 10)] ?? 0;
    this.span = Math.max(0.01, (values.at(-1) ?? 0) - this.floor);
    for (const { name, family } of operators)
      this.familyGains.set(family, Math.max(this.familyGains.get(family) ?? 0, this.gain(name)));
  }

  spec({ operator }: Step): OperatorSpec {
    return this.specs.get(operator) as OperatorSpec;
  }

  record(operator: string): OperatorRecord | undefined {
    return this.records.get(operator);
  }

  /** What an operator's best step achieves alone, where the best of all has 1. */
  gain(operator: string): number {
    const record = this.records.get(operator);
    return record ? Math.max(LEAST_GAIN, (record.best.value - this.floor) / this.span) : 0.3;
  }

  familyGain(family: string): number {
    return this.familyGains.get(family) ?? 0;
  }

  /** Operators with much to vary, in families that do well, are worth more draws. */
  drawWeight(spec: OperatorSpec): number {
    return (0.05 + freedomOf(spec)) * ((this.gain(spec.name) + this.familyGain(spec.family)) / 2) ** 1.5;
  }

  reach({ name, ungated }: OperatorSpec): number {
    return ungated ? REACH.most : (this.records.get(name)?.reach ?? REACH.untried);
  }

  /** About what share of the allowed fidelity loss these steps take. */
  cost(steps: Step[]): number {
    return sum(steps.map((step) => (strengthOf(step, this.spec(step)) / this.reach(this.spec(step))) ** LOSS_POWER));
  }

  /** A step's strength, where 1 is the most that its operator can have alone. */
  relativeStrength(step: Step): number {
    return Math.min(1.5, strengthOf(step, this.spec(step)) / Math.min(1, this.reach(this.spec(step))));
  }

  /** The steps, scaled together to about this cost, as far as their ranges go. */
  atCost(steps: Step[], cost: number): Step[] {
    const factor = (cost / Math.max(1e-9, this.cost(steps))) ** (1 / LOSS_POWER);
    if (Math.abs(factor - 1) < 0.01) return steps;
    return steps.map((step) => {
      const spec = this.spec(step);
      return scaleStep(step, Math.min(factor, 1 / Math.max(0.01, strengthOf(step, spec))), [spec]);
    });
  }

  /** The family of the step that probably does most. */
  leadFamily({ steps }: Recipe): string {
    return this.spec(ranked(steps, (step) => this.gain(step.operator) * this.relativeStrength(step))[0]).family;
  }
}
