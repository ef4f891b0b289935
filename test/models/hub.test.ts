import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { isHubName } from '../../models/hub.js';
import { hubWith } from '../support/hub.js';
import { expectRefusal, folderWith } from '../support/scratch-files.js';

const FILES = { 'onnx/model.onnx': 'graph', 'onnx/model.onnx_data': 'weights', 'tokenizer.json': '{}', 'big.bin': '' };

test('a name is told from a path', () => {
  const folder = folderWith({ 'models/mine/model.onnx': '' });
  const names = ['acme/model', 'acme/v1.5@v2#small.onnx', 'hf:models/mine'];
  const paths = ['models/mine', 'models/lost.onnx', './acme/model', '../model', '/acme/model', 'a/b/c', 'model'];
  expect([...names, ...paths].filter((given) => isHubName(given, folder))).toEqual(names);
});

test('a model is fetched once, with its weights and companions alone, and with the token', async () => {
  const { get, state } = await hubWith(FILES);
  const [path] = await Promise.all([1, 2].map(() => get(undefined, { HF_TOKEN: 'hf_test' })));
  expect(readFileSync(path, 'utf8')).toBe('graph');
  expect(readdirSync(dirname(path))).toEqual(['model.onnx', 'model.onnx_data']);
  expect(readdirSync(join(path, '../..'))).toEqual(['onnx', 'tokenizer.json']);
  expect([...state.tokens]).toEqual(['Bearer hf_test']);
  expect([await get(), state.downloads]).toEqual([path, 3]);
});

test('a new commit is fetched, and the cached one serves without the hub', async () => {
  const { get, state, stop } = await hubWith(FILES);
  await expectRefusal(get(undefined, { HF_HUB_OFFLINE: '1' }), /Unset HF_HUB_OFFLINE/);
  const old = await get();
  state.sha = 'b'.repeat(40);
  expect(await get(undefined, { HF_HUB_OFFLINE: '1' })).toBe(old);
  const latest = await get();
  expect(latest).not.toBe(old);
  stop();
  expect(await get()).toBe(latest);
  await expect(get('hf:acme/other')).rejects.toThrow(/cannot be reached.*HF_ENDPOINT/);
});

test('a download that breaks off leaves nothing that looks whole', async () => {
  const { get, state } = await hubWith(FILES);
  state.isCutting = true;
  await expect(get()).rejects.toThrow(/broke off/);
  state.isCutting = false;
  expect(readFileSync(await get(), 'utf8')).toBe('graph');
});

test('a gated model is told from a missing one', async () => {
  const { get, state } = await hubWith(FILES);
  state.isGated = true;
  await expectRefusal(get(), /lists acme\/model.*401.*accept its terms.*HF_TOKEN/);
});

test.each<[string, Record<string, string>, string, RegExp]>([
  ['an unknown name', FILES, 'acme/modle', /no file or folder here.*404.*HF_TOKEN/],
  [
    'no ONNX file',
    { 'config.json': '{}', 'tf_model.h5': '' },
    'acme/model',
    /no ONNX file.*optimum-cli export onnx --model acme\/model/,
  ],
  ['several', { 'a.onnx': '', 'b.onnx': '' }, 'acme/model', /has a.onnx, b.onnx.*hf:acme\/model#a.onnx/],
  ['a file outside its folder', { '../../x.onnx': '' }, 'acme/model', /no ONNX file/],
  ['half a name', FILES, 'hf:model', /Write hf:owner\/name/],
])('a repository with %s is refused with the fix', async (_, files, name, message) =>
  expectRefusal((await hubWith(files)).get(name), message),
);
