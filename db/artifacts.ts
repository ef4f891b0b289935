import { createHash, randomUUID } from 'node:crypto';
import { constants, createReadStream, existsSync, type Stats } from 'node:fs';
import { copyFile, mkdir, open, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { UserError } from '../core/errors.js';
import { hashOf, sha256 } from '../core/hash.js';
import type { Hash, StoredModel } from '../core/target.js';
import { Bucket, type BucketAddress } from './bucket.js';

export interface ArtifactEntry {
  hash: Hash;
  bytes: number;
  /** When it was last put or recalled. */
  modifiedAt: Date;
}

const LARGE_READS = { highWaterMark: 4 << 20 };

async function hashFile(path: string): Promise<Hash> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, LARGE_READS)) hash.update(chunk);
  return hash.digest('hex');
}

const isHash = (name: string): boolean => /^[0-9a-f]{64}$/.test(name);
const blobKey = (hash: Hash): string => `blobs/${hash.slice(0, 2)}/${hash}`;
/** Changes when the file is replaced or written to. */
const stampOf = ({ ino, size, mtimeMs }: Stats): string => `${ino} ${size} ${mtimeMs}`;

function ifMissing<T>(fallback: T): (error: NodeJS.ErrnoException) => T {
  return (error) => {
    if (error.code === 'ENOENT') return fallback;
    throw error;
  };
}

/**
 * Samples, models and other large things, each kept once under the hash of its content.
 * With a bucket, the bucket is the store and the folder is this machine's cache of it.
 */
export class ArtifactStore {
  readonly bucket?: Bucket;
  /** The stamp that each local file had when its content was last checked. */
  private readonly verified = new Map<Hash, string>();

  constructor(
    readonly folder: string,
    bucket?: BucketAddress,
  ) {
    this.bucket = bucket && new Bucket(bucket);
  }

  async put(content: Uint8Array | string): Promise<Hash> {
    const hash = sha256(content);
    if (!(await this.touchLocal(hash))) await this.writeKey(blobKey(hash), content);
    await this.publish(blobKey(hash));
    return hash;
  }

  async putJson(value: unknown): Promise<Hash> {
    return this.put(JSON.stringify(value));
  }

  async putFile(path: string): Promise<Hash> {
    // The copy is hashed, since the user's file may change meanwhile.
    const hash = await this.writeWhole(async (temporary) => {
      await writeFile(temporary, createReadStream(path, LARGE_READS));
      const hash = await hashFile(temporary);
      return { path: this.blobPath(hash), result: hash };
    });
    await this.publish(blobKey(hash));
    return hash;
  }

  /** Whether the artifact is there. A folder's file is also checked to be whole, a bucket's when it is fetched. */
  holds(hash: Hash): Promise<boolean> {
    return this.bucket ? this.bucket.has(blobKey(hash)) : this.holdsLocal(hash);
  }

  /** Like `holds`, and marks the artifact as used just now, so that a collection of garbage spares it. */
  touch(hash: Hash): Promise<boolean> {
    return this.bucket ? this.bucket.touch(blobKey(hash)) : this.touchLocal(hash);
  }

  /** A local file with the artifact's content, to read and never to write. */
  async path(hash: Hash): Promise<string> {
    if (await this.holdsLocal(hash)) return this.blobPath(hash);
    if ((await this.fetch(blobKey(hash))) && (await this.holdsLocal(hash))) return this.blobPath(hash);
    const place = this.bucket ? this.bucket.url + blobKey(hash) : this.blobPath(hash);
    throw new UserError(
      `The artifact ${place} is missing or damaged. Restore it from a backup or start the run again; ` +
        'workers and clients of one stack need the same AEB_ARTIFACTS.',
    );
  }

  async getJson<T>(hash: Hash): Promise<T> {
    return JSON.parse(await readFile(await this.path(hash), 'utf8'));
  }

  async *list(): AsyncIterable<ArtifactEntry> {
    if (this.bucket) {
      for await (const { key, ...entry } of this.bucket.list('blobs')) {
        if (isHash(basename(key))) yield { hash: basename(key), ...entry };
      }
      return;
    }
    const paths = await readdir(join(this.folder, 'blobs'), { recursive: true }).catch(ifMissing([]));
    for (const hash of paths.map((path) => basename(path)).filter(isHash)) {
      const file = await stat(this.blobPath(hash)).catch(ifMissing(null));
      if (file) yield { hash, bytes: file.size, modifiedAt: file.mtime };
    }
  }

  /** Removing what is not there is no error. */
  async remove(hash: Hash): Promise<void> {
    await this.bucket?.remove(blobKey(hash));
    await rm(this.blobPath(hash), { force: true });
    this.verified.delete(hash);
  }

  /** Notes which artifact some work gave, so that the work need not be repeated. */
  async remember(work: Hash, hash: Hash): Promise<void> {
    await this.writeKey(`refs/${work}`, hash);
    await this.publish(`refs/${work}`);
  }

  async recall(work: Hash): Promise<Hash | null> {
    await this.fetch(`refs/${work}`);
    const hash = await readFile(join(this.folder, 'refs', work), 'utf8').catch(() => '');
    return isHash(hash) && (await this.touch(hash)) ? hash : null;
  }

  /** The model's main file, in a folder with its other files under their own names, as ONNX Runtime needs them. */
  async modelPath(model: StoredModel): Promise<string> {
    const folder = join(this.folder, 'models', hashOf(model).slice(0, 24));
    for (const [name, hash] of Object.entries(model.files)) {
      const path = join(folder, name);
      if (existsSync(path) && (await hashFile(path)) === hash) continue;
      await this.writeWhole(async (temporary) => {
        await copyFile(await this.path(hash), temporary, constants.COPYFILE_FICLONE);
        return { path, result: null };
      });
    }
    return join(folder, model.main);
  }

  /** A folder for one piece of unfinished work, such as a training's checkpoints. Its user removes it. */
  async workFolder(runId: string, name: string): Promise<string> {
    const folder = join(this.runFolder(runId), name);
    await mkdir(folder, { recursive: true });
    return folder;
  }

  async removeWork(runId: string, name = ''): Promise<void> {
    await rm(join(this.runFolder(runId), name), { recursive: true, force: true });
  }

  private runFolder(runId: string): string {
    return join(this.folder, 'work', sha256(runId).slice(0, 24));
  }

  private blobPath(hash: Hash): string {
    return join(this.folder, blobKey(hash));
  }

  private async holdsLocal(hash: Hash): Promise<boolean> {
    const file = await stat(this.blobPath(hash)).catch(() => null);
    if (!file) return false;
    if (this.verified.get(hash) === stampOf(file)) return true;
    if ((await hashFile(this.blobPath(hash)).catch(ifMissing(null))) !== hash) return false;
    this.verified.set(hash, stampOf(file));
    return true;
  }

  /** False also for another user's file, whose time cannot be set; writing it anew then does the same. */
  private async touchLocal(hash: Hash): Promise<boolean> {
    if (!(await this.holdsLocal(hash))) return false;
    const now = new Date();
    return utimes(this.blobPath(hash), now, now).then(
      () => true,
      () => false,
    );
  }

  /** Uploads whether or not the bucket has the file, which renews its time and mends a damaged one. */
  private async publish(key: string): Promise<void> {
    await this.bucket?.upload(key, join(this.folder, key));
  }

  private async fetch(key: string): Promise<boolean> {
    const { bucket } = this;
    if (!bucket) return false;
    return this.writeWhole(async (temporary) => {
      const found = await bucket.download(key, temporary);
      return { path: found ? join(this.folder, key) : null, result: found };
    });
  }

  private writeKey(key: string, content: Uint8Array | string): Promise<void> {
    return this.writeWhole(async (temporary) => {
      await writeFile(temporary, content);
      return { path: join(this.folder, key), result: undefined };
    });
  }

  /** Writes under a temporary name, flushes and renames, so that no reader meets half a file. */
  private async writeWhole<T>(write: (temporary: string) => Promise<{ path: string | null; result: T }>): Promise<T> {
    const temporary = join(this.folder, 'tmp', randomUUID());
    try {
      await mkdir(dirname(temporary), { recursive: true });
      const { path, result } = await write(temporary);
      if (path === null) return result;
      const file = await open(temporary, 'r');
      await file.sync().finally(() => file.close());
      await mkdir(dirname(path), { recursive: true });
      await rename(temporary, path);
      return result;
    } catch (error) {
      await rm(temporary, { force: true }).catch(() => {});
      const { code } = error as NodeJS.ErrnoException;
      if (code !== 'ENOSPC' && code !== 'EROFS' && code !== 'ENOTDIR' && code !== 'EACCES') throw error;
      const fix = code === 'ENOSPC' ? 'Free some space' : 'Make it a writable folder or set AEB_HOME';
      throw new UserError(`Cannot write to ${this.folder} (${code}). ${fix}, then start or retry the run.`);
    }
  }
}
