import { constants, createReadStream, existsSync, type Stats } from 'node:fs';
import { copyFile, mkdir, readdir, readFile, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { basename, join, relative, sep } from 'node:path';
import { crc32 } from 'node:zlib';
import type { Hash, StoredModel } from '../core/samples/target.js';
import { UserError } from '../core/util/errors.js';
import { refuseNewer } from '../core/util/format-version.js';
import { hashOf, sha256 } from '../core/util/hash.js';
import { hashFile, LARGE_READS } from '../system/files.js';
import { writeAtomically } from './atomic-write.js';
import { Bucket, type BucketAddress } from './bucket.js';
import { CacheBound } from './cache-bound.js';
import { isOutage } from './outage.js';
import { damagedArtifact, damagedArtifactIn } from './store-errors.js';

export interface ArtifactEntry {
  hash: Hash;
  bytes: number;
  /** When it was last put or recalled. */
  modifiedAt: Date;
}

/** Some bytes of an artifact, with their CRC-32. */
export interface ArtifactPart {
  hash: Hash;
  offset: number;
  length: number;
  checksum: number;
}

/** Of the store's layout and of the documents in it. */
const FORMAT_VERSION = 1;
const FORMAT_KEY = 'format.json';
/** `store-owners.ts` keeps a record here for each database that uses the store. */
export const OWNERS_FOLDER = 'ties';
export const EARLIER_KEY = `${OWNERS_FOLDER}/earlier.json`;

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
  private readonly bound?: CacheBound;
  private isEarlierNoted = false;

  constructor(
    readonly folder: string,
    bucket?: BucketAddress,
  ) {
    this.bucket = bucket && new Bucket(bucket);
    this.bound = bucket && new CacheBound(folder, bucket.cacheBytes);
  }

  /** For messages. It ends with a slash. */
  get place(): string {
    return this.bucket?.url ?? `${this.folder}/`;
  }

  /** Refuses a store that a later release has written to. Returns whether the store states its format. */
  async checkFormat(): Promise<boolean> {
    await this.fetch(FORMAT_KEY);
    const stated = await readFile(join(this.folder, FORMAT_KEY), 'utf8')
      .then(JSON.parse)
      .catch(() => null);
    refuseNewer(`The artifact store ${this.bucket?.url ?? this.folder}`, stated, FORMAT_VERSION);
    return stated?.formatVersion === FORMAT_VERSION;
  }

  async stateFormat(): Promise<void> {
    await this.writeRecord(FORMAT_KEY, { formatVersion: FORMAT_VERSION });
  }

  /** A small document about the store itself. With a bucket it is never read from the cache. */
  async readRecord<T>(key: string): Promise<T | null> {
    if (this.bucket && !(await this.fetch(key))) return null;
    return readFile(join(this.folder, key), 'utf8').then(JSON.parse, ifMissing(null));
  }

  async writeRecord(key: string, value: object): Promise<void> {
    await this.writeKey(key, `${JSON.stringify(value)}\n`);
    await this.publish(key);
  }

  async recordsIn(folder: string): Promise<string[]> {
    const keys = this.bucket
      ? (await this.bucket.list(folder)).map(({ key }) => key)
      : (await readdir(join(this.folder, folder)).catch(ifMissing([]))).map((name) => `${folder}/${name}`);
    return keys.filter((key) => key.endsWith('.json'));
  }

  /** Lists, before the first write, what the store holds already: nothing says which database needs those artifacts. */
  async noteEarlier(): Promise<Hash[]> {
    const noted = await this.readRecord<Hash[]>(EARLIER_KEY);
    const earlier = noted ?? (await this.hashes());
    if (!noted) await this.writeRecord(EARLIER_KEY, earlier);
    this.isEarlierNoted = true;
    return earlier;
  }

  async put(content: Uint8Array | string): Promise<Hash> {
    const hash = sha256(content);
    if (!this.isEarlierNoted) await this.noteEarlier();
    if (!(await this.touchLocal(hash))) await this.writeKey(blobKey(hash), content);
    await this.publish(blobKey(hash));
    await this.cached(this.blobPath(hash));
    return hash;
  }

  async putJson(value: unknown): Promise<Hash> {
    return this.put(JSON.stringify(value));
  }

  async putFile(path: string): Promise<Hash> {
    if (!this.isEarlierNoted) await this.noteEarlier();
    // The copy is hashed, since the user's file may change meanwhile.
    const hash = await writeAtomically(this.folder, async (temporary) => {
      await writeFile(temporary, createReadStream(path, LARGE_READS));
      const hash = await hashFile(temporary);
      return { path: this.blobPath(hash), result: hash };
    });
    await this.publish(blobKey(hash));
    await this.cached(this.blobPath(hash));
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
    if (!(await this.fetch(blobKey(hash))) || !(await this.holdsLocal(hash))) throw this.damaged(hash);
    await this.cached(this.blobPath(hash));
    return this.blobPath(hash);
  }

  isOnlyInBucket(hash: Hash): boolean {
    return this.bucket !== undefined && !existsSync(this.blobPath(hash));
  }

  /** Fetches no more of a bucket's artifact than these bytes. */
  async part(part: ArtifactPart): Promise<Uint8Array> {
    const path = join(this.folder, 'parts', part.hash, String(part.offset));
    const read = async (): Promise<Uint8Array | null> => {
      const bytes = await readFile(path).catch(ifMissing(null));
      return bytes && crc32(bytes) === part.checksum ? new Uint8Array(bytes) : null;
    };
    const kept = await read();
    if (kept) return kept;
    const fetched = (await this.fetch(blobKey(part.hash), path, part)) && (await read());
    if (!fetched) throw this.damaged(part.hash);
    await this.cached(path);
    return fetched;
  }

  /** Whether the artifact can be read. Unlike `holds`, it fetches a bucket's. */
  isWhole(hash: Hash): Promise<boolean> {
    return this.path(hash).then(Boolean, (error: unknown) =>
      damagedArtifactIn(error) ? false : Promise.reject(error),
    );
  }

  async getJson<T>(hash: Hash): Promise<T> {
    return JSON.parse(await readFile(await this.path(hash), 'utf8'));
  }

  async list(): Promise<ArtifactEntry[]> {
    if (this.bucket) {
      const objects = await this.bucket.list('blobs');
      return objects.map(({ key, ...entry }) => ({ hash: basename(key), ...entry })).filter(({ hash }) => isHash(hash));
    }
    const paths = await readdir(join(this.folder, 'blobs'), { recursive: true }).catch(ifMissing([]));
    const entries: ArtifactEntry[] = [];
    for (const hash of paths.map((path) => basename(path)).filter(isHash)) {
      const file = await stat(this.blobPath(hash)).catch(ifMissing(null));
      if (file) entries.push({ hash, bytes: file.size, modifiedAt: file.mtime });
    }
    return entries;
  }

  async hashes(): Promise<Hash[]> {
    return (await this.list()).map(({ hash }) => hash);
  }

  /** Removing what is not there is no error. */
  async remove(hash: Hash): Promise<void> {
    await this.bucket?.remove(blobKey(hash));
    await rm(this.blobPath(hash), { force: true });
    await rm(join(this.folder, 'parts', hash), { recursive: true, force: true });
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
    const folder = this.modelFolder(model);
    for (const [name, hash] of Object.entries(model.files)) {
      const path = join(folder, name);
      if (existsSync(path) && (await hashFile(path)) === hash) continue;
      await writeAtomically(this.folder, async (temporary) => {
        await copyFile(await this.path(hash), temporary, constants.COPYFILE_FICLONE);
        return { path, result: null };
      });
    }
    // Its time tells the cache's bound that it is in use.
    if (this.bucket) await utimes(folder, new Date(), new Date()).catch(() => {});
    return join(folder, model.main);
  }

  /** Stores a model's damaged files again, from the copies that `modelPath` has made. */
  async mendFromCopy(model: StoredModel): Promise<void> {
    for (const [name, hash] of Object.entries(model.files)) {
      const copy = join(this.modelFolder(model), name);
      if (!(await this.isWhole(hash)) && (await hashFile(copy).catch(ifMissing(null))) === hash)
        await this.putFile(copy);
    }
  }

  /** A folder for one piece of unfinished work, such as a training's checkpoints. Its user removes it. */
  async workFolder(runId: string, name: string): Promise<string> {
    const folder = this.workPath(runId, name);
    await mkdir(folder, { recursive: true });
    return folder;
  }

  /** What a bucket that is away keeps of it is left to `aeb gc`. */
  async removeWork(runId: string, name = ''): Promise<void> {
    const path = this.workPath(runId, name);
    await rm(path, { recursive: true, force: true, maxRetries: 3 });
    try {
      for (const { key } of (await this.bucket?.list(this.keyOf(path))) ?? []) await this.bucket?.remove(key);
    } catch (error) {
      if (!isOutage(error)) throw error;
    }
  }

  /** The name in the bucket of a path in the folder. */
  keyOf(path: string): string {
    return relative(this.folder, path).replaceAll(sep, '/');
  }

  /** Replaces a local file with the bucket's. False if that has none. */
  async fetch(key: string, path = join(this.folder, key), part?: ArtifactPart): Promise<boolean> {
    const { bucket } = this;
    if (!bucket) return false;
    return writeAtomically(this.folder, async (temporary) => {
      const found = await bucket.download(key, temporary, part);
      return { path: found ? path : null, result: found };
    });
  }

  private damaged(hash: Hash): Error {
    return damagedArtifact(this.bucket ? this.bucket.url + blobKey(hash) : this.blobPath(hash));
  }

  private async cached(path: string): Promise<void> {
    await this.bound?.afterAdding((await stat(path).catch(ifMissing(null)))?.size ?? 0);
  }

  private modelFolder(model: StoredModel): string {
    return join(this.folder, 'models', hashOf(model).slice(0, 24));
  }

  /** `name` may hold an activity's argument, which is the word of whoever can reach Temporal. */
  private workPath(runId: string, name: string): string {
    if (name.split(sep).includes('..')) throw new UserError(`"${name}" cannot name a run's work folder.`);
    return join(this.folder, 'work', sha256(runId).slice(0, 24), name);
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

  private writeKey(key: string, content: Uint8Array | string): Promise<void> {
    return writeAtomically(this.folder, async (temporary) => {
      await writeFile(temporary, content);
      return { path: join(this.folder, key), result: undefined };
    });
  }
}
