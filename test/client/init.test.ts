import { cpSync, existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { writeConfig } from '../../client/init.js';
import { jsonSchemas } from '../../client/json-schemas.js';
import { loadConfig } from '../../engine/config-file.js';
import { expectRefusal, folderWith } from '../support/scratch-files.js';
import { DEMO, repoPath } from '../support/stack.js';

const committed = (name) => JSON.parse(readFileSync(repoPath('schemas', name), 'utf8'));
const validate = new Ajv({ allowUnionTypes: true }).compile(committed('config.schema.json'));
const check = (config) => validate(config) || validate.errors;

test('the committed schemas are current: "npm run reference" writes them', () => {
  for (const [name, schema] of Object.entries(jsonSchemas())) expect(committed(name)).toEqual(schema);
});

test('the config schema takes the short forms and the examples, and marks mistakes', () => {
  expect(
    check({ models: ['a.onnx', { path: 'b.onnx', layout: 'NHWC' }], data: { test: 'x' }, search: null, harden: true }),
  ).toBe(true);
  for (const wrong of [{ serach: {} }, { search: { minFidelity: 8 } }, { harden: { controls: 'none' } }])
    expect(validate(wrong)).toBe(false);
  for (const file of readdirSync(repoPath('examples'), { recursive: true }).filter((name) =>
    /^(?!github-actions).*\.ya?ml$/.test(name),
  )) {
    expect(check(parse(readFileSync(repoPath('examples', file), 'utf8'))), file).toBe(true);
  }
});

test('the written config means what the flags did, also after its project has moved', async () => {
  const root = folderWith({});
  const project = join(root, 'before');
  cpSync(repoPath('examples/fashion-mnist'), join(project, 'in #1: [a]'), { recursive: true });
  const flags = (from) => ({
    models: [join(from, 'in #1: [a]/model.onnx')],
    data: join(from, 'in #1: [a]/test-images-idx3-ubyte.gz'),
    set: [
      `data.labels=${JSON.stringify(join(from, 'in #1: [a]/labels.txt'))}`,
      'models[0].mean=0',
      'search.weights.novelty=0.1',
    ],
  });
  const { file } = await writeConfig(flags(project), join(project, 'configs/aeb.yaml'));
  const text = readFileSync(file, 'utf8');
  expect(resolve(project, 'configs', /^# yaml-language-server: \$schema=(.*)/.exec(text)[1])).toBe(
    repoPath('schemas/config.schema.json'),
  );
  expect(check(parse(text))).toBe(true);
  renameSync(project, join(root, 'after'));
  const config = await loadConfig({ config: join(root, 'after/configs/aeb.yaml') });
  expect(config).toEqual({ ...(await loadConfig(flags(join(root, 'after')))), name: 'in #1: [a]' });
});

test('every setting that is commented out is valid once it is switched on', async () => {
  const { file } = await writeConfig({ models: [DEMO.model], data: DEMO.test }, join(folderWith({}), 'aeb.yaml'));
  const config = parse(readFileSync(file, 'utf8').replace(/^( *)# ( *(?!mean|std)[a-z]\w+:)/gm, '$1$2'));
  expect(check(config)).toBe(true);
  expect((await loadConfig({ config })).harden.rounds).toBe(3);
});

test('it replaces no file, and writes none for a model that does not work', async () => {
  const folder = folderWith({ 'aeb.yaml': 'mine', 'model.onnx': 'no model' });
  await expectRefusal(
    writeConfig({ models: [DEMO.model], data: DEMO.test }, join(folder, 'aeb.yaml')),
    /exists already/,
  );
  expect(readFileSync(join(folder, 'aeb.yaml'), 'utf8')).toBe('mine');
  await expectRefusal(
    writeConfig({ models: [join(folder, 'model.onnx')], data: DEMO.test }, join(folder, 'new.yaml')),
    /not an ONNX model/,
  );
  expect(existsSync(join(folder, 'new.yaml'))).toBe(false);
});
