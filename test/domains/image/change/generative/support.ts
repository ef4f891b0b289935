import { range } from '../../../../../core/util/arrays.js';
import { Random } from '../../../../../core/util/random.js';
import { npyFile } from '../../../../support/image-data.js';
import { classifier, colourOf, node, onnxFile, value, weight } from '../../../../support/onnx-models.js';

// Two classes of plain colours. The model under test goes mostly by red, and the referee by blue alone.
// The latent code's three numbers shift red, green and blue by these many levels.
const SHIFTS = [2.5, 1, 0.5];
const PIXELS = 64;

interface Networks {
  signed?: boolean;
  batch?: number | string;
  layout?: 'nchw' | 'nhwc';
  classInput?: 'one-hot' | 'index' | 'none';
}

export function generator({
  signed = false,
  batch = 'batch',
  layout = 'nchw',
  classInput = 'one-hot',
}: Networks = {}): Uint8Array {
  const channelOf = (i: number): number => (layout === 'nchw' ? Math.floor(i / PIXELS) : i % 3);
  const matrix = (name: string, colours: number[][], offset = 0): object => {
    const values = colours.flatMap((colour) =>
      range(3 * PIXELS).map((i) => colour[channelOf(i)] / (signed ? 127.5 : 255) + offset),
    );
    return weight(name, [colours.length, 3 * PIXELS], Float32Array.from(values));
  };
  const shape = layout === 'nchw' ? [3, 8, 8] : [8, 8, 3];
  const classes = {
    'one-hot': [[value('label', 'float32', [batch, 2])], node('MatMul', ['label', 'colours'], 'plain')],
    index: [[value('y', 'int64', [batch])], node('Gather', ['colours', 'y'], 'plain')],
    none: [[], node('ReduceMean', ['colours'], 'plain', { axes: [0] })],
  }[classInput] as [object[], object];
  return onnxFile({
    inputs: [...classes[0], value('z', 'float32', [batch, 3])],
    weights: [
      matrix(
        'shifts',
        range(3).map((own) => SHIFTS.map((shift, channel) => (channel === own ? shift : 0))),
      ),
      matrix('colours', range(2).map(colourOf), signed ? -1 : 0),
      weight('shape', [4], BigInt64Array.from([-1, ...shape], BigInt)),
    ],
    nodes: [
      classes[1],
      node('MatMul', ['z', 'shifts'], 'shifted'),
      node('Add', ['plain', 'shifted'], 'flat'),
      node('Reshape', ['flat', 'shape'], 'image'),
    ],
    outputs: [value('image', 'float32', [batch, ...shape])],
  });
}

/** The generator's inverse. */
export function encoder(): Uint8Array {
  return onnxFile({
    inputs: [value('image', 'float32', ['batch', 3, 8, 8]), value('label', 'int64', ['batch'])],
    weights: [
      weight(
        'colours',
        [2, 3],
        Float32Array.from(range(2).flatMap(colourOf), (level) => level / 255),
      ),
      weight(
        'shifts',
        [3],
        Float32Array.from(SHIFTS, (level) => level / 255),
      ),
    ],
    nodes: [
      node('ReduceMean', ['image'], 'colour', { axes: [2, 3], keepdims: 0 }),
      node('Gather', ['colours', 'label'], 'plain'),
      node('Sub', ['colour', 'plain'], 'log_variance'),
      node('Div', ['log_variance', 'shifts'], 'mu'),
    ],
    outputs: [value('log_variance', 'float32', ['batch', 3]), value('mu', 'float32', ['batch', 3])],
  });
}

/** Plain pictures whose red and green vary as the generator's do. One pixel tells them apart. */
function data(count: number): Record<string, Uint8Array> {
  const random = new Random('generative');
  const pixels = range(count).flatMap((n) => {
    const colour = colourOf(n % 2).map((level, channel) =>
      Math.round(level + (channel < 2 ? SHIFTS[channel] * random.normal() : 0)),
    );
    return range(3 * PIXELS).map((i) => colour[i % 3] + (i === 1 ? (n % 16) - 8 : 0));
  });
  return {
    'x_test.npy': npyFile('|u1', [count, 8, 8, 3], Uint8Array.from(pixels)),
    'y_test.npy': npyFile(
      '|u1',
      [count],
      Uint8Array.from(range(count), (n) => n % 2),
    ),
  };
}

export const referee = (rotation = 0): Uint8Array =>
  classifier({ classes: 2, rotation, colour: (label) => [0, 0, colourOf(label)[2]] })['model.onnx'];

export const FILES = {
  ...classifier({ classes: 2 }),
  ...data(240),
  'generator.onnx': generator(),
  'encoder.onnx': encoder(),
  'referee.onnx': referee(),
};

export const GENERATIVE = { generator: 'generator.onnx', referee: 'referee.onnx' };
