import { range } from '../../../core/util/arrays.js';
import { fitted } from '../../support/fitted-domain.js';
import { node, onnxFile, value, weight } from '../../support/onnx-models.js';
import { fileWith } from '../../support/scratch-files.js';
import { repoPath } from '../../support/stack.js';

export const fixture = (name) => repoPath('test/fixtures/tables', name);

/** A linear model of two classes on one tensor. */
export function linear(width: number): string {
  const weights = Float32Array.from(range(2 * width), (i) => (i % 2 ? 1 : -1));
  const graph = {
    inputs: [value('input', 'float32', ['rows', width])],
    outputs: [value('logits', 'float32', ['rows', 2])],
    weights: [weight('w', [width, 2], weights)],
    nodes: [node('MatMul', ['input', 'w'], 'logits')],
  };
  return fileWith('linear.onnx', onnxFile(graph));
}

export function fittedTable(path: string, test: string, { model = {}, data = {}, search = {} } = {}) {
  return fitted({ domain: 'table', models: [{ path, ...model }], data: { test, ...data }, search });
}
