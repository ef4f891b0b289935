import { UserError } from '../../core/errors.js';
import type { ParameterValues, Step } from '../../core/operator.js';
import { Random } from '../../core/random.js';
import type { Image, ImageShape } from './image.js';
import { createMove, STILL } from './operators/kernels/move.js';
import type { BatchOperator, GeometryOperator, ImageOperator, PixelOperator } from './operators/types.js';
import { listed } from './operators/words.js';
import { ssim } from './ssim.js';

export interface ImageInput {
  image: Image;
  /** Names this sample's random draws. Derive it from the run's seed and the sample's content. */
  seed: number;
  /** Another sample of the same shape. Only operators that paste it call this. */
  donor: () => Image;
}

export interface ChangedImage {
  image: Image;
  /** SSIM against the original moved by the recipe's geometry alone, clamped to 0..1. */
  fidelity: number;
}

interface BoundStep<Operator extends ImageOperator> {
  operator: Operator;
  parameters: ParameterValues;
}

/** Steps in the order in which they are applied. */
interface Plan {
  moves: BoundStep<GeometryOperator>[];
  changes: BoundStep<PixelOperator | BatchOperator>[];
}

/** The share of a range by which arithmetic on a value may overshoot an end. */
const ROUNDING_SLACK = 1e-9;

function checkParameters(operator: ImageOperator, parameters: ParameterValues): void {
  for (const { name, min, max, unit } of operator.parameters) {
    const value = parameters[name];
    const slack = (max - min) * ROUNDING_SLACK;
    if (typeof value === 'number' && value >= min - slack && value <= max + slack) continue;
    throw new UserError(
      `The recipe's ${operator.name} has ${name} = ${value}. Give it a number from ${min} to ${max} (${unit}).`,
    );
  }
}

function planSteps(steps: Step[], operators: ImageOperator[]): Plan {
  const plan: Plan = { moves: [], changes: [] };
  const used = new Set<string>();
  for (const { operator: name, parameters } of steps) {
    const operator = operators.find((candidate) => candidate.name === name);
    if (!operator) {
      throw new UserError(
        `The recipe uses the unknown image operator "${name}". If it is your own, name its module in AEB_OPERATORS.`,
      );
    }
    // A repeat would stack past the range that keeps the image recognisable.
    if (used.has(name)) throw new UserError(`The recipe uses ${name} twice. Keep one of the two steps.`);
    used.add(name);
    checkParameters(operator, parameters);
    if ('motion' in operator) plan.moves.push({ operator, parameters });
    else plan.changes.push({ operator, parameters });
  }
  plan.moves.sort((a, b) => a.operator.order - b.operator.order);
  return plan;
}

/** Runs `work` once for each shape in the batch, since kernels are prepared for a shape, and keeps the order. */
async function byShape<Result>(
  inputs: ImageInput[],
  work: (group: ImageInput[], shape: ImageShape) => Promise<Result[]>,
): Promise<Result[]> {
  const groups = new Map<string, number[]>();
  inputs.forEach(({ image }, index) => {
    const key = `${image.width} ${image.height} ${image.channels}`;
    const group = groups.get(key);
    if (group) group.push(index);
    else groups.set(key, [index]);
  });
  const results = new Array<Result>(inputs.length);
  for (const indices of groups.values()) {
    const group = indices.map((index) => inputs[index]);
    const { width, height, channels } = group[0].image;
    for (const [i, result] of (await work(group, { width, height, channels })).entries()) results[indices[i]] = result;
  }
  return results;
}

/** Fresh copies of the inputs' pixels, moved by all the geometry in one resampling. */
function movedCopies(inputs: ImageInput[], shape: ImageShape, { moves }: Plan): Uint8ClampedArray[] {
  const copies = inputs.map(({ image }) => new Uint8ClampedArray(image.data));
  if (moves.length === 0) return copies;
  const motion = { ...STILL };
  for (const { operator, parameters } of moves) Object.assign(motion, operator.motion(parameters));
  copies.forEach(createMove(motion, shape));
  return copies;
}

async function applyChanges(
  batch: Uint8ClampedArray[],
  inputs: ImageInput[],
  shape: ImageShape,
  plan: Plan,
): Promise<void> {
  for (const { operator, parameters } of plan.changes) {
    if (operator.needsColour && shape.channels === 1) continue;
    if ('changeBatch' in operator) {
      await operator.changeBatch(batch, parameters, shape);
      continue;
    }
    const change = operator.prepare(parameters, shape);
    inputs.forEach(({ seed, donor }, i) => {
      change(batch[i], { random: new Random(seed, operator.name), donor });
    });
  }
}

function asImage(pixels: Uint8ClampedArray, { width, height, channels }: ImageShape): Image {
  return { width, height, channels, data: new Uint8Array(pixels.buffer) };
}

/** Applies a recipe's steps. An image's result depends on its own input alone, and no input is written to. */
export async function changePixels(inputs: ImageInput[], steps: Step[], operators: ImageOperator[]): Promise<Image[]> {
  const plan = planSteps(steps, operators);
  return byShape(inputs, async (group, shape) => {
    const batch = movedCopies(group, shape, plan);
    await applyChanges(batch, group, shape, plan);
    return batch.map((pixels) => asImage(pixels, shape));
  });
}

/** The pixels of `changePixels`, each with its fidelity. */
export async function changeImages(
  inputs: ImageInput[],
  steps: Step[],
  operators: ImageOperator[],
): Promise<ChangedImage[]> {
  const plan = planSteps(steps, operators);
  return byShape(inputs, async (group, shape) => {
    const batch = movedCopies(group, shape, plan);
    if (plan.changes.length === 0) return batch.map((pixels) => ({ image: asImage(pixels, shape), fidelity: 1 }));
    const references = group.map(({ image }, i) => (plan.moves.length > 0 ? asImage(batch[i].slice(), shape) : image));
    await applyChanges(batch, group, shape, plan);
    return batch.map((pixels, i) => {
      const image = asImage(pixels, shape);
      return { image, fidelity: Math.min(1, Math.max(0, ssim(references[i], image))) };
    });
  });
}

/** The steps as a sentence without a full stop, in the order in which they are applied. */
export function describeSteps(steps: Step[], operators: ImageOperator[]): string {
  const { moves, changes } = planSteps(steps, operators);
  const sentence = [moves, changes]
    .filter((stage) => stage.length > 0)
    .map((stage) => listed(stage.map(({ operator, parameters }) => operator.describe(parameters))))
    .join(', then ');
  return sentence ? sentence[0].toUpperCase() + sentence.slice(1) : 'Leave the image unchanged';
}
