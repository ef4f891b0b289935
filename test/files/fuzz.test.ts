import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { zipSync } from 'fflate';
import { test } from 'vitest';
import { checkRecipe } from '../../core/recipes/recipe.js';
import { changeSchema } from '../../core/run/changes.js';
import { UserError } from '../../core/util/errors.js';
import { readGraph } from '../../domains/graph/read/index.js';
import { domainNamed } from '../../domains/index.js';
import { parseJson } from '../../files/json.js';
import { findModelFiles } from '../../models/onnx/model-files.js';
import { loadOnnx } from '../../models/onnx/session.js';
import { altered, damaged, expectReadOrRefused } from '../support/damage.js';
import { npyFile, picture, viewOf } from '../support/image-data.js';
import { classifier, zipMapModel } from '../support/onnx-models.js';
import { cleanText, READERS } from '../support/readers.js';
import { folderWith } from '../support/scratch-files.js';

test.each(READERS)('$name, damaged, is read or refused', async (reader) => {
  const path = join(folderWith({ ...reader.beside }), reader.file);
  const clean = Buffer.from(cleanText(reader));
  const read = (bytes: Buffer): Promise<unknown> => {
    writeFileSync(path, bytes);
    return reader.read(path);
  };
  await expectReadOrRefused(damaged(clean), 10, read, [clean, Buffer.alloc(4)]);
});

const whole = (...values: number[]) => npyFile('<i4', [values.length], Int32Array.from(values));
test.each<[string, Record<string, Buffer>]>([
  [
    'dense',
    {
      x: npyFile('<f4', [3, 2], Float32Array.of(1, 0, 0, 2, 1, 1)),
      y: whole(0, 1, 1),
      edge_index: npyFile('<i4', [2, 2], Int32Array.of(0, 1, 1, 2)),
      train_mask: whole(1, 0, 0),
    },
  ],
  [
    'sparse',
    {
      ...{
        attr_shape: whole(3, 2),
        attr_indptr: whole(0, 1, 2, 4),
        attr_indices: whole(0, 1, 0, 1),
        attr_data: whole(1, 2, 1, 1),
      },
      ...{ adj_shape: whole(3, 3), adj_indptr: whole(0, 1, 2, 2), adj_indices: whole(1, 2), adj_data: whole(1, 1) },
      ...{ labels: whole(0, 1, 1), idx_train: whole(0) },
    },
  ],
])('a %s graph with a damaged array is read or refused', async (_, arrays) => {
  const folder = folderWith({});
  const members = Object.entries(arrays).map(([name, bytes]) => [`${name}.npy`, bytes] as const);
  const inValues = (bytes: Buffer) =>
    fc
      .tuple(fc.integer({ min: bytes.indexOf('\n') + 1, max: bytes.length - 1 }), fc.nat(255))
      .map(([at, byte]) => bytes.with(at, byte));
  const inputs = fc.oneof(
    ...members.map(([name, bytes]) => fc.oneof(damaged(bytes), inValues(bytes)).map((own) => ({ [name]: own }))),
  );
  let version = 0;
  await expectReadOrRefused(inputs, 50, (own) => {
    const path = join(folder, `${version++}.npz`);
    writeFileSync(path, zipSync({ ...Object.fromEntries(members), ...own }, { level: 0 }));
    return readGraph(path, {});
  });
});

test.each([
  ['external weights', classifier({ external: 'w.data' })],
  ['a ZipMap', { 'model.onnx': zipMapModel(['low', 'mid', 'high']) }],
])('a damaged model with %s is loaded or refused', async (_, files) => {
  const path = join(folderWith(files), 'model.onnx');
  await expectReadOrRefused(damaged(files['model.onnx']), 100, async (bytes) => {
    writeFileSync(path, bytes);
    await findModelFiles(path);
    await (await loadOnnx(path, 'model')).close();
  });
});

test('an altered recipe is applied or refused', async () => {
  const operators = await domainNamed('image').change.operators(viewOf(8, 8), undefined, undefined);
  const steps = operators.specs.slice(0, 2).map(({ name, parameters }) => ({
    operator: name,
    parameters: Object.fromEntries(parameters.map(({ name, max }) => [name, max])),
  }));
  const recipe = { steps, select: { kind: 'class', label: 1 } };
  const sample = picture(0, 8, 8);
  const inputs = fc.oneof(altered(recipe), damaged(Buffer.from(JSON.stringify(recipe))).map(String));
  await expectReadOrRefused(inputs, 300, async (text) => {
    const { data, error } = changeSchema.safeParse({ kind: 'inject', recipe: parseJson('The recipe', text) });
    if (error) throw new UserError(error.message);
    checkRecipe(data.recipe, operators.specs, 4);
    await operators.change([{ sample, seed: 1, sharedSeed: 1, label: '0', donor: () => sample }], data.recipe.steps);
  });
});
