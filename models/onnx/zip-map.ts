import { DATA_TYPE, encodeModel, type ModelProto } from './proto.js';

/** ONNX Runtime for Node cannot return a list of maps, so each ZipMap passes its tensor on under the same name. */
export function withoutZipMaps(model: ModelProto): Uint8Array {
  const { graph, opsetImport } = model;
  const zipMaps = graph.node.filter(({ opType }) => opType === 'ZipMap');
  for (const node of zipMaps) Object.assign(node, { opType: 'Identity', domain: '', attribute: [] });
  for (const value of [...graph.output, ...graph.valueInfo]) {
    if (zipMaps.some(({ output }) => output[0] === value.name))
      value.type = { tensorType: { elemType: DATA_TYPE.float } };
  }
  // A model of nothing but ai.onnx.ml operators need not import the standard ones, which Identity is among.
  if (!opsetImport.some(({ domain }) => ['', 'ai.onnx'].includes(domain)))
    opsetImport.push({ domain: '', version: 13 });
  return encodeModel(model);
}
