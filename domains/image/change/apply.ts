import { LEAST_FIDELITY } from '../../../core/recipes/gate.js';
import { limitsOf, type ParameterValues, type Step } from '../../../core/recipes/operator.js';
import { clamp } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { Random } from '../../../core/util/random.js';
import { type Border, type Image, type ImageShape, valueCount } from '../image.js';
import type { Address } from '../wasm/loops.js';
import { copy, read, reserve, withWorkspace, write } from '../wasm/workspace.js';
import { fitDonor } from './operators/donor.js';
import { createMove, STILL } from './operators/kernels/move.js';
import type { GeometryOperator, ImageOperator, PixelOperator } from './operators/types.js';
import { listed } from './operators/words.js';
import { ssimAt } from './ssim.js';

export interface ImageInput {
  image: Image;
  /** Names this sample's random draws. Derive it from the run's seed and the sample's content. */
  seed: number;
  /** Another sample, of any width and height. Only operators that paste it call this. */
  donor: () => Image;
}

export interface ChangedImage {
  image: Image;
  /** SSIM against the original moved by the recipe's geometry alone. Never 0, which would mean a broken hard rule. */
  fidelity: number;
}

interface BoundStep<Operator extends ImageOperator> {
  operator: Operator;
  parameters: ParameterValues;
}

/** Steps in the order in which they are applied. */
interface Plan {
  moves: BoundStep<GeometryOperator>[];
  changes: BoundStep<PixelOperator>[];
}

/** The share of a range by which arithmetic on a value may overshoot an end. */
const ROUNDING_SLACK = 1e-9;

/** A value for each of the operator's parameters, within its limits. */
function checkedParameters(operator: ImageOperator, given: ParameterValues): ParameterValues {
  const entries = operator.parameters.map((spec) => {
    const { name, unit, absent } = spec;
    const [min, max] = limitsOf(spec);
    const value = given[name] ?? absent;
    const slack = (max - min) * ROUNDING_SLACK;
    if (typeof value === 'number' && value >= min - slack && value <= max + slack) return [name, value];
    throw new UserError(
      `The recipe's ${operator.name} has ${name} = ${value}. Give it a number from ${min} to ${max} (${unit}).`,
    );
  });
  return Object.fromEntries(entries);
}

function planSteps(steps: Step[], operators: ImageOperator[]): Plan {
  const plan: Plan = { moves: [], changes: [] };
  const used = new Set<string>();
  for (const { operator: name, parameters: given } of steps) {
    const operator = operators.find((candidate) => candidate.name === name);
    if (!operator) {
      throw new UserError(
        `The recipe uses the unknown image operator "${name}". If it is your own, name its module in AEB_OPERATORS.`,
      );
    }
    // A repeat would stack past the range that keeps the image recognisable.
    if (used.has(name)) throw new UserError(`The recipe uses ${name} twice. Keep one of the two steps.`);
    used.add(name);
    const parameters = checkedParameters(operator, given);
    if ('motion' in operator) plan.moves.push({ operator, parameters });
    else plan.changes.push({ operator, parameters });
  }
  plan.moves.sort((a, b) => a.operator.order - b.operator.order);
  return plan;
}

/** Prepares once for each shape in the batch, takes the images one by one, and keeps their order. */
function byShape<Result>(
  inputs: ImageInput[],
  prepare: (shape: ImageShape) => (input: ImageInput) => Result,
): Result[] {
  const groups = new Map<string, number[]>();
  inputs.forEach(({ image }, index) => {
    const key = `${image.width} ${image.height} ${image.channels}`;
    const group = groups.get(key);
    if (group) group.push(index);
    else groups.set(key, [index]);
  });
  const results = new Array<Result>(inputs.length);
  for (const indices of groups.values()) {
    const { width, height, channels } = inputs[indices[0]].image;
    withWorkspace(() => {
      const work = prepare({ width, height, channels });
      for (const index of indices) results[index] = work(inputs[index]);
    });
  }
  return results;
}

/** All the geometry, as one resampling. */
function prepareMove({ moves }: Plan, shape: ImageShape, border: Border): (pixels: Address) => void {
  if (moves.length === 0) return () => {};
  const motion = { ...STILL };
  for (const { operator, parameters } of moves) Object.assign(motion, operator.motion(parameters));
  const move = createMove(motion, shape, border);
  return (pixels) => withWorkspace(() => move(pixels));
}

const applies = ({ needsColour }: ImageOperator, channels: number): boolean => !needsColour || channels === 3;

function prepareChanges({ changes }: Plan, shape: ImageShape): (pixels: Address, input: ImageInput) => void {
  const prepared = changes
    .filter(({ operator }) => applies(operator, shape.channels))
    .map(({ operator, parameters }) => ({ name: operator.name, change: operator.prepare(parameters, shape) }));
  return (pixels, { seed, donor }) => {
    for (const { name, change } of prepared)
      withWorkspace(() => change(pixels, { random: new Random(seed, name), donor: () => fitDonor(donor(), shape) }));
  };
}

function readImage(pixels: Address, shape: ImageShape): Image {
  const { width, height, channels } = shape;
  return { width, height, channels, data: read(pixels, valueCount(shape)) };
}

/** Applies a recipe's steps. An image's result depends on its own input alone, and no input is written to. */
export async function changePixels(
  inputs: ImageInput[],
  steps: Step[],
  operators: ImageOperator[],
  border: Border = 'mirror',
): Promise<Image[]> {
  const plan = planSteps(steps, operators);
  return byShape(inputs, (shape) => {
    const [move, change] = [prepareMove(plan, shape, border), prepareChanges(plan, shape)];
    const pixels = reserve(valueCount(shape));
    return (input) => {
      write(pixels, input.image.data);
      move(pixels);
      change(pixels, input);
      return readImage(pixels, shape);
    };
  });
}

/** The pixels of `changePixels`, each with its fidelity. */
export async function changeImages(
  inputs: ImageInput[],
  steps: Step[],
  operators: ImageOperator[],
  border: Border = 'mirror',
): Promise<ChangedImage[]> {
  const plan = planSteps(steps, operators);
  return byShape(inputs, (shape) => {
    const [move, change] = [prepareMove(plan, shape, border), prepareChanges(plan, shape)];
    const [pixels, reference] = [reserve(valueCount(shape)), reserve(valueCount(shape))];
    return (input) => {
      write(pixels, input.image.data);
      move(pixels);
      if (plan.changes.length === 0) return { image: readImage(pixels, shape), fidelity: 1 };
      copy(pixels, reference, valueCount(shape));
      change(pixels, input);
      return { image: readImage(pixels, shape), fidelity: clamp(ssimAt(reference, pixels, shape), LEAST_FIDELITY, 1) };
    };
  });
}

/** The steps as a sentence without a full stop, in the order in which they are applied. */
export function describeSteps(steps: Step[], operators: ImageOperator[], channels: 1 | 3 = 3): string {
  const { moves, changes } = planSteps(steps, operators);
  const sentence = [moves, changes.filter(({ operator }) => applies(operator, channels))]
    .filter((stage) => stage.length > 0)
    .map((stage) => listed(stage.map(({ operator, parameters }) => operator.describe(parameters, { channels }))))
    .join(', then ');
  return sentence ? sentence[0].toUpperCase() + sentence.slice(1) : 'Leave the image unchanged';
}
