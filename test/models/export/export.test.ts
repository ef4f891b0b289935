import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { checkedRequest } from '../../../client/request.js';
import { Random } from '../../../core/util/random.js';
import { readConfig } from '../../../engine/config-file.js';
import { withTaskFound } from '../../../engine/find-task.js';
import { withExport } from '../../../models/export/index.js';
import { findExportPython } from '../../../system/programs/python.js';
import { engineIn, prepareWith } from '../../engine/support.js';
import { hubWith } from '../../support/hub.js';
import { expectRefusal, folderWith } from '../../support/scratch-files.js';
import { reviewTable, sentimentModel, VOCABULARY } from '../../support/text-models.js';

const WIDTH = 8;
const CONFIG = {
  architectures: ['DistilBertForSequenceClassification'],
  model_type: 'distilbert',
  ...{ vocab_size: VOCABULARY.length + 1, dim: WIDTH, hidden_dim: WIDTH, n_layers: 1, n_heads: 2 },
  id2label: { 0: 'negative', 1: 'positive' },
};

function randomWeights(): Uint8Array {
  const inLayer = (name: string): string => `distilbert.transformer.layer.0.${name}`;
  const layers = ['attention.q_lin', 'attention.k_lin', 'attention.v_lin', 'attention.out_lin', 'ffn.lin1', 'ffn.lin2'];
  const withBias = (name: string, ...shape: number[]): [string, number[]][] => [
    [`${name}.weight`, shape],
    [`${name}.bias`, [shape[0]]],
  ];
  const shapes: [string, number[]][] = [
    ['distilbert.embeddings.word_embeddings.weight', [CONFIG.vocab_size, WIDTH]],
    ['distilbert.embeddings.position_embeddings.weight', [512, WIDTH]],
    ...['distilbert.embeddings.LayerNorm', inLayer('sa_layer_norm'), inLayer('output_layer_norm')].flatMap((name) =>
      withBias(name, WIDTH),
    ),
    ...[...layers.map(inLayer), 'pre_classifier'].flatMap((name) => withBias(name, WIDTH, WIDTH)),
    ...withBias('classifier', 2, WIDTH),
  ];
  let end = 0;
  const entries = shapes.map(([name, shape]) => {
    const start = end;
    end += shape.reduce((bytes, size) => bytes * size, 4);
    return [name, { dtype: 'F32', shape, data_offsets: [start, end] }];
  });
  const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  const random = new Random(0);
  const values = Float32Array.from({ length: end / 4 }, () => random.normal());
  return Buffer.concat([
    Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer),
    header,
    Buffer.from(values.buffer),
  ]);
}

const savedWith = (config: object = {}) => ({
  'config.json': JSON.stringify({ ...CONFIG, ...config }),
  'model.safetensors': randomWeights(),
  'vocab.txt': [...VOCABULARY, '[MASK]'].join('\n'),
});
const filesUnder = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, withFileTypes: true }).flatMap((each) => (each.isFile() ? each.name : []));

const python = process.env.AEB_PYTHON ? null : findExportPython();
const skipped = python ? '' : ' (skipped: aeb has not installed Transformers here; any export does)';

test.skipIf(!python)(`a saved folder is exported once, and again when its weights change${skipped}`, async () => {
  const [saved, cache] = [folderWith(savedWith()), folderWith({})];
  const lines: string[] = [];
  const exported = (AEB_PYTHON: string): Promise<string> =>
    withExport(saved, { env: { ...process.env, AEB_CACHE: cache, AEB_PYTHON }, log: (line) => lines.push(line) });
  const [folder, other] = await Promise.all([1, 2].map(() => exported(python as string)));
  expect([other, await exported('false')]).toEqual([folder, folder]);
  expect(lines.filter((line) => /^Exporting|agrees with the original/.test(line))).toHaveLength(2);
  expect(readdirSync(dirname(folder))).toHaveLength(1);
  expect(existsSync(join(folder, 'tokenizer.json'))).toBe(true);

  const config = {
    domain: 'text',
    search: { guardModel: false },
    models: folder,
    data: { test: 'test.tsv', minAccuracy: 0 },
  };
  const { target } = await prepareWith({ 'test.tsv': reviewTable(40) }, config);
  expect(target.classNames).toEqual(['negative', 'positive']);

  const weights = join(saved, 'model.safetensors');
  writeFileSync(weights, readFileSync(weights).fill(0, readFileSync(weights).length - 4));
  await expect(exported('false')).rejects.toThrow(/broke off/);
});

test('only what the export reads is downloaded, and an export that breaks off leaves nothing', async () => {
  const others = { 'pytorch_model.bin': '', 'training_args.bin': '', 'modeling.py': '', 'old/model.safetensors': '' };
  const { get, cache } = await hubWith({ ...savedWith(), ...others });
  await expect(get(undefined, { AEB_PYTHON: '/usr/bin/false' })).rejects.toThrow(/export of acme\/model broke off/);
  expect(filesUnder(cache).sort()).toEqual(['config.json', 'main.json', 'model.safetensors', 'vocab.txt']);
  await expectRefusal(get(undefined, { AEB_PYTHON: '/no/python' }), /cannot be run.*AEB_PYTHON/);
});

test.each<[string, object, RegExp]>([
  ['code of its own', { auto_map: { AutoModel: 'modeling.Model' } }, /runs no remote code.*model\.py:predict/],
  ['no head', { architectures: ['BertForMaskedLM'] }, /"BertForMaskedLM", so it has no head/],
  ["no head of timm's", { architectures: null, architecture: 'resnet18', num_classes: 0 }, /0 classes.*no head/],
  ['no architecture', { architectures: null }, /names no "architectures"/],
  ['quantised weights', { quantization_config: { bits: 4 } }, /is quantised/],
])('a model with %s is refused before its weights are downloaded', async (_, config, message) => {
  const { get, state } = await hubWith(savedWith(config));
  await expectRefusal(get(), message);
  expect(state.downloads).toBe(1);
});

test('a text model without its tokenizer is refused', async () => {
  const { 'vocab.txt': _vocabulary, ...files } = savedWith();
  await expectRefusal(withExport(folderWith(files)), /has no tokenizer/);
});

test.each(['model.onnx', 'onnx/model.onnx'])(
  'a folder that has %s beside its weights is left as it is',
  async (file) => {
    const folder = folderWith({ ...savedWith(), [file]: '' });
    expect(await withExport(folder)).toBe(folder);
  },
);

test('a model of tokens is tested on text, unless the config names another domain', async () => {
  const folder = folderWith({ ...sentimentModel(), 'test.tsv': reviewTable(40) });
  const read = (...set: string[]) => readConfig({ models: [folder], data: join(folder, 'test.tsv'), set });
  const check = (config) => checkedRequest(config, engineIn(folder));
  // Checked as text, it would fetch and export the default guard.
  const found = await withTaskFound(await read(), async (config) =>
    config.domain === 'text' ? { config } : check(config),
  );
  expect(found.config.domain).toBe('text');
  await expectRefusal(withTaskFound(await read('domain=image'), check), /takes tokens.*Set "domain" to text/);
  await expectRefusal(
    withTaskFound(await read('search.guardModel=false'), check),
    /Set "domain" to text.*"search.guardModel"/,
  );
  await expectRefusal(withTaskFound(await read('search.gardModel=false'), check), /^The config is not valid/);
});
