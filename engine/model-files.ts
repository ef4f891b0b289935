import { join } from 'node:path';
import type { Hash, StoredModel } from '../core/samples/target.js';
import type { ArtifactStore } from '../db/artifacts.js';
import { domainNamed } from '../domains/index.js';
import { resolveModel } from '../models/hub.js';
import { findCompanion, findModelFiles } from '../models/onnx/model-files.js';

/** Copies a model into the store with its external weights and those of the `companions` that lie beside it. */
export async function storeModel(store: ArtifactStore, path: string, companions: string[] = []): Promise<StoredModel> {
  const { folder, main, names } = await findModelFiles(path);
  const files: [string, Hash][] = [];
  for (const name of names) files.push([name, await store.putFile(join(folder, name))]);
  for (const name of companions) {
    const path = await findCompanion(folder, name);
    if (path) files.push([name, await store.putFile(path)]);
  }
  return { main, files: Object.fromEntries(files) };
}

/** The path of a model that a config names. One on Hugging Face is downloaded on first use. */
export function localModelPath(source: string, domain: string, log?: (line: string) => void): Promise<string> {
  return resolveModel(source, domainNamed(domain).preprocess.companionFiles, { log });
}

/** New weights are fed as the old ones were, so they keep the files that say how. */
export function withCompanionsOf(original: { domain: string; model: StoredModel }, model: StoredModel): StoredModel {
  const { companionFiles } = domainNamed(original.domain).preprocess;
  const kept = Object.entries(original.model.files).filter(([name]) => companionFiles.includes(name));
  return { main: model.main, files: { ...model.files, ...Object.fromEntries(kept) } };
}
