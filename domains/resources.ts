import type { Row } from '../core/samples/scores.js';
import type { Feeds, Hash, ModelSignature, StoredModel } from '../core/samples/target.js';

/** An ONNX model on the worker's execution provider. Inputs are converted to the types that the model declares. */
export interface OpenModel {
  name: string;
  /** Holds the model with its companion files. */
  folder: string;
  /** A ZipMap output appears here, and runs, as the float tensor behind it. */
  signature: ModelSignature;
  /** One row of `output` for each entry of the feeds' first dimension. It copes with a fixed batch size. */
  rows(feeds: Feeds, output: string): Promise<Row[]>;
  /** One plain call with any shapes. Gives the named outputs, or all. */
  run(feeds: Feeds, outputs?: string[]): Promise<Feeds>;
}

/**
 * The artifact store, for what is too large for a view: a graph, reference rows, a second model. Keep the hashes and
 * stored models in the view, and every worker can reach them.
 */
export interface Resources {
  put(bytes: Uint8Array): Promise<Hash>;
  bytes(hash: Hash): Promise<Uint8Array>;
  /** `source` is a file, a folder or `hf:owner/name`. The `companions` that lie beside it come along. */
  storeModel(source: string, companions?: string[]): Promise<StoredModel>;
  open(model: StoredModel, name: string): Promise<OpenModel>;
}
