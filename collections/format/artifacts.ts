import { copyFile, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Hash, StoredModel, Target } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { domainNamed } from '../../domains/index.js';
import type { Engine } from '../../engine/engine.js';
import { fileInside } from '../../files/inside.js';
import type { Collection } from './manifest.js';
import { RESTORE } from './samples.js';

const FOLDER = 'artifacts';

/** Only a name on the hub means the same on another machine. */
function fetchable(domain: string, view: unknown): { source: string; stored: StoredModel }[] {
  return (domainNamed(domain).show.fetchable?.(view) ?? []).filter(({ source }) => source.startsWith('hf:'));
}

/** Copies what the target's preprocessing keeps in the store, such as a graph or a referee, into an export. */
export async function saveArtifacts(
  folder: string,
  { store }: Engine<'store'>,
  { domain, view, encoding }: Target,
): Promise<Hash[]> {
  const left = new Set(fetchable(domain, view).flatMap(({ stored }) => Object.values(stored.files)));
  const saved: Hash[] = [];
  for (const hash of new Set(JSON.stringify([view, encoding]).match(/(?<=")[0-9a-f]{64}(?=")/g))) {
    if (left.has(hash) || !(await store.holds(hash))) continue;
    await mkdir(join(folder, FOLDER), { recursive: true });
    await copyFile(await store.path(hash), join(folder, FOLDER, hash));
    saved.push(hash);
  }
  return saved;
}

export async function loadArtifacts(
  folder: string,
  { store }: Engine<'store'>,
  { artifacts }: Collection,
): Promise<void> {
  for (const hash of artifacts) {
    const path = await fileInside(folder, `${FOLDER}/${hash}`);
    if ((await store.putFile(path)) !== hash) throw new UserError(`${path} is damaged. ${RESTORE}`);
  }
}

/** Fetches the models that the operators need and the export left out. */
export async function fetchModels(
  { resources }: Engine<'resources'>,
  { domain, preprocessing }: Collection,
): Promise<void> {
  for (const { source, stored } of fetchable(domain, preprocessing.view)) {
    const names = Object.keys(stored.files);
    const companions = names.filter((name) => !name.startsWith(stored.main));
    const { files } = await resources.storeModel(source, companions);
    if (names.every((name) => files[name] === stored.files[name])) continue;
    throw new UserError(
      `${source} is no longer the model that the collection was made with. Replay the stored samples, without --data.`,
    );
  }
}
