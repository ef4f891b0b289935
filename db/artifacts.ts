import { createHash, randomUUID } from 'node:crypto';
import { constants, createReadStream, existsSync } from 'node:fs';
import { copyFile, mkdir, open, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UserError } from '../core/errors.js';
import { hashOf, sha256 } from '../core/hash.js';
import type { Hash, StoredModel } from '../core/target.js';

async function hashFile(path: string): Promise<Hash> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex');
}

/** Samples, models and other large things, each kept once under the hash of its content. */
export class ArtifactStore {
  private readonly verified = new Set<Hash>();

  constructor(readonly folder: string) {}

  async put(content: Uint8Array | string): Promise<Hash> {
    const hash = sha256(content);
    if (await this.holds(hash)) return hash;
    return this.writeWhole(async (temporary) => {
      await writeFile(temporary, content);
      return { path: this.blobPath(hash), result: hash };
    });
  }

  async putJson(value: unknown): Promise<Hash> {
    return this.put(JSON.stringify(value));
  }

  async putFile(path: string): Promise<Hash> {
    // The copy is hashed, since the user's file may change meanwhile.
    return this.writeWhole(async (temporary) => {
      await writeFile(temporary, createReadStream(path));
      const hash = await hashFile(temporary);
      return { path: this.blobPath(hash), result: hash };
    });
  }

  /** Whether the artifact is there and whole. */
  async holds(hash: Hash): Promise<boolean> {
    const path = this.blobPath(hash);
    if (!(await stat(path).catch(() => null))) return false;
    if (!this.verified.has(hash) && (await hashFile(path)) === hash) this.verified.add(hash);
    return this.verified.has(hash);
  }

  /** A local file with the artifact's content, to read and never to write. */
  async path(hash: Hash): Promise<string> {
    if (await this.holds(hash)) return this.blobPath(hash);
    throw new UserError(
      `The artifact ${this.blobPath(hash)} is missing or damaged. Restore it from a backup or start the run again; ` +
        'workers and clients of one stack need the same AEB_ARTIFACTS.',
    );
  }

  async getJson<T>(hash: Hash): Promise<T> {
    return JSON.parse(await readFile(await this.path(hash), 'utf8'));
  }

  /** Notes which artifact some work gave, so that the work need not be repeated. */
  async remember(work: Hash, hash: Hash): Promise<void> {
    await this.writeWhole(async (temporary) => {
      await writeFile(temporary, hash);
      return { path: join(this.folder, 'refs', work), result: null };
    });
  }

  async recall(work: Hash): Promise<Hash | null> {
    const hash = await readFile(join(this.folder, 'refs', work), 'utf8').catch(() => null);
    return hash && (await this.holds(hash)) ? hash : null;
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
    return join(this.folder, 'blobs', hash.slice(0, 2), hash);
  }

  /** Writes under a temporary name, flushes and renames, so that no reader meets half a file. */
  private async writeWhole<T>(write: (temporary: string) => Promise<{ path: string; result: T }>): Promise<T> {
    const temporary = join(this.folder, 'tmp', randomUUID());
    try {
      await mkdir(dirname(temporary), { recursive: true });
      const { path, result } = await write(temporary);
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
