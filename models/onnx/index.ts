import { isHubName, resolveModel } from '../hub.js';
import type { ModelKind } from '../model.js';
import { findModelFiles } from './model-files.js';
import { loadOnnx } from './session.js';

/** An ONNX file: on this machine, or on Hugging Face, from where it is downloaded on first use. */
export const onnx: ModelKind = {
  addressOf: (given, folder) => (isHubName(given, folder) ? given.replace(/^(hf:)?/, 'hf:') : undefined),
  matches: () => true,
  find: async (source, { companions = [], ...options }) =>
    findModelFiles(await resolveModel(source, companions, options), companions),
  load: loadOnnx,
};
