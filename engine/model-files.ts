import type { Hash, StoredModel } from '../core/samples/target.js';
import type { ArtifactStore } from '../db/artifacts.js';
import { domainNamed } from '../domains/index.js';
import { DECODER_FILE } from '../models/decoder.js';
import type { FoundModel } from '../models/model.js';

export async function storeModel(store: ArtifactStore, { kind, main, files }: FoundModel): Promise<StoredModel> {
  const hashes: [string, Hash][] = [];
  for (const [name, file] of Object.entries(files)) {
    hashes.push([name, await (typeof file === 'string' ? store.putFile(file) : store.put(file))]);
  }
  return { ...(kind && { kind }), main, files: Object.fromEntries(hashes) };
}

/** New weights are fed as the old ones were, so they keep the files that say how. */
export function withCompanionsOf(original: { domain: string; model: StoredModel }, model: StoredModel): StoredModel {
  const { companionFiles } = domainNamed(original.domain).preprocess;
  const kept = Object.entries(original.model.files).filter(([name]) =>
    [...companionFiles, DECODER_FILE].includes(name),
  );
  return { ...model, files: { ...model.files, ...Object.fromEntries(kept) } };
}
