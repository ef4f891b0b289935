import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadModel } from '../../../activities/run/model-request.js';
import { ArtifactStore } from '../../../db/artifacts.js';
import { loadConfig } from '../../../engine/config-file.js';
import { DEMO } from '../../support/stack.js';

test("a model in Hugging Face's onnx/ folder gets the settings files from the folder above", async () => {
  const root = mkdtempSync(join(tmpdir(), 'aeb-test-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const folder = join(root, 'pets');
  mkdirSync(join(folder, 'onnx'), { recursive: true });
  copyFileSync(DEMO.model, join(folder, 'onnx/model.onnx'));
  writeFileSync(join(folder, 'config.json'), JSON.stringify({ id2label: { 0: 'cat', 1: 'dog' } }));
  writeFileSync(join(folder, 'preprocessor_config.json'), '{}');

  const config = await loadConfig({ models: [folder], data: DEMO.test });
  const { name, classNames, stored } = await loadModel(
    new ArtifactStore(join(root, 'store')),
    config.models[0],
    config,
  );
  expect([name, classNames, Object.keys(stored.files)]).toEqual([
    'pets',
    ['cat', 'dog'],
    ['model.onnx', 'preprocessor_config.json', 'config.json'],
  ]);
});
