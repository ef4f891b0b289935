import { range } from '../../../core/util/arrays.js';
import { citationFiles } from '../../../examples/graph/citations.js';
import { fitted } from '../../support/fitted-domain.js';
import { node, onnxFile, value, weight } from '../../support/onnx-models.js';
import { fileWith, folderWith } from '../../support/scratch-files.js';

/** A two-layer linear GCN on an adjacency matrix. Feature `i` speaks for the class `i mod classes`. */
export function matrixModel(width: number, classes: number, nodes: number | string = 'nodes'): Uint8Array {
  const weights = Float32Array.from(range(width * classes), (i) =>
    Number(Math.floor(i / classes) % classes === i % classes),
  );
  return onnxFile({
    inputs: [value('x', 'float32', [nodes, width]), value('adj', 'float32', [nodes, nodes])],
    outputs: [value('logits', 'float32', [nodes, classes])],
    weights: [weight('w', [width, classes], weights)],
    nodes: [
      node('MatMul', ['x', 'w'], 'own'),
      node('MatMul', ['adj', 'own'], 'near'),
      node('MatMul', ['adj', 'near'], 'logits'),
    ],
  });
}

/** The example's made-up citations, with the first 80 papers for training and the next 80 in neither set. */
export function citations(papers: number): Record<string, string> {
  const splits = range(papers).map((paper) => `p${paper},${paper < 80 ? 'train' : paper < 160 ? 'val' : 'test'}`);
  return { ...citationFiles(papers), 'splits.csv': `id,split\n${splits.join('\n')}\n` };
}

export function fittedGraph(files = citations(400), model = matrixModel(200, 4), search = {}) {
  return fitted({ domain: 'graph', models: [fileWith('gcn.onnx', model)], data: folderWith(files), search });
}
