import { LEAST_FIDELITY } from '../../../core/recipes/gate.js';
import { limitsOf, type OperatorSpec, type ParameterValues, type Step } from '../../../core/recipes/operator.js';
import type { Geometry } from '../../../core/samples/geometry.js';
import { clamp, groupBy } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { asSentence } from '../../../core/util/format.js';
import { Random } from '../../../core/util/random.js';
import type { ChangeInput } from '../../domain.js';
import type { Changed } from '../../operators.js';
import { type Border, type Image, type ImageShape, valueCount } from '../image.js';
import { resample, type Span } from '../preprocess/resize.js';
import type { Address } from '../wasm/loops.js';
import { copy, read, reserve, withWorkspace, write } from '../wasm/workspace.js';
import { createMove, type Motion, MotionGeometry, STILL } from './operators/kernels/move.js';
import type { GeometryDefinition, ImageOperator, PixelDefinition } from './operators/types.js';
import { listed } from './operators/words.js';
import { ssimAt } from './ssim.js';

export type ImageInput = Pick<ChangeInput<Image>, 'sample' | 'seed' | 'donor'>;

/** Steps in the order in which they are applied. */
interface Plan {
  moves: { operator: GeometryDefinition; parameters: ParameterValues }[];
  changes: { operator: PixelDefinition & OperatorSpec; parameters: ParameterValues }[];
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
  const placeOf = ({ name }: GeometryDefinition): number => operators.findIndex((each) => each.name === name);
  plan.moves.sort((a, b) => placeOf(a.operator) - placeOf(b.operator));
  return plan;
}

/** All the geometry, as one resampling. Null where there is none. */
function motionOf({ moves }: Plan): Motion | null {
  if (moves.length === 0) return null;
  return Object.assign({ ...STILL }, ...moves.map(({ operator, parameters }) => operator.motion(parameters)));
}

/** The donor, scaled to cover the shape and cropped about its centre. Both have the channels of one view. */
function fitDonor(donor: Image, { width, height }: ImageShape): Image {
  const scale = Math.max(width / donor.width, height / donor.height);
  const middle = (side: number, kept: number): Span => {
    const resized = Math.round(side * scale);
    return { resized, kept, offset: (resized - kept) >> 1 };
  };
  return resample(donor, middle(donor.width, width), middle(donor.height, height), 'bilinear');
}

const applies = ({ needsColour }: PixelDefinition, channels: number): boolean => !needsColour || channels === 3;

function prepareChanges({ changes }: Plan, shape: ImageShape): (pixels: Address, input: ImageInput) => void {
  const prepared = changes
    .filter(({ operator }) => applies(operator, shape.channels))
    .map(({ operator, parameters }) => ({ name: operator.name, change: operator.prepare(parameters, shape) }));
  return (pixels, { seed, donor }) => {
    for (const { name, change } of prepared)
      withWorkspace(() => change(pixels, { random: new Random(seed, name), donor: () => fitDonor(donor(), shape) }));
  };
}

/** Where the occluding steps let less than half of a picture through, which shows on a black and a white one. */
function withCover(geometry: Geometry | undefined, input: ImageInput, occlusions: Plan['changes']): Geometry {
  const { width, height, channels } = input.sample;
  const blank = (level: number): ImageInput => ({
    ...input,
    sample: { width, height, channels, data: new Uint8Array(width * height * channels).fill(level) },
  });
  let painted: Uint8Array[] | undefined;
  return {
    forward: (point) => geometry?.forward(point) ?? point,
    backward: (point) => geometry?.backward(point) ?? point,
    covers([x, y]) {
      painted ??= applyPlan([blank(0), blank(255)], { moves: [], changes: occlusions }, 'black', false).map(
        ({ sample }) => sample.data,
      );
      const at =
        (clamp(Math.floor(y * height), 0, height - 1) * width + clamp(Math.floor(x * width), 0, width - 1)) * channels;
      return painted[1][at] - painted[0][at] < 128;
    },
  };
}

/** Prepares once for each shape in the batch, and keeps the images' order. Unless `measures`, each fidelity is 1. */
function applyPlan(inputs: ImageInput[], plan: Plan, border: Border, measures: boolean): Changed<Image>[] {
  const results = new Array<Changed<Image>>(inputs.length);
  const shapes = groupBy(inputs.entries(), ([, { sample }]) => `${sample.width} ${sample.height} ${sample.channels}`);
  const motion = motionOf(plan);
  const occlusions = plan.changes.filter(({ operator }) => operator.family === 'occlusion');
  for (const group of shapes.values()) {
    const { width, height, channels } = group[0][1].sample;
    const shape = { width, height, channels };
    const length = valueCount(shape);
    const geometry = motion ? new MotionGeometry(motion, shape) : undefined;
    withWorkspace(() => {
      const [move, change] = [motion && createMove(motion, shape, border), prepareChanges(plan, shape)];
      const [pixels, reference] = [reserve(length), measures && plan.changes.length > 0 ? reserve(length) : null];
      for (const [index, input] of group) {
        write(pixels, input.sample.data);
        if (move) withWorkspace(() => move(pixels));
        if (reference) copy(pixels, reference, length);
        change(pixels, input);
        // Never 0, which would mean a broken hard rule.
        const fidelity = reference ? clamp(ssimAt(reference, pixels, shape), LEAST_FIDELITY, 1) : 1;
        results[index] = {
          sample: { width, height, channels, data: read(pixels, length) },
          fidelity,
          geometry: occlusions.length > 0 ? withCover(geometry, input, occlusions) : geometry,
        };
      }
    });
  }
  return results;
}

/** Applies a recipe's steps. An image's result depends on its own input alone, and no input is written to. */
export async function changePixels(
  inputs: ImageInput[],
  steps: Step[],
  operators: ImageOperator[],
  border: Border = 'mirror',
): Promise<Image[]> {
  return applyPlan(inputs, planSteps(steps, operators), border, false).map(({ sample }) => sample);
}

/** The same pixels, each with its SSIM against the original moved by the recipe's geometry alone. */
export async function changeImages(
  inputs: ImageInput[],
  steps: Step[],
  operators: ImageOperator[],
  border: Border = 'mirror',
): Promise<Changed<Image>[]> {
  return applyPlan(inputs, planSteps(steps, operators), border, true);
}

/** The steps as a sentence without a full stop, in the order in which they are applied. */
export function describeSteps(steps: Step[], operators: ImageOperator[], channels: 1 | 3 = 3): string {
  const { moves, changes } = planSteps(steps, operators);
  const stages = [moves, changes.filter(({ operator }) => applies(operator, channels))]
    .filter((stage) => stage.length > 0)
    .map((stage) => listed(stage.map(({ operator, parameters }) => operator.describe(parameters, { channels }))));
  return asSentence(stages) || 'Leave the image unchanged';
}
