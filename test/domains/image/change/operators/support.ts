import type { ParameterSpec, Step } from '../../../../../core/recipes/operator.js';
import { Random } from '../../../../../core/util/random.js';
import type { ImageInput } from '../../../../../domains/image/change/apply.js';
import { BUILT_IN } from '../../../../../domains/image/change/operators/index.js';
import { imagePresets } from '../../../../../domains/image/change/operators/presets.js';
import type { ImageOperator } from '../../../../../domains/image/change/operators/types.js';
import type { Image, ImageShape } from '../../../../../domains/image/image.js';

export const RGB_32: ImageShape = { width: 32, height: 32, channels: 3 };

export function imageOf(shape: ImageShape, level: (x: number, y: number, channel: number) => number): Image {
  const { width, height, channels } = shape;
  const levels = new Uint8ClampedArray(width * height * channels).map((_, i) =>
    level(Math.floor(i / channels) % width, Math.floor(i / channels / width), i % channels),
  );
  return { ...shape, data: new Uint8Array(levels) };
}

export function speckled(shape: ImageShape): Image {
  const random = new Random(shape.width, shape.height);
  return imageOf(shape, () => random.int(256));
}

/** Like a photo, it has more coarse detail than fine, and its channels go together. */
function scene(shape: ImageShape, seed: number): Image {
  const random = new Random('scene', seed);
  const tint = [0, 1, 2].map(() => random.between(90, 160));
  const waves = Array.from({ length: 24 }, (_, i) => {
    const frequency = 0.12 * 1.13 ** i;
    const [direction, phase] = [random.between(0, 7), random.between(0, 7)];
    const heights = tint.map(() => Math.min(22, 4 / frequency) * random.between(0.7, 1.3));
    return { u: frequency * Math.cos(direction), v: frequency * Math.sin(direction), phase, heights };
  });
  return imageOf(shape, (x, y, channel) =>
    waves.reduce(
      (sum, { u, v, phase, heights }) => sum + heights[channel] * Math.sin(u * x + v * y + phase),
      tint[channel],
    ),
  );
}

export function inputsOf(images: Image[]): ImageInput[] {
  return images.map((image, i) => ({ sample: image, seed: i, donor: () => images[(i + 1) % images.length] }));
}

export const scenes = (count: number, shape = RGB_32): ImageInput[] =>
  inputsOf(Array.from({ length: count }, (_, i) => scene(shape, i)));

/** Strengths go `share` of the way from their weakest value to their far end; the rest sit near mid-range. */
export function stepAt({ name, parameters }: ImageOperator, share: number): Step {
  const pick = ({ min, max, weakest, integer }: ParameterSpec): number => {
    const value =
      weakest === undefined ? min + 0.4 * (max - min) : weakest + share * ((weakest === max ? min : max) - weakest);
    return integer ? Math.round(value) : value;
  };
  return { operator: name, parameters: Object.fromEntries(parameters.map((spec) => [spec.name, pick(spec)])) };
}

/** The operators of `all`, without the parameters that its recipes leave out. */
export const STORED: ImageOperator[] = BUILT_IN.filter(({ name }) => name in imagePresets([]).all.operators).map(
  (operator) => ({ ...operator, parameters: operator.parameters.filter(({ absent }) => absent === undefined) }),
);

export const withValue = (step: Step, name: string, value: number): Step => ({
  ...step,
  parameters: { ...step.parameters, [name]: value },
});

export const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Signed differences of all values of two batches. */
export const differences = (before: Image[], after: Image[]): number[] =>
  before.flatMap(({ data }, i) => Array.from(data, (level, at) => after[i].data[at] - level));

/** The root mean square difference, in levels. */
export const distance = (before: Image[], after: Image[]): number =>
  Math.sqrt(mean(differences(before, after).map((difference) => difference ** 2)));

export const largestDifference = (before: Image[], after: Image[]): number =>
  differences(before, after).reduce((largest, difference) => Math.max(largest, Math.abs(difference)), 0);
