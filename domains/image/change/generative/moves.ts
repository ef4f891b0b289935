import type { OperatorSpec, ParameterSpec, ParameterValues, Step } from '../../../../core/recipes/operator.js';
import { specOf } from '../../../../core/recipes/recipe.js';
import { range, ranked } from '../../../../core/util/arrays.js';
import { plainSpec } from '../../../operators.js';
import { figure, percent } from '../operators/words.js';
import { type BoundaryMove, NEAREST_CLASSES } from './boundary.js';
import { lengthOf, shortened } from './latent-space.js';
import type { GenerativeSetup } from './setup.js';

type Limits = Pick<GenerativeSetup, 'axes' | 'radius' | 'isConditional' | 'minFidelity'>;

interface LatentOperator extends OperatorSpec {
  /** The move for a code at these coordinates. */
  move(values: ParameterValues, from: number[]): number[];
}

const DEVIATIONS = 'standard deviations';
const CODE = 'latent-code';
const BOUNDARY = 'latent-rival';
const CODE_RANGE = 2.5;
/** A stronger pull would make a class's pictures so alike that held-out ones prove nothing. */
const MOST_PULL = 70;
const AXES_NAMED = 3;

const signed = (value: number): string => `${value < 0 ? '-' : '+'}${figure(value)}`;

function largestOf(vector: number[]): string {
  const largest = ranked(range(vector.length), (axis) => Math.abs(vector[axis])).slice(0, AXES_NAMED);
  const named = largest
    .filter((axis) => vector[axis] !== 0)
    .map((axis) => `${signed(vector[axis])} on axis ${axis + 1}`);
  return [...named, ...(vector.filter(Boolean).length > AXES_NAMED ? ['less on others'] : [])].join(', ');
}

/** No parameter is marked as a strength: the oracle's confidence does not fall steadily as a move grows. */
function operatorsOf({ axes, radius, isConditional }: Limits): LatentOperator[] {
  const perAxis = (unit: string, most: number): ParameterSpec[] =>
    range(axes, 1).map((axis) => ({ name: `axis${axis}`, unit, min: -most, max: most }));
  const vectorOf = (values: ParameterValues): number[] => range(axes, 1).map((axis) => values[`axis${axis}`]);
  const directed = (values: ParameterValues): number[] => {
    const vector = vectorOf(values);
    const factor = values.length / (lengthOf(vector) || 1);
    return vector.map((value) => value * factor);
  };
  const direction: LatentOperator = {
    name: 'latent-direction',
    family: 'direction',
    resembles: [],
    parameters: [{ name: 'length', unit: DEVIATIONS, min: radius / 4, max: radius }, ...perAxis('weight', 1)],
    move: directed,
  };
  const code: LatentOperator = {
    name: CODE,
    family: 'code',
    resembles: [],
    parameters: [{ name: 'pull', unit: '%', min: 10, max: MOST_PULL }, ...perAxis(DEVIATIONS, CODE_RANGE)],
    move: (values, from) => vectorOf(values).map((to, axis) => ((to - from[axis]) * values.pull) / 100),
  };
  const boundary: LatentOperator = {
    name: BOUNDARY,
    family: 'rival',
    resembles: [],
    parameters: [
      {
        name: 'rival',
        unit: 'place among the other classes',
        min: 1,
        max: NEAREST_CLASSES.length,
        integer: true,
        nominal: true,
      },
      { name: 'reserve', unit: "% of the way from the gate to the referee's certainty", min: 0, max: 50 },
    ],
    // Its move depends on the pictures, so the editor makes it.
    move: (_, from) => from.map(() => 0),
  };
  const single = range(axes).map(
    (own): LatentOperator => ({
      name: `latent-axis-${own + 1}`,
      family: 'axis',
      resembles: [],
      parameters: [{ name: 'shift', unit: DEVIATIONS, min: -radius, max: radius }],
      move: ({ shift }) => range(axes).map((axis) => (axis === own ? shift : 0)),
    }),
  );
  // Without a class input, one code is of one class.
  return [direction, ...(isConditional ? [code] : []), boundary, ...single];
}

/** The ways in which a recipe moves a latent code. */
export class LatentMoves {
  readonly specs: OperatorSpec[];
  private readonly operators: LatentOperator[];

  constructor(private readonly limits: Limits) {
    this.operators = operatorsOf(limits);
    this.specs = this.operators.map(plainSpec);
  }

  /** The steps' moves added up, and cut to the radius. */
  total(steps: Step[], from: number[]): number[] {
    const moves = steps.map((step) => this.operatorOf(step).move(step.parameters, from));
    return shortened(
      from.map((_, axis) => moves.reduce((total, move) => total + move[axis], 0)),
      this.limits.radius,
    );
  }

  /** What follows the other steps' move, if the recipe has `latent-rival`. */
  boundaryMove(steps: Step[]): BoundaryMove | undefined {
    const values = steps.find(({ operator }) => operator === BOUNDARY)?.parameters;
    const { minFidelity } = this.limits;
    return values && { rank: values.rival - 1, confidence: minFidelity + ((1 - minFidelity) * values.reserve) / 100 };
  }

  describe(steps: Step[]): string {
    const boundaryMove = this.boundaryMove(steps);
    if (!boundaryMove) return this.describeMove(steps);
    const towards = `towards the ${NEAREST_CLASSES[boundaryMove.rank]} other class, while the referee stays ${percent(100 * boundaryMove.confidence)} sure`;
    return steps.length > 1 ? `${this.describeMove(steps)}, then ${towards}` : `Move the latent code ${towards}`;
  }

  private describeMove(steps: Step[]): string {
    const mean = range(this.limits.axes).map(() => 0);
    const pull = steps.find(({ operator }) => operator === CODE)?.parameters.pull;
    // A pull to a code is a pull to the mean code, and a move that is the same for all samples.
    const move = this.total(steps, mean);
    const moving = `${figure(lengthOf(move))} ${DEVIATIONS} (${largestOf(move)})`;
    return `Move the latent code ${pull === undefined ? '' : `up to ${percent(pull)} of the way to the mean, and `}by ${moving}`;
  }

  private operatorOf(step: Step): LatentOperator {
    return specOf(step, this.operators) as LatentOperator;
  }
}
