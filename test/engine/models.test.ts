import { describe, expect, test } from 'vitest';
import { range } from '../../core/util/arrays.js';
import { cleanProbabilities } from '../../engine/jobs/scoring.js';
import { checkAccuracy } from '../../engine/prepare/clean-checks.js';
import {
  type Classifier,
  classifier,
  imagenetLevels,
  node,
  onnxFile,
  pictures,
  value,
  weight,
} from '../support/onnx-models.js';
import { expectRefusal } from '../support/scratch-files.js';
import { baselineOf, cleanAccuracy, engineIn, prepareIn, prepareWith, projectWith, within } from './support.js';

const withSettings = (settings: object) => ({ models: [{ path: 'model.onnx', ...settings }] });
const raw = (level: number): number => level;
const signed = (level: number): number => level / 127.5 - 1;

describe('with no setting', () => {
  test.each<[string, Classifier, RegExp]>([
    ['NCHW from 0 to 1', {}, /8x8 RGB NCHW, scale 1\/255, mean \[0\], std \[1\]/],
    ['NHWC from -1 to 1', { layout: 'nhwc', normalise: signed }, /RGB NHWC, scale 1\/255, mean \[0.5\], std \[0.5\]/],
    ['grey', { grey: true }, /8x8 grey NCHW, scale 1\/255, mean \[0\]/],
    ['grey NHWC', { grey: true, layout: 'nhwc', normalise: raw }, /8x8 grey NHWC, scale 1,/],
    ['uint8', { element: 'uint8', layout: 'nhwc', normalise: raw }, /RGB NHWC, scale 1, mean \[0\]/],
    ['int8', { element: 'int8', normalise: (level) => level - 128 }, /scale 1, mean \[128\]/],
    ['float16', { element: 'float16', normalise: imagenetLevels }, /mean \[0.485, 0.456, 0.406\]/],
    ['float64', { element: 'float64', batch: 3 }, /scale 1\/255, mean \[0\]/],
    ['BGR', { bgr: true }, /BGR NCHW, scale 1\/255, mean \[0\]/],
    ['Caffe', { bgr: true, normalise: (level, c) => level - [103.939, 116.779, 123.68][c] }, /BGR.*mean \[103.939/],
    ['free in size', { side: 'side' }, /8x8 RGB/],
    ['larger than the pictures', { side: 12 }, /12x12 RGB/],
    ['free in name only, for the batch', { tracedShape: [1, 3, 8, 8] }, /8x8 RGB/],
    ['free in name only, for the size', { side: 'side', tracedShape: [1, 3, 224, 224] }, /224x224 RGB/],
    ['in two files', { external: 'weights/model.data' }, /8x8 RGB/],
    ['ending in a softmax', { head: 'softmax' }, /is read as probabilities/],
    ['ending in one logit', { classes: 2, head: 'binary-logit' }, /is read as one binary logit/],
    ['ending in a sigmoid', { classes: 2, head: 'sigmoid' }, /is read as one binary probability/],
  ])('a model that is %s is fed as it expects', async (_, options, note) => {
    const run = await prepareWith({ ...classifier(options), ...pictures({ classes: options.classes }) });
    expect(run.said).toMatch(note);
    expect(await cleanAccuracy(run)).toBe(1);
  });

  test('BGR is found even where RGB would swap the classes cleanly', async () => {
    const colour = (label: number): number[] => (label === 0 ? [200, 90, 30] : [30, 90, 200]);
    const run = await prepareWith({
      ...classifier({ classes: 2, colour, bgr: true }),
      ...pictures({ classes: 2, colour }),
    });
    expect(run.said).toMatch(/BGR/);
    expect(await cleanAccuracy(run)).toBe(1);
  });

  test('a free-size model that only works at 224 gets that size and its normalisation', async () => {
    // The sum over the pixels stands for the mean only at the size that the weights were made for.
    const model = onnxFile({
      inputs: [value('image', 'float32', ['batch', 3, 'height', 'width'])],
      weights: [
        weight('axes', [2], BigInt64Array.of(2n, 3n)),
        weight('matrix', [3, 1], Float32Array.of(100 / 224 ** 2, 0, 0)),
        weight('bias', [1], Float32Array.of((-100 * 46) / 255)),
      ],
      nodes: [
        node('ReduceSum', ['image', 'axes'], 'sums', { keepdims: 0 }),
        node('Gemm', ['sums', 'matrix', 'bias'], 'out'),
      ],
      outputs: [value('out', 'float32', ['batch', 1])],
    });
    const run = await prepareWith({ 'model.onnx': model, ...pictures({ classes: 2, numbers: range(60) }) });
    expect(run.said).toMatch(/224x224 RGB NCHW, scale 1\/255, mean \[0\]/);
    expect(await cleanAccuracy(run)).toBe(1);
  });

  test('batches fixed at 1, fixed at 4 and free give the same 10 results', async () => {
    const results: Float64Array[][] = [];
    for (const batch of [1, 4, 'batch']) {
      const { engine, target } = await prepareWith({ ...classifier({ batch }), ...pictures({ numbers: range(10) }) });
      expect((await baselineOf(engine, target)).predictions).toEqual(range(10).map((n) => n % 4));
      results.push(await cleanProbabilities(engine, { target, samples: range(10) }));
    }
    for (const rows of results)
      expect(rows.map((row) => row[0])).toEqual(results[0].map((row) => expect.closeTo(row[0], 3)));
  });

  test.each([
    ['Identity', 'logits'],
    ['Softmax', 'probabilities'],
    ['LogSoftmax', 'logits'],
  ])('logits 2, 0, 0 through %s are read as %s, with confidence 0.787', async (head, kind) => {
    const model = onnxFile({
      inputs: [value('image', 'float32', ['batch', 3, 8, 8])],
      weights: [weight('zeros', [192, 3], new Float32Array(576)), weight('bias', [3], Float32Array.of(2, 0, 0))],
      nodes: [
        node('Flatten', ['image'], 'flat'),
        node('Gemm', ['flat', 'zeros', 'bias'], 'raw'),
        node(head, ['raw'], 'out'),
      ],
      outputs: [value('out', 'float32', ['batch', 3])],
    });
    const { engine, target, said } = await prepareWith({ 'model.onnx': model, ...pictures({ classes: 3 }) });
    expect(said).toContain(`is read as ${kind}`);
    expect((await cleanProbabilities(engine, { target, samples: [0] }))[0][0]).toBeCloseTo(0.787, 3);
  });
});

describe('settings', () => {
  test('several targets keep their own size and preprocessing over the same samples', async () => {
    const { engine, prepared } = await prepareWith(
      {
        ...within('small', classifier({ normalise: imagenetLevels })),
        ...within('large/onnx', classifier({ side: 16, layout: 'nhwc', normalise: (level) => (level - 100) / 50 })),
        ...pictures(),
      },
      { models: ['small', { path: 'large', mean: 100, std: 50 }] },
    );
    expect(prepared.targets).toMatchObject([
      { name: 'small', view: { width: 8 }, encoding: { layout: 'nchw', mean: [0.485, 0.456, 0.406] } },
      { name: 'large', view: { width: 16 }, encoding: { layout: 'nhwc', scale: 1, mean: [100] } },
    ]);
    for (const target of prepared.targets) expect(await cleanAccuracy({ engine, target })).toBe(1);
  });

  test('targets may number their classes differently, unless recipes select by class', async () => {
    const folder = projectWith(
      { ...within('a', classifier()), ...within('b', classifier({ rotation: 1 })), ...pictures() },
      { models: ['a', { path: 'b', labels: [1, 2, 3, 0] }] },
    );
    const { engine, prepared } = await prepareIn(folder);
    for (const target of prepared.targets) expect(await cleanAccuracy({ engine, target })).toBe(1);
    await expectRefusal(prepareIn(folder, engine, ['search.select=class']), /number their classes differently/);
  });

  const thirds = { image_mean: [0.3, 0.3, 0.3], image_std: [0.2, 0.2, 0.2] };
  const normalise = (level: number): number => (level / 255 - 0.3) / 0.2;
  test.each<[string, object, Classifier, RegExp]>([
    [
      'a square',
      { ...thirds, size: 12, resample: 3 },
      { side: 'side', normalise },
      /from preprocessor_config.json: 12x12.*stretched to 12x12, bicubic/,
    ],
    [
      'a crop',
      { ...thirds, size: { shortest_edge: 14 }, crop_size: { height: 12, width: 12 } },
      { side: 12, normalise },
      /shorter side to 14, centre crop/,
    ],
    [
      'a crop share',
      { ...thirds, size: 14, crop_pct: 0.875 },
      { side: 'side', normalise },
      /14x14.*shorter side to 16/,
    ],
    ['BGR and no normalising', { do_normalize: false, do_flip_channel_order: true }, { bgr: true }, /json: 8x8 BGR/],
    [
      'an offset',
      { ...thirds, rescale_offset: true, include_top: true },
      { normalise: (level) => (level / 255 - 1.3) / 0.04 },
      /mean \[1.3, 1.3, 1.3\], std \[0.04/,
    ],
    ['no mean', { size: 8 }, { normalise: signed }, /the best of \d+ .*mean \[0.5\]/],
    ['another size than the export has', { ...thirds, size: 10 }, { side: 12, normalise }, /12x12.*shorter side to 12/],
    ['three equal means for a grey model', thirds, { grey: true, normalise }, /grey.*mean \[0.3\]/],
    ['float levels for a uint8 model', thirds, { element: 'uint8', normalise: raw }, /scale 1, mean \[0\]/],
  ])('a preprocessor_config.json with %s is followed as far as it fits', async (_, config, options, note) => {
    const run = await prepareWith({
      ...classifier(options),
      ...pictures(),
      'preprocessor_config.json': JSON.stringify(config),
    });
    expect(run.said).toMatch(note);
    expect(await cleanAccuracy(run)).toBe(1);
  });

  test("the user's settings override a preprocessor_config.json", async () => {
    const beside = JSON.stringify({ ...thirds, size: 20, do_rescale: false });
    const files = {
      ...classifier({ side: 'side', normalise: signed }),
      ...pictures(),
      'preprocessor_config.json': beside,
    };
    const { said } = await prepareWith(files, withSettings({ size: 10, mean: 0.5, std: 0.5 }));
    expect(said).toMatch(/as given: 10x10 RGB NCHW, scale 1\/255, mean \[0.5\].*shorter side to 10/);
  });

  test('a channel order narrows the conventions that are tried', async () => {
    const { said } = await prepareWith(
      { ...classifier({ bgr: true }), ...pictures() },
      withSettings({ channelOrder: 'BGR' }),
    );
    expect(said).toMatch(/the best of 5 common conventions.*BGR NCHW, scale 1\/255, mean \[0\]/);
  });

  test.each(['cuda', 'no-such-provider'])(
    'the unavailable provider %s gives one warning and the CPU',
    async (provider) => {
      const folder = projectWith({ ...classifier(), ...pictures() }, { models: ['model.onnx', 'model.onnx'] });
      const run = await prepareIn(folder, engineIn(folder, provider));
      // A machine that has CUDA runs on it.
      if (run.prepared.versions.provider === 'cuda') return expect(run.said).not.toContain('AEB_PROVIDER');
      expect(run.prepared.versions.provider).toBe('cpu');
      expect(run.notes.filter(({ text }) => text.includes(`"${provider}" (AEB_PROVIDER)`))).toMatchObject([
        { level: 'warning' },
      ]);
      expect(await cleanAccuracy(run)).toBe(1);
    },
  );
});

describe('refusals', () => {
  const passing = (element: 'float32' | 'int64', shape: (number | string)[]) => ({
    'model.onnx': onnxFile({
      inputs: [value('x', element, shape)],
      nodes: [node('Cast', ['x'], 'y', { to: 1 })],
      outputs: [value('y', 'float32', shape)],
    }),
  });
  const { 'model.onnx': withoutWeights } = classifier({ external: 'model.data' });
  test.each<[string, Record<string, Uint8Array | string>, object, RegExp]>([
    ['missing weights', { 'model.onnx': withoutWeights }, {}, /model\.data, which is missing\. Copy/],
    ['cut weights', { 'model.onnx': withoutWeights, 'model.data': 'abcd' }, {}, /ONNX Runtime cannot load/],
    ['a segmentation model', passing('float32', ['batch', 3, 8, 8]), {}, /not one score for each class/],
    ['a text model', passing('int64', ['batch', 'tokens']), {}, /takes int64/],
    ['four channels', passing('float32', ['batch', 4, 8, 8]), { scores: 'logits' }, /no batch of grey or RGB images/],
    ['a size that the model is not fixed to', classifier(), { size: 16 }, /differs from the 8x8/],
    [
      'a size that the model does not run on',
      classifier({ side: 'side', tracedShape: [1, 3, 9, 9] }),
      {},
      /Set "size"/,
    ],
    ['a resize below the size', classifier({ side: 12 }), { resize: 10 }, /"resize" is smaller/],
    ['two means for three channels', classifier(), { mean: [0.1, 0.2] }, /"mean" has 2 values/],
    ['an output that is not there', classifier(), { output: 'logits' }, /has the outputs "out"/],
    ['binary scores on four outputs', classifier(), { scores: 'binary-logit' }, /gives 4 scores a sample/],
    [
      'a broken preprocessor file',
      { ...classifier(), 'preprocessor_config.json': '{"size": "big"}' },
      {},
      /"size" is not usable/,
    ],
    ['NaN on clean samples', classifier({ normalise: () => Number.NaN }), {}, /gives NaN/],
  ])('%s is refused with its cause', (_, files, settings, message) =>
    expectRefusal(prepareWith({ ...files, ...pictures() }, withSettings(settings)), message),
  );
});

describe('the accuracy check', () => {
  async function check(
    options: Classifier,
    count: number,
    config?: object,
    minAccuracy?: number,
  ): Promise<string | null> {
    const files = { ...classifier(options), ...pictures({ classes: options.classes, numbers: range(count) }) };
    const { engine, target } = await prepareWith(files, config);
    return checkAccuracy(await baselineOf(engine, target), { minAccuracy });
  }

  test.each([100, 600])('a wrong scale on %i samples stops with the figures and what to check', (count) =>
    expectRefusal(
      check({ classes: 10 }, count, withSettings({ scale: 1, mean: 0, std: 1 })),
      /near chance: \d+\.\d% on \d+ samples, where chance is 10\.0%.*scale 1, mean \[0\].*scale, mean and std.*channel order/,
    ),
  );

  test.each([
    ['mean and std', { mean: 0.5, std: 0.1 }, /mean \[0.5\], std \[0.1\]/],
    ['channel order', { mean: 0, std: 1, channelOrder: 'bgr' }, /8x8 BGR/],
  ])('a wrong %s stops with the preprocessing in force', async (_, settings, inForce) => {
    const attempt = check({ classes: 10 }, 100, withSettings(settings));
    await expectRefusal(
      attempt,
      /near chance: \d+\.\d% on 100 samples, where chance is 10\.0%.*mean and std.*channel order/,
    );
    await expectRefusal(attempt, inForce);
  });

  test('rotated labels stop with the mapping that fits and its accuracy', () =>
    expectRefusal(
      check({ classes: 3, rotation: 1 }, 90),
      /mean \[0\].*label order looks wrong: 0 -> output 2, 1 -> output 0, 2 -> output 1 would give 100\.0%\. Nothing was remapped/,
    ));

  test('with data.minAccuracy at 0 a wrong label order is only a warning', async () => {
    expect(await check({ classes: 3, rotation: 1 }, 90, {}, 0)).toMatch(/label order looks wrong/);
    expect(await check({ classes: 3 }, 90)).toBeNull();
  });

  test('one answer to everything counts as guessing, however common that class is', async () => {
    const { target } = await prepareWith({ ...classifier(), ...pictures() });
    const labels = range(100).map((n) => Number(n < 10));
    expect(() => checkAccuracy({ target, labels, predictions: labels.map(() => 0) })).toThrow(
      /answers "0" for every sample/,
    );
  });

  test('a draw of the samples stops a run only when it is clearly below the floor', async () => {
    const { target } = await prepareWith({ ...classifier(), ...pictures() });
    const labels = range(400).map((n) => n % 4);
    const withWrong = (wrong: number): number[] => labels.map((label, n) => (n < wrong ? (label + 1) % 4 : label));
    const checkDraw = (wrong: number) => () =>
      checkAccuracy({ target, labels, predictions: withWrong(wrong) }, { minAccuracy: 0.9, isDraw: true });
    expect(checkDraw(44)).not.toThrow();
    expect(checkDraw(80)).toThrow(/below data.minAccuracy \(90.0%\): 80.0%/);
  });
});
