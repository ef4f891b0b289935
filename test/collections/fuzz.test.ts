import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { replay } from '../../client/replay.js';
import { fileWriter } from '../../collections/format/sample-files.js';
import { recordWriter } from '../../collections/format/sample-records.js';
import { randomRecipe } from '../../core/search/variation/genome.js';
import { Random } from '../../core/util/random.js';
import { fittedGraph } from '../domains/graph/support.js';
import { fittedTable, fixture } from '../domains/table/support.js';
import { altered, expectReadOrRefused } from '../support/damage.js';
import { fitted } from '../support/fitted-domain.js';
import { classifier, pictures } from '../support/onnx-models.js';
import { COLLECTION } from '../support/readers.js';
import { folderWith } from '../support/scratch-files.js';

function fittedImages() {
  const folder = folderWith({ ...classifier(), ...pictures() });
  return fitted({ models: join(folder, 'model.onnx'), data: join(folder, 'x_test.npy') });
}

/** Six samples under one random recipe, written as an export writes them. */
async function collectionOf({ domain, config, view, encodings, operators, inputs, resources }, classes: number) {
  const folder = folderWith({});
  const writer =
    domain.show.format.kind === 'files'
      ? fileWriter(folder, domain.show.format)
      : recordWriter(folder, domain.show.format, view);
  const recipe = randomRecipe(operators.specs, 1, new Random(1));
  const few = inputs.slice(0, 6);
  const rowOf = ({ sample }, n: number) => ({ sample, label: n % classes, source_index: n, prediction: 0 });
  const files = await writer.originals(few.map(rowOf));
  const changed = (await operators.change(few, recipe.steps)).map(rowOf);
  await writer.changed(
    changed.map((row) => ({ ...row, challenge: 'ab12', fidelity: 1, clean_prediction: 0 })),
    null,
  );
  await writer.finish();
  const artifacts = JSON.stringify(view).match(/[0-9a-f]{64}/g) ?? [];
  mkdirSync(join(folder, 'artifacts'));
  for (const hash of artifacts) writeFileSync(join(folder, 'artifacts', hash), await resources.bytes(hash));
  const collection = {
    ...COLLECTION,
    domain: config.domain,
    classNames: Array.from({ length: classes }, (_, n) => String(n)),
    preprocessing: { description: '', view, encoding: encodings[0] },
    challenges: [{ ...COLLECTION.challenges[0], recipe, changed: 6 }],
    artifacts,
    originals: few.map((_, n) => ({ file: files[n], sourceIndex: n, key: n, label: n % classes, prediction: 0 })),
  };
  return { folder, collection };
}

test.each([
  ['images', fittedImages, 4],
  ['table rows', () => fittedTable(fixture('mlp.onnx'), fixture('people.csv')), 2],
  ['nodes', fittedGraph, 4],
])('an altered collection of %s is replayed or refused', async (_, fit, classes) => {
  const fittedDomain = await fit();
  const { folder, collection } = await collectionOf(fittedDomain, classes);
  const options = { collection: folder, model: fittedDomain.config.models[0].path, set: ['data.minAccuracy=0'] };
  const intact = { 'collection.json': JSON.stringify(collection) };
  const inputs = [altered(collection).map((text) => ({ 'collection.json': text }))];
  if (fittedDomain.domain.show.format.kind === 'records') {
    intact['changed.jsonl'] = readFileSync(join(folder, 'changed.jsonl'), 'utf8');
    const [first, ...rest] = intact['changed.jsonl'].split('\n');
    inputs.push(
      inputs[0],
      altered(JSON.parse(first)).map((text) => ({ 'changed.jsonl': [text, ...rest].join('\n') })),
    );
  }
  const read = async (files: object): Promise<void> => {
    for (const [name, text] of Object.entries({ ...intact, ...files })) writeFileSync(join(folder, name), text);
    const { cleanAccuracy, worstFlipRate } = await replay(options);
    expect([cleanAccuracy, worstFlipRate].every((rate) => rate >= 0 && rate <= 1)).toBe(true);
  };
  await expectReadOrRefused(fc.oneof(...inputs), 25, read, [{}]);
});
