import { readdir } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import type { ArtifactStore } from '../../../db/artifacts.js';
import type { Bucket } from '../../../db/bucket.js';
import { stampOfFile } from '../../../files/fingerprint.js';

/** A file that is still being written, or one in an attempt's own folder. */
const NO_CHECKPOINT = /\.tmp$|^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}[\\/]/;

/** Keeps a training's checkpoints in the bucket too, so that any worker can go on from them. */
export class SharedCheckpoints {
  /** The size and time of each file as the bucket has it from, or gave it to, this attempt. */
  private readonly shared = new Map<string, string>();
  private uploading: Promise<void> = Promise.resolve();
  private isDue = false;

  constructor(
    private readonly store: ArtifactStore,
    private readonly folder: string,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  async fetch(): Promise<void> {
    const { store, folder } = this;
    for (const { key } of (await store.bucket?.list(store.keyOf(folder))) ?? []) {
      const path = join(store.folder, key);
      if (path.startsWith(folder + sep) && (await store.fetch(key)))
        this.shared.set(path, String(await stampOfFile(path)));
    }
  }

  /** Uploads what is new. The training does not depend on it, and calls that come during an upload share the next one. */
  publish(): void {
    const { bucket } = this.store;
    if (!bucket || this.isDue) return;
    this.isDue = true;
    this.uploading = this.uploading
      .then(() => {
        this.isDue = false;
        return this.upload(bucket);
      })
      .catch((error: NodeJS.ErrnoException) => {
        // A later checkpoint has replaced the file, and is uploaded next.
        if (error.code !== 'ENOENT') this.onFailure(error);
      });
  }

  flush(): Promise<void> {
    return this.uploading;
  }

  private async upload(bucket: Bucket): Promise<void> {
    const { store, folder, shared } = this;
    const paths = (await readdir(folder, { recursive: true, withFileTypes: true }))
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => join(parentPath, name))
      .filter((path) => !NO_CHECKPOINT.test(relative(folder, path)));
    for (const path of paths) {
      const stamp = String(await stampOfFile(path));
      if (shared.get(path) !== stamp) await bucket.upload(store.keyOf(path), path);
      shared.set(path, stamp);
    }
    // Only its own, since another attempt may be further on.
    for (const path of shared.keys()) {
      if (paths.length === 0 || paths.includes(path)) continue;
      await bucket.remove(store.keyOf(path));
      shared.delete(path);
    }
  }
}
