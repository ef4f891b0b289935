import { expect, onTestFinished, test } from 'vitest';
import { scoreOutput } from '../../../core/samples/tensors.js';
import { chunks, range } from '../../../core/util/arrays.js';
import { loadOnnx } from '../../../models/onnx/session.js';
import { ELEMENT, node, onnxFile, value, weight, zipMapModel } from '../../support/onnx-models.js';
import { expectRefusal, fileWith } from '../../support/scratch-files.js';

/** Runs rows of three numbers through a model that only reshapes them. */
async function throughReshape(batch: number | string, shape: number[], samples: number): Promise<number[][]> {
  const model = onnxFile({
    inputs: [value('x', 'float32', [batch, 3])],
    weights: [weight('shape', [shape.length], BigInt64Array.from(shape, BigInt))],
    nodes: [node('Reshape', ['x', 'shape'], 'y')],
    outputs: [
      value(
        'y',
        'float32',
        shape.map((_, axis) => `axis${axis}`),
      ),
    ],
  });
  const session = await loadOnnx(fileWith('model.onnx', model), 'model');
  onTestFinished(() => session.close());
  const rows = await session.rows({ x: { data: Float32Array.from(range(3 * samples)), shape: [samples, 3] } }, 'y');
  return rows.map((row) => [...row]);
}

test.each<[string, number | string, number[]]>([
  ['a free batch', 'batch', [-1, 3]],
  ['a batch of 4', 4, [4, 3]],
  ['a batch larger than the data', 16, [16, 3]],
  ['scores with axes of length 1', 'batch', [-1, 3, 1, 1]],
  ['a batch of 1 that is squeezed away', 1, [3]],
  ['a free batch that only runs with 1', 'batch', [1, 3]],
  ['a free batch that is flattened into one row', 'batch', [1, -1]],
  ['a free batch that is not the first axis of the output', 'batch', [3, -1]],
])('%s gives each sample its own row', async (_, batch, shape) => {
  expect(await throughReshape(batch, shape, 10)).toEqual(chunks(range(30), 3));
});

test('a fixed batch whose output has no row for each sample is refused', () =>
  expectRefusal(throughReshape(3, [1, 9], 3), /shape \[1, 9\], not one score for each class/));

test('an operator that ONNX Runtime lacks is refused by name', () => {
  const model = onnxFile({
    inputs: [value('x', 'float32', [1])],
    nodes: [node('Homemade', ['x'], 'y')],
    outputs: [value('y', 'float32', [1])],
  });
  return expectRefusal(loadOnnx(fileWith('model.onnx', model), 'mine'), /cannot load mine.*Homemade/s);
});

test('the scores are the only float output, or the one named like scores, or the one asked for', () => {
  const pick = (types: Record<string, string>, wanted?: string): string =>
    scoreOutput(
      { inputs: [], outputs: Object.entries(types).map(([name, type]) => ({ name, type, shape: [] })) },
      'm',
      wanted,
    );
  expect(pick({ label: 'int64', y: 'float32' })).toBe('y');
  expect(pick({ features: 'float32', aux_logits: 'float32', logits: 'float32' })).toBe('logits');
  expect(pick({ a: 'float32', logits: 'float32' }, 'a')).toBe('a');
  expect(() => pick({ a: 'float32', b: 'float32' })).toThrow(/Set "output"/);
  expect(() => pick({ prediction: 'int64' })).toThrow(/no output with class scores/);
});

async function opened(model: Uint8Array): ReturnType<typeof loadOnnx> {
  const session = await loadOnnx(fileWith('model.onnx', model), 'model');
  onTestFinished(() => session.close());
  return session;
}

test.each([[[0, 1, 2]], [['low', 'mid', 'high']]])(
  'a ZipMap with the keys %j gives its rows of scores',
  async (classes) => {
    const session = await opened(zipMapModel(classes));
    const output = scoreOutput(session.signature, 'model');
    const rows = await session.rows({ X: { data: Float32Array.from(range(6)), shape: [2, 3] } }, output);
    expect([output, ...rows.map((row) => [...row])]).toEqual(['output_probability', [0, 1, 2], [3, 4, 5]]);
  },
);

test('each input gets the type that the model declares, also in a padded batch', async () => {
  const types = ['string', 'int64', 'int32', 'float64'] as const;
  const session = await opened(
    onnxFile({
      inputs: types.map((type) => value(type, type, [2, 1])),
      nodes: [
        ...types.map((type) => node('Cast', [type], `${type} as float`, { to: ELEMENT.float32 })),
        node(
          'Concat',
          types.map((type) => `${type} as float`),
          'y',
          { axis: 1 },
        ),
      ],
      outputs: [value('y', 'float32', [2, 4])],
    }),
  );
  const given = [['1.5', '2.5', '3.5'], Int32Array.of(1, 2, 3), BigInt64Array.of(4n, 5n, 6n), Float32Array.of(7, 8, 9)];
  const feeds = Object.fromEntries(types.map((type, i) => [type, { data: given[i], shape: [3, 1] }]));
  expect((await session.rows(feeds, 'y')).map((row) => [...row])).toEqual([
    [1.5, 1, 4, 7],
    [2.5, 2, 5, 8],
    [3.5, 3, 6, 9],
  ]);
});

test('a plain call takes inputs that share no batch, and names the shapes that do not fit', async () => {
  const session = await opened(
    onnxFile({
      inputs: [value('a', 'float32', ['n', 'k']), value('b', 'float32', ['l', 'm'])],
      nodes: [node('MatMul', ['a', 'b'], 'y')],
      outputs: [value('y', 'float32', ['n', 'm'])],
    }),
  );
  const a = { data: Float32Array.of(1, 2), shape: [1, 2] };
  const { y } = await session.run({ a, b: { data: Float32Array.of(3, 4), shape: [2, 1] } });
  expect([y.shape, [...y.data]]).toEqual([[1, 1], [11]]);
  await expectRefusal(session.run({ a, b: a }), /does not run on input of shape \[1, 2\], \[1, 2\]/);
});
