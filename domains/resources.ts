import type { Hash, StoredModel } from '../core/samples/target.js';
import type { Model } from '../models/model.js';

/**
 * The artifact store, for what is too large for a view: a graph, reference rows, a second model. Keep the hashes and
 * stored models in the view, and every worker can reach them.
 */
export interface Resources {
  put(bytes: Uint8Array): Promise<Hash>;
  bytes(hash: Hash): Promise<Uint8Array>;
  /** `source` is a file, a folder or `hf:owner/name`. The `companions` that lie beside it come along. */
  storeModel(source: string, companions?: string[]): Promise<StoredModel>;
  open(model: StoredModel, name: string): Promise<Model>;
}
