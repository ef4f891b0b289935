// A tiny YOLO-style detector finds clothes in made-up scenes, and the search finds the changes under which it loses them.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { PrepareExample } from '../example.js';

export const prepare: PrepareExample = async ({ folder, data, log, python }) => {
  const [model, scenes] = ['detector.onnx', 'data.yaml'].map((name) => join(folder, name));
  if (![model, scenes].every(existsSync)) {
    log('Drawing scenes and training a detector on them (first use only, under a minute)...');
    await python('examples/detection/train_detector.py', [folder]);
  }
  return {
    config: {
      name: 'detection',
      // Colours mean nothing in these scenes, so no trial could tell the channel order.
      models: [{ path: model, name: 'clothes-detector', channelOrder: 'rgb', nmsIou: 0.45 }],
      data: { test: data ?? scenes, train: scenes },
      search: { queries: 8000, finalists: 4 },
    },
  };
};
