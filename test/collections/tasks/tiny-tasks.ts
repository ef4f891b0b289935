// Tiny models and data of each task, and their runs' collections, without any service.
import { join } from 'node:path';
import { augment } from '../../../collections/augment/index.js';
import { exportCollection } from '../../../collections/export.js';
import { gateOf, LEAST_FIDELITY } from '../../../core/recipes/gate.js';
import { recipeId } from '../../../core/recipes/recipe.js';
import { figuresOf } from '../../../core/samples/outcomes.js';
import { samplesOf } from '../../../core/samples/target.js';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { encodePng } from '../../../domains/image/read/codec.js';
import { loadConfig } from '../../../engine/config-file.js';
import { measure } from '../../../engine/jobs/measure.js';
import { changedMetrics } from '../../../tasks/metrics.js';
import { baselineOf, type Files, prepareIn, projectWith } from '../../engine/support.js';
import { node, onnxFile, value, weight } from '../../support/onnx-models.js';

export const [SIDE, CELL] = [32, 8];
const CELLS = range((SIDE / CELL) ** 2).map((cell) => [cell % (SIDE / CELL), Math.floor(cell / (SIDE / CELL))]);
/** Each class has the channel of its place. */
export const COLOURS = ['red', 'green'];
const floats = (name: string, dims: number[], values: number[]) => weight(name, dims, Float32Array.from(values));
const picking = (channels: number[], gain = 1) =>
  channels.flatMap((own) => range(3).map((each) => gain * Number(each === own)));

/** In YOLOv8's layout: each cell is a box, and the level of a channel there is a class's score. */
export function detector(channels = [0, 1], gain = 1): Uint8Array {
  const boxes = [0, 1].flatMap((axis) => CELLS.map((cell) => (cell[axis] + 0.5) * CELL));
  return onnxFile({
    inputs: [value('x', 'float32', [1, 3, SIDE, SIDE])],
    outputs: [value('y', 'float32', [1, 4 + channels.length, CELLS.length])],
    weights: [
      floats('w', [channels.length, 3, 1, 1], picking(channels, gain)),
      floats('boxes', [1, 4, CELLS.length], [...boxes, ...boxes.map(() => CELL)]),
      weight('shape', [3], BigInt64Array.of(1n, -1n, BigInt(CELLS.length))),
    ],
    nodes: [
      node('AveragePool', ['x'], 'cells', { kernel_shape: [CELL, CELL], strides: [CELL, CELL] }),
      node('Conv', ['cells', 'w'], 'planes'),
      node('Reshape', ['planes', 'shape'], 'scores'),
      node('Concat', ['boxes', 'scores'], 'y', { axis: 1 }),
    ],
  });
}

/** A channel of -1 is the background. */
export function segmenter(channels = [-1, 0, 1]): Uint8Array {
  return onnxFile({
    inputs: [value('x', 'float32', [1, 3, SIDE, SIDE])],
    outputs: [value('y', 'float32', [1, 3, SIDE, SIDE])],
    weights: [
      floats('w', [3, 3, 1, 1], picking(channels, 10)),
      floats(
        'b',
        [3],
        channels.map((channel) => (channel < 0 ? 4.01 : 0)),
      ),
    ],
    nodes: [node('Conv', ['x', 'w', 'b'], 'y')],
  });
}

/** Of a table's two features. `weights` has a pair for each output. */
export function linear(weights: number[][]): Uint8Array {
  return onnxFile({
    inputs: [value('x', 'float32', ['n', 2])],
    outputs: [value('y', 'float32', ['n', weights.length])],
    weights: [floats('w', [weights.length, 2], weights.flat())],
    nodes: [node('Gemm', ['x', 'w'], 'y', { transB: 1 })],
  });
}

/** Red and green squares on faint noise, which keeps the pictures from being near copies. `scale` enlarges them. */
export async function scenes(count: number, from = 0, scale = 1) {
  const side = SIDE * scale;
  return Promise.all(
    range(count, from).map(async (n) => {
      const random = new Random('scene', n);
      const objects = random
        .shuffled(CELLS)
        .slice(0, 2 + random.int(3))
        .map(([column, row], i) => ({
          label: i % 2,
          x: column * CELL * scale,
          y: row * CELL * scale,
          size: CELL * scale,
        }));
      const data = Uint8Array.from(range(side * side * 3), () => random.int(8));
      const mask = new Uint8Array(side * side);
      for (const { label, x, y, size } of objects) {
        const level = 130 + random.int(120);
        for (const at of range(size * size).map((i) => (y + Math.floor(i / size)) * side + x + (i % size)))
          [data[3 * at + label], mask[at]] = [level, label + 1];
      }
      const png = (pixels: Uint8Array, channels: 1 | 3) =>
        encodePng({ width: side, height: side, channels, data: pixels });
      return { n, side, objects, picture: await png(data, 3), mask: await png(mask, 1) };
    }),
  );
}

type Scenes = Awaited<ReturnType<typeof scenes>>;

export const picturesIn = (folder: string, all: Scenes): Files =>
  Object.fromEntries(all.map(({ n, picture }) => [`${folder}/${n}.png`, picture]));

export const CATEGORIES = [
  { id: 7, name: 'red' },
  { id: 30, name: 'green' },
];

export function asCoco(folder: string, all: Scenes): Files {
  const images = all.map(({ n, side }) => ({ id: n, file_name: `${n}.png`, width: side, height: side }));
  const annotations = all
    .flatMap(({ n, objects }) =>
      objects.map(({ label, x, y, size }) => ({
        image_id: n,
        category_id: CATEGORIES[label].id,
        bbox: [x, y, size, size],
      })),
    )
    .map((each, id) => ({ ...each, id }));
  return {
    ...picturesIn(`${folder}/images`, all),
    [`${folder}/instances.json`]: JSON.stringify({ images, annotations, categories: CATEGORIES }),
  };
}

export function asMasks(folder: string, all: Scenes): Files {
  const masks = Object.fromEntries(all.map(({ n, mask }) => [`${folder}/masks/${n}.png`, mask]));
  return { ...picturesIn(`${folder}/images`, all), ...masks, [`${folder}/classes.txt`]: 'background\nred\ngreen\n' };
}

/** Two features, and the columns that `truthsOf` gives for them. */
export function table(header: string, truthsOf: (a: number, b: number) => unknown[], count = 120, seed = 0): string {
  const random = new Random('table', seed);
  const rows = range(count).map(() => range(2).map(() => Number(random.between(-10, 10).toFixed(2))));
  return [`a,b,${header}`, ...rows.map(([a, b]) => [a, b, ...truthsOf(a, b)].join())].join('\n');
}

export const FED = { path: 'model.onnx', mean: 0, std: 1, channelOrder: 'rgb', letterbox: false };
export const TURNED = { steps: [{ operator: 'rotate', parameters: { angle: 20 } }] };
export const COVERED = {
  steps: [{ operator: 'cutout', parameters: { area: 10, x: 40, y: 40, aspect: 1, shade: 0 } }, ...TURNED.steps],
};

/** Prepares a config, and confirms these recipes on its held-out samples as a run does. */
export async function runOf(files: Files, given: object, recipesOf: (operators) => object[]) {
  const folder = projectWith(files, given);
  const { engine, target, prepared } = await prepareIn(folder);
  const config = await loadConfig({ config: join(folder, 'aeb.json') });
  const baseline = await baselineOf(engine, target);
  const hash = await engine.store.putJson(baseline);
  const recipes = recipesOf(prepared.operators);
  const samples = samplesOf(baseline, 'held-out', 0);
  const collection = [];
  for (const recipe of recipes) {
    const order = {
      baselines: [hash],
      recipe,
      samples,
      seed: config.seed,
      minFidelity: LEAST_FIDELITY,
      includeWrong: true,
    };
    const { outcomes } = await measure(engine, order);
    const targets = [figuresOf(outcomes[0], baseline)];
    collection.push({
      outcomes,
      challenge: { id: recipeId(recipe), recipe, description: 'A change', family: 'any', targets },
    });
  }
  const record = { run: { request: { config } }, rounds: [{ start: { baseline: hash }, search: { collection } }] };
  const { view, encoding, model } = target;
  const models = [{ sha256: model.files[model.main], preprocessing: { description: '', view, encoding } }];
  const result = {
    name: 'tiny',
    runId: 'tiny',
    digest: 'tiny',
    startedAt: '2025-01-01',
    models,
    challenges: collection,
  };
  const path = (name: string): string => join(folder, name);
  return {
    path,
    engine,
    config,
    target,
    figures: collection.map(({ challenge, outcomes }) => ({
      flips: challenge.targets[0].flips,
      metrics: changedMetrics(outcomes[0], baseline),
    })),
    exported: async () => (await exportCollection(path('collection'), engine, record, result)).folder,
    augmented(out: string, options = {}, rejected = []) {
      const space = { operators: prepared.operators, maxLength: config.search.maxLength, rejected };
      return augment(
        path(out),
        engine,
        { target, config, recipes: { finalists: [recipes], space, gate: gateOf(config) } },
        options,
      );
    },
  };
}

/** The first operator of a table that moves its numbers, at the top of its ranges. */
export function strongest(operators): object[] {
  const { name, parameters } = operators.find(({ name }) => /noise/.test(name));
  return [
    { steps: [{ operator: name, parameters: Object.fromEntries(parameters.map(({ name, max }) => [name, max])) }] },
  ];
}
