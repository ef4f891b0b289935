import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from '../../core/util/arrays.js';
import { DEMO } from './stack.js';

/** A page that let these through would have an element of the class `injected`. */
export const MODEL_NAME = '"><img class=injected src=x onerror=alert(1)> | *m*';
export const CLASS_NAMES = range(10).map((i) => `</svg><b class="injected">'c${i}' & [x](y)</b>`);

/** Writes a config for the demo whose model file and classes have markup in their names, and returns its path. */
export function markupConfig(folder: string, name: string, sections: object = {}): string {
  const model = join(folder, `${MODEL_NAME}.onnx`);
  copyFileSync(DEMO.model, model);
  const search = {
    generations: 4,
    population: 12,
    finalists: 3,
    finalistSamples: 60,
    confirmSamples: 160,
    minFidelity: 0.6,
  };
  const path = join(folder, `${name}.json`);
  const config = {
    models: [{ path: model }],
    data: { test: DEMO.test, train: DEMO.train, labels: CLASS_NAMES },
    search,
  };
  writeFileSync(path, JSON.stringify({ ...config, ...sections }));
  return path;
}
