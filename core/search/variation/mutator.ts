import type { OperatorSpec, ParameterSpec, Step } from '../../recipes/operator.js';
import { fromUnit, mapParameters, scaleStep, toUnit } from '../../recipes/recipe.js';
import { clamp, ranked } from '../../util/arrays.js';
import type { Random } from '../../util/random.js';
import { splice } from './genome.js';
import { freedomOf, type OperatorPriors } from './operator-stats.js';

/** Some optima are narrow (a pattern's frequency) and some far away, so changes come in several sizes. */
const TUNING_SIZES = [0.03, 0.07, 0.15];
/** The share of the allowed fidelity loss that a step gets when it joins a recipe. */
const JOINING_COST = { least: 0.12, most: 0.55 };
/** A step at full strength that costs less than this is nearly free, and gives way to no other. */
const CHEAP = 0.12;
/** How often a joining step is its operator's best so far, and not a new draw. */
const PROVEN_SHARE = 0.7;
/** Optima often lie at an end of a range or in its middle (finest, upright, centred), which even draws never hit. */
const ROUND_VALUES = { share: 0.4, units: [0, 0.5, 1] };

/** The ways to vary a recipe's steps. Each keeps about the fidelity loss that they had, which spares the repair. */
export class Mutator {
  constructor(
    private readonly priors: OperatorPriors,
    private readonly maxLength: number,
    private readonly random: Random,
  ) {}

  /** Chooses one sort of mutation. Each call of the result makes another of that sort. */
  mutation(steps: Step[]): () => Step[] {
    const [isMixed, hasUnused] = [steps.length > 1, steps.length < this.priors.operators.length];
    const isShaped = steps.some((step) => freedomOf(this.priors.spec(step)) >= 1);
    const sorts: [weight: number, move: () => Step[]][] = [
      [isShaped ? 5 : 0, () => this.tune(steps)],
      [isShaped ? 1.5 : 0, () => this.redraw(steps)],
      [isMixed ? 2 : 0.1, () => this.reweigh(steps)],
      [hasUnused && steps.length < this.maxLength ? 5 : 0, () => this.insert(steps, this.stepFor(steps))],
      [hasUnused && isMixed ? 2 : 0, () => this.insert(this.drop(steps), this.stepFor(steps))],
      [hasUnused ? 1 : 0, () => this.toSibling(steps)],
      [isMixed ? 1 : 0, () => this.keepCost(this.drop(steps), steps)],
      [isMixed ? 0.7 : 0, () => this.reorder(steps)],
    ];
    return this.random.weighted(sorts, ([weight]) => weight)[1];
  }

  crossover(head: Step[], tail: Step[]): Step[] {
    const steps = splice(head, 1 + this.random.int(head.length), tail, this.random.int(tail.length));
    return this.keepCost(steps.slice(0, this.maxLength), head);
  }

  /** Changes one step's parameters a little: all of them, or a few. */
  tune(steps: Step[]): Step[] {
    const { random } = this;
    const at = this.shapedPlace(steps);
    const spec = this.priors.spec(steps[at]);
    const [size, share] = [random.pick(TUNING_SIZES), random.pick([0.5, 1])];
    const certain = this.shapeParameter(spec);
    const tuned = mapParameters(steps[at], [spec], (unit, parameter) => {
      if (parameter.nominal) return parameter === certain ? toUnit(parameter, this.drawValue(parameter)) : unit;
      return parameter === certain || random.chance(share) ? unit + size * random.normal() : unit;
    });
    return this.keepCost(steps.with(at, tuned), steps);
  }

  /** Adds a step, and weakens the others to make room for it. A full recipe loses one first. */
  insert(steps: Step[], step: Step, cost = this.random.between(JOINING_COST.least, JOINING_COST.most)): Step[] {
    const others = steps.filter(({ operator }) => operator !== step.operator);
    const kept = others.length < this.maxLength ? others : this.drop(others);
    const joining = this.priors.atCost([step], kept.length > 0 ? cost : 1);
    const total = Math.max(1, this.priors.cost(steps));
    const room = this.withinCost(kept, total - this.priors.cost(joining));
    return room.toSpliced(this.random.int(room.length + 1), 0, ...joining);
  }

  /** A step of an operator that the recipe lacks; more often one that does much alone for its cost. */
  stepFor(steps: Step[], operators = this.priors.operators): Step {
    const { priors, random } = this;
    const weightOf = (spec: OperatorSpec): number =>
      steps.some(({ operator }) => operator === spec.name)
        ? 0
        : (priors.gain(spec.name) * clamp(priors.reach(spec), 1, 2)) ** 1.5;
    const spec = random.weighted(operators, weightOf);
    const proven = priors.record(spec.name)?.best.step;
    return proven && random.chance(PROVEN_SHARE) ? proven : this.drawStep(spec);
  }

  /** A new step. Each parameter of `like`, if it is given, is kept or drawn anew by the toss of a coin. */
  drawStep({ name, parameters }: OperatorSpec, like?: Step): Step {
    const values = parameters.map((each) => [
      each.name,
      like && this.random.chance(0.5) ? like.parameters[each.name] : this.drawValue(each),
    ]);
    return { operator: name, parameters: Object.fromEntries(values) };
  }

  private drawValue(parameter: ParameterSpec): number {
    if (parameter.nominal) return parameter.min + this.random.int(parameter.max - parameter.min + 1);
    const isRound = parameter.weakest === undefined && this.random.chance(ROUND_VALUES.share);
    return fromUnit(parameter, isRound ? this.random.pick(ROUND_VALUES.units) : this.random.next());
  }

  private redraw(steps: Step[]): Step[] {
    const at = this.shapedPlace(steps);
    if (this.priors.spec(steps[at]).parameters.length === 0) return steps;
    const { operator, parameters } = steps[at];
    const parameter = this.shapeParameter(this.priors.spec(steps[at]));
    const redrawn = { ...parameters, [parameter.name]: this.drawValue(parameter) };
    return this.keepCost(steps.with(at, { operator, parameters: redrawn }), steps);
  }

  private reweigh(steps: Step[]): Step[] {
    const at = this.random.int(steps.length);
    const factor = Math.exp(this.random.pick([-1, 1]) * this.random.between(0.15, 0.6));
    const reweighed = steps.with(at, scaleStep(steps[at], factor, [this.priors.spec(steps[at])]));
    return steps.length > 1 ? this.keepCost(reweighed, steps) : reweighed;
  }

  /** Swaps an operator for another of its family, which takes over the parameters that both have. */
  private toSibling(steps: Step[]): Step[] {
    const at = this.random.int(steps.length);
    const own = this.priors.spec(steps[at]);
    const unused = this.priors.operators.filter(({ name }) => !steps.some(({ operator }) => operator === name));
    const siblings = unused.filter(({ family }) => family === own.family);
    const step = this.stepFor(steps, siblings.length > 0 ? siblings : unused);
    const replacement = mapParameters(step, [this.priors.spec(step)], (unit, parameter) => {
      const isShared = own.parameters.some(({ name, unit }) => name === parameter.name && unit === parameter.unit);
      return isShared && parameter.weakest === undefined
        ? toUnit(parameter, steps[at].parameters[parameter.name])
        : unit;
    });
    return steps.with(at, this.priors.atCost([replacement], Math.max(CHEAP, this.priors.cost([steps[at]])))[0]);
  }

  private reorder(steps: Step[]): Step[] {
    const from = this.random.int(steps.length);
    const to = (from + 1 + this.random.int(steps.length - 1)) % steps.length;
    return steps.toSpliced(from, 1).toSpliced(to, 0, steps[from]);
  }

  /** The lesser of two steps goes. */
  private drop(steps: Step[]): Step[] {
    const drawn = [this.random.pick(steps), this.random.pick(steps)];
    const [lesser] = ranked(drawn, (step) => -this.priors.gain(step.operator) * this.priors.relativeStrength(step));
    return steps.filter((step) => step !== lesser);
  }

  private shapedPlace(steps: Step[]): number {
    const weightOf = (step: Step): number =>
      (0.01 + freedomOf(this.priors.spec(step))) * (0.1 + this.priors.relativeStrength(step));
    return steps.indexOf(this.random.weighted(steps, weightOf));
  }

  /** A lone strength is the repair's to set, so any other parameter is preferred. */
  private shapeParameter({ parameters }: OperatorSpec): ParameterSpec {
    const shapes = parameters.filter(({ weakest }) => weakest === undefined);
    return this.random.pick(parameters.length - shapes.length === 1 && shapes.length > 0 ? shapes : parameters);
  }

  private keepCost(steps: Step[], before: Step[]): Step[] {
    return this.withinCost(steps, this.priors.cost(before));
  }

  private withinCost(steps: Step[], cost: number): Step[] {
    const { priors } = this;
    const isFixed = (step: Step): boolean =>
      priors.spec(step).ungated === true || (priors.relativeStrength(step) > 0.9 && priors.cost([step]) < CHEAP);
    const free = steps.filter((step) => !isFixed(step));
    const scaled = priors.atCost(free, Math.max(CHEAP, cost - priors.cost(steps.filter(isFixed))));
    return steps.map((step) => scaled[free.indexOf(step)] ?? step);
  }
}
