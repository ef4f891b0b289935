import { range } from '../../core/util/arrays.js';
import { decodeModel, encodeModel } from '../../models/onnx/proto.js';
import { node, onnxFile, value, weight } from '../support/onnx-models.js';
import { type Files, prepareWith } from './support.js';

/** 160 rows whose class k lies near 5k in the first column. */
export function table(labels: (string | number)[], labelOf = (n: number) => labels[n % labels.length]): string {
  const rows = range(160).map((n) => `${5 * (n % labels.length) + (n % 7) / 10},${n / 100},${labelOf(n)}\n`);
  return `a,b,label\n${rows.join('')}`;
}

interface Head {
  /** They turn `scores`, which are right for `table`, into `out`. */
  nodes?: object[];
  weights?: object[];
  outputs?: object[];
  metadata?: Record<string, string>;
}

/** A linear model that gets every row of `table` right, with `head` behind it. */
export function tableModel(classes: number, head: Head = {}): Uint8Array {
  const { nodes = [node('Identity', ['scores'], 'out')], weights = [], metadata = {} } = head;
  const centres = range(classes).map((k) => 5 * k);
  const model = onnxFile({
    inputs: [value('x', 'float32', ['rows', 2])],
    weights: [
      weight('matrix', [2, classes], Float32Array.from([...centres.map((at) => at / 5), ...centres.map(() => 0)])),
      weight(
        'biases',
        [classes],
        Float32Array.from(centres, (at) => -(at * at) / 10),
      ),
      ...weights,
    ],
    nodes: [node('Gemm', ['x', 'matrix', 'biases'], 'scores'), ...nodes],
    outputs: head.outputs ?? [value('out', 'float32', ['rows', classes])],
  });
  const metadataProps = Object.entries(metadata).map(([key, value]) => ({ key, value }));
  return encodeModel({ ...decodeModel(model), metadataProps });
}

interface Settings {
  model?: object;
  data?: object;
  files?: Files;
  more?: object;
}

export function prepareTable(onnx: Uint8Array, csv: string, { model, data, files, more }: Settings = {}) {
  const config = { domain: 'table', models: [{ path: 'model.onnx', ...model }], data: { test: 'a.csv', ...data } };
  return prepareWith({ 'model.onnx': onnx, 'a.csv': csv, ...files }, { ...config, ...more });
}
