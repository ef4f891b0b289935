import type { Feeds, TensorData, TensorInfo } from '../../../../core/samples/target.js';
import { batchOf, describeTensor } from '../../../../core/samples/tensors.js';
import { UserError } from '../../../../core/util/errors.js';
import type { Model } from '../../../../models/model.js';
import type { Image, ImageShape } from '../../image.js';
import { SIDE } from '../../image.js';
import { encodeImages } from '../../preprocess/encoding.js';
import { fitToView } from '../../preprocess/fit.js';
import { type InputShape, inputShapeOf } from '../../preprocess/input-shape.js';
import type { PIXEL_RANGES } from './options.js';

export type PixelRange = (typeof PIXEL_RANGES)[number];

/** A network's value is `(level * scale - mean) / std`. */
const LEVELS = {
  unit: { scale: 1 / 255, mean: [0], std: [1] },
  signed: { scale: 1 / 255, mean: [0.5], std: [0.5] },
  bytes: { scale: 1, mean: [0], std: [1] },
};

const CLASS_NAME = /label|class|cond|^[yc]$/i;
const MEAN_NAME = /^(z_?)?(mu|mean)|^z$|^latent|^code/i;

const product = (sizes: (number | null)[]): number => sizes.reduce<number>((total, size) => total * (size ?? 0), 1);
const isInteger = ({ type }: TensorInfo): boolean => type?.startsWith('int') ?? false;

/** A network's main input, and the one for the class if it has one. */
function inputsOf({ name, signature: { inputs } }: Model, main: string): { own: TensorInfo; label?: TensorInfo } {
  if (inputs.length === 1) return { own: inputs[0] };
  const label = inputs.find(isInteger) ?? inputs.find((input) => CLASS_NAME.test(input.name));
  const own = inputs.find((input) => input !== label);
  if (inputs.length === 2 && label && own && (isInteger(label) || product(label.shape.slice(1)) > 0))
    return { own, label };
  throw new UserError(
    `${name} takes ${inputs.map(describeTensor).join(', ')}. Export it with ${main} and, at most, a class: ` +
      'an integer, or a one-hot row of fixed length in an input named "label".',
  );
}

function classFeed(input: TensorInfo | undefined, label: number, model: string): Feeds {
  if (!input) return {};
  const shape = [1, ...input.shape.slice(1).map((size) => size ?? 1)];
  const width = product(shape);
  if (width === 1) return { [input.name]: { data: Int32Array.of(label), shape } };
  if (label >= width)
    throw new UserError(`${model} knows ${width} classes, and the data has more. Pass one for this data.`);
  return { [input.name]: { data: new Float32Array(width).fill(1, label, label + 1), shape } };
}

/**
 * One sample's output. Samples go through singly, since the last bits of a result depend on the size of its batch,
 * and could tip a pixel's rounding.
 */
async function runOne(model: Model, feeds: Feeds, output: string): Promise<{ data: TensorData; shape: number[] }> {
  const size = model.signature.inputs[0].shape[0] ?? 1;
  const padded = Object.entries(feeds).map(([name, { data, shape }]) => [
    name,
    { data: batchOf(data, data.length, 0, size), shape: shape.with(0, size) },
  ]);
  const { data, shape } = (await model.run(Object.fromEntries(padded), [output]))[output];
  return { data: (data as TensorData).subarray(0, data.length / size), shape };
}

/** A network from a latent code, and perhaps a class, to a picture. */
export class Generator {
  readonly latentSize: number;
  readonly isConditional: boolean;
  private readonly inputs: ReturnType<typeof inputsOf>;

  constructor(private readonly model: Model) {
    this.inputs = inputsOf(model, 'a latent code');
    const { own, label } = this.inputs;
    this.latentSize = own.shape.length > 1 && own.type?.startsWith('float') ? product(own.shape.slice(1)) : 0;
    this.isConditional = label !== undefined;
    if (this.latentSize > 0) return;
    throw new UserError(
      `${model.name} takes ${describeTensor(own)}. Export it with a latent code of floats, of fixed size but for the batch.`,
    );
  }

  /** The picture's values as the network gives them, channels interleaved. */
  async values(code: Float32Array, label: number): Promise<ImageShape & { values: Float32Array }> {
    const { model, inputs } = this;
    const [{ name }] = model.signature.outputs;
    const latent = { data: code, shape: [1, ...(inputs.own.shape.slice(1) as number[])] };
    const feeds = { [inputs.own.name]: latent, ...classFeed(inputs.label, label, model.name) };
    const { data, shape } = await runOne(model, feeds, name);
    const { layout, channels, height, width } = this.shapeOf(name, shape);
    const given = Float32Array.from(data as Float32Array);
    const pixels = given.length / channels;
    const values =
      layout === 'nhwc' ? given : given.map((_, i) => given[(i % channels) * pixels + Math.floor(i / channels)]);
    return { channels, height: height as number, width: width as number, values };
  }

  async draw(code: Float32Array, label: number, range: PixelRange): Promise<Image> {
    const { values, ...shape } = await this.values(code, label);
    const { scale, mean, std } = LEVELS[range];
    const levels = new Uint8ClampedArray(values.map((value) => (value * std[0] + mean[0]) / scale));
    return { ...shape, data: new Uint8Array(levels.buffer) };
  }

  private shapeOf(name: string, shape: number[]): InputShape {
    try {
      const inputs = [{ name, type: 'float32' as const, shape }];
      const found = inputShapeOf({ inputs, outputs: [] }, this.model.name);
      if (Math.min(found.height ?? 0, found.width ?? 0) >= SIDE.min) return found;
    } catch {
      // Its message speaks of a classifier's input.
    }
    throw new UserError(
      `The first output of ${this.model.name} has the shape [${shape.join(', ')}], which is no batch of grey or RGB images. ` +
        'Name the decoder as "generator", and the encoder as "encoder".',
    );
  }
}

/** A network from a picture, and perhaps its class, to its latent code. */
export class Encoder {
  private readonly inputs: ReturnType<typeof inputsOf>;
  private readonly shape: InputShape;
  private readonly output: string;

  constructor(private readonly model: Model) {
    this.inputs = inputsOf(model, 'an image');
    this.shape = inputShapeOf({ inputs: [this.inputs.own], outputs: [] }, model.name);
    const { outputs } = model.signature;
    this.output = (outputs.find(({ name }) => MEAN_NAME.test(name)) ?? outputs[0]).name;
  }

  async encode(image: Image, label: number, range: PixelRange): Promise<Float32Array> {
    const { model, inputs } = this;
    const { input, type, layout, channels, height, width } = this.shape;
    const fitted = stretched(image, { channels, height: height ?? image.height, width: width ?? image.width });
    const feeds = encodeImages([fitted], { input, type, layout, channelOrder: 'rgb', ...LEVELS[range] });
    const { data } = await runOne(model, { ...feeds, ...classFeed(inputs.label, label, model.name) }, this.output);
    return Float32Array.from(data as Float32Array);
  }
}

export function stretched(image: Image, { width, height, channels }: ImageShape): Image {
  return fitToView(image, { width, height, channels, resize: [height, width], interpolation: 'bilinear' });
}
