import { isGated } from '../../recipes/gate.js';
import type { OperatorSpec, Step } from '../../recipes/operator.js';
import { gateIn } from '../space.js';
import { type Emitter, withoutParents } from './emitter.js';

/** Of the places. It falls with each generation. */
const SHARE = { first: 0.55, decay: 0.85, least: 0.12 };
/** How many steps the surrogate chooses from. */
const SCREENED = 8;

/** New single steps, untried operators first. They keep the search from settling on one family. */
export const singleSteps: Emitter = ({ number, space, random, population, priors, mutator, screen }) => {
  const untried = random.shuffled(space.operators.filter(({ name }) => !priors.record(name)));
  const weightOf = (spec: OperatorSpec): number =>
    priors.drawWeight(spec) / (priors.record(spec.name)?.tries || 1) ** 0.3;
  const stepsOf = (spec: OperatorSpec): Step[] => {
    const steps = [mutator.drawStep(spec, random.chance(0.5) ? priors.record(spec.name)?.best.step : undefined)];
    if (space.settings.repair === false) return steps;
    return priors.atCost(steps, isGated(steps, gateIn(space)) ? 1 : Infinity);
  };
  return {
    draw: () => {
      const { first, decay, least } = SHARE;
      const share = Math.max(untried.length > 0 ? first / 2 : least, first * decay ** (number - 2));
      if (population.length > 0 && !random.chance(share)) return null;
      const spec = untried.pop() ?? random.weighted(space.operators, weightOf);
      const { steps, ...forecast } = screen(() => stepsOf(spec), SCREENED);
      return { ...withoutParents({ steps }, 'random'), ...forecast };
    },
  };
};
