import { lstat, readdir, readFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { sha256 } from '../../core/util/hash.js';
import { type ArtifactEntry, ArtifactStore } from '../../db/artifacts.js';
import { GarbageFinder, type GarbageScan } from '../../db/garbage.js';
import { checkOwnStore, registerWithStore } from '../../db/store-owners.js';
import { hashFile } from '../../system/files.js';
import type { Backend } from '../backend.js';

interface Amount {
  count: number;
  bytes: number;
}

export interface Freed {
  dryRun: boolean;
  bytes: number;
  freed: Record<'artifacts' | 'models' | 'work' | 'temporary', Amount>;
  /** Artifacts that nothing refers to yet, but that an open run or one being started may need. */
  recent: Amount;
  /** Artifacts that the store held before it was tied to this database, and that another may need. */
  unclaimed: Amount;
}

export interface GcOptions {
  dryRun?: boolean;
  /** How old an unclaimed model has to be, as a run that is being started has stored its models but has no row yet. */
  graceMinutes?: number;
  /** Frees the unclaimed artifacts too. */
  unclaimed?: boolean;
}

interface Item {
  path: string;
  files: string[];
  bytes: number;
  modifiedAt: number;
}

const GRACE_MINUTES = 60;
/** No single write to the store stands still for this long. */
const ABANDONED_MS = 3600_000;

const amountOf = (items: { bytes: number }[]): Amount => ({
  count: items.length,
  bytes: sum(items.map(({ bytes }) => bytes)),
});

/** What lies directly in `folder`. Other processes may remove any of it meanwhile. */
async function itemsIn(folder: string): Promise<Item[]> {
  const items: Item[] = [];
  for (const name of await readdir(folder).catch(() => [])) {
    const path = join(folder, name);
    const item: Item = { path, files: [], bytes: 0, modifiedAt: 0 };
    for (const inner of ['', ...(await readdir(path, { recursive: true }).catch(() => []))]) {
      const info = await lstat(join(path, inner)).catch(() => null);
      item.modifiedAt = Math.max(item.modifiedAt, info?.mtimeMs ?? Date.now());
      if (!info?.isFile()) continue;
      item.files.push(join(path, inner));
      item.bytes += info.size;
    }
    items.push(item);
  }
  return items;
}

async function those<T>(items: T[], test: (item: T) => Promise<boolean>): Promise<T[]> {
  const passed: T[] = [];
  for (const item of items) if (await test(item)) passed.push(item);
  return passed;
}

/** This machine's copies of artifacts that another machine has removed from the bucket. */
async function staleCopies(store: ArtifactStore, { kept, garbage }: GarbageScan): Promise<ArtifactEntry[]> {
  const stale: ArtifactEntry[] = [];
  if (!store.bucket) return stale;
  const listed = new Set(garbage.map(({ hash }) => hash));
  for (const entry of await new ArtifactStore(store.folder).list()) {
    const isOld = entry.modifiedAt.getTime() < Date.now() - ABANDONED_MS;
    if (isOld && !kept.has(entry.hash) && !listed.has(entry.hash)) stale.push(entry);
  }
  return stale;
}

/** Frees what no run, schedule or champion refers to. It is safe while runs are going. */
export async function collectGarbage(
  backend: Backend,
  { dryRun = false, graceMinutes = GRACE_MINUTES, unclaimed = false }: GcOptions = {},
): Promise<Freed> {
  const services = await backend.services();
  const store = await backend.store();
  const earlier = await checkOwnStore(store, services);
  if (unclaimed && earlier.all.length > 0 && earlier.claimed.length === 0) {
    throw new UserError(
      `Nothing is freed: this database had no run in ${store.place} when it was tied to it, so the unclaimed ` +
        'artifacts are those of another.',
    );
  }
  if (!dryRun && earlier.claimed.length > 0) await registerWithStore(store, services);
  // Listed before the rows are read, so that whatever made them is among the rows.
  const [models, work, temporary, refs, parts] = await Promise.all(
    ['models', 'work', 'tmp', 'refs', 'parts'].map((name) => itemsIn(join(store.folder, name))),
  );
  const sharedWork = (await store.bucket?.list('work')) ?? [];
  const finder = new GarbageFinder(services.db, store, graceMinutes * 60_000, unclaimed ? undefined : earlier);
  let scan = await finder.scan();
  let artifacts: ArtifactEntry[] = scan.garbage;
  if (!dryRun) {
    // Indexes go first. A run then either recalled one in time, which the second scan sees, or ingests anew.
    const documents = await finder.sweep(scan.garbage.filter(({ isDocument }) => isDocument));
    scan = await finder.scan();
    artifacts = [...documents, ...(await finder.sweep(scan.garbage))];
  }
  const { kept, unfinishedRuns } = scan;
  const copies = await staleCopies(store, scan);
  const inUse = new Set(unfinishedRuns.map((id) => join(store.folder, 'work', sha256(id).slice(0, 24))));
  const isUnneeded = (file: string): Promise<boolean> =>
    hashFile(file).then(
      (hash) => !kept.has(hash),
      () => false,
    );
  const local = {
    models: await those(models, async ({ files }) => (await those(files, isUnneeded)).length > 0),
    // Beside another database's artifacts may lie its checkpoints.
    work: work.filter(({ path }) => !inUse.has(path) && scan.unclaimed.length === 0),
    temporary: [
      ...temporary.filter(({ modifiedAt }) => modifiedAt < Date.now() - ABANDONED_MS),
      ...parts.filter(({ path }) => !kept.has(basename(path))),
      ...(await those(refs, async ({ path }) => !kept.has(await readFile(path, 'utf8').catch(() => '')))),
    ],
  };
  const checkpoints = sharedWork.filter(
    ({ key }) => !inUse.has(join(store.folder, ...key.split('/', 2))) && scan.unclaimed.length === 0,
  );
  if (!dryRun) {
    for (const { key } of checkpoints) await store.bucket?.remove(key);
    for (const { path } of Object.values(local).flat()) await rm(path, { recursive: true, force: true });
    for (const { hash } of copies) await new ArtifactStore(store.folder).remove(hash);
  }
  const freed = {
    artifacts: amountOf([...artifacts, ...copies]),
    models: amountOf(local.models),
    work: amountOf([...local.work, ...checkpoints]),
    temporary: amountOf(local.temporary),
  };
  return {
    dryRun,
    bytes: amountOf(Object.values(freed)).bytes,
    freed,
    recent: amountOf(scan.recent),
    unclaimed: amountOf(scan.unclaimed),
  };
}
