import { withExport } from '../export/index.js';
import { isHubName, resolveModel } from '../hub.js';
import type { ModelKind } from '../model.js';
import { findModelFiles } from './model-files.js';
import { loadOnnx } from './session.js';

/** An ONNX file, or a Transformers or timm model that is exported to one: on this machine, or on Hugging Face. */
export const onnx: ModelKind = {
  addressOf: (given, folder) => (isHubName(given, folder) ? given.replace(/^(hf:)?/, 'hf:') : undefined),
  matches: () => true,
  find: async (source, { companions = [], ...options }) =>
    findModelFiles(await withExport(await resolveModel(source, companions, options), options), companions),
  load: (path, name, provider, _code, threads) => loadOnnx(path, name, provider, threads),
};
