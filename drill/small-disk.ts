import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDiskFull } from '../db/store-errors.js';

const TMPFS = 0x01021994;
const PIECE = Buffer.alloc(1 << 20);

/** A tmpfs of our own, which can really be filled without harm to anything else. */
export class SmallDisk {
  private readonly bytes: number;

  constructor(
    readonly folder: string,
    megabytes: number,
  ) {
    this.bytes = megabytes << 20;
    mkdirSync(folder, { recursive: true });
    const args = ['-t', 'tmpfs', '-o', `size=${this.bytes},mode=755`, 'aeb-drill', folder];
    const { status, stderr, error } = spawnSync('mount', args, { encoding: 'utf8' });
    if (status !== 0)
      throw new Error(`a tmpfs cannot be mounted here (${error?.message ?? stderr.trim().split('\n')[0]})`);
  }

  /** Why there can be none, or null. */
  static obstacle(): string | null {
    const folder = mkdtempSync(join(tmpdir(), 'aeb-disk-'));
    try {
      new SmallDisk(folder, 1).unmount();
      return null;
    } catch (error) {
      return (error as Error).message;
    } finally {
      rmSync(folder, { recursive: true });
    }
  }

  fill(): void {
    const { type, blocks, bsize } = statfsSync(this.folder);
    if (type !== TMPFS || blocks * bsize !== this.bytes) throw new Error(`${this.folder} is no longer our own disk.`);
    try {
      for (;;) appendFileSync(join(this.folder, 'filler'), PIECE);
    } catch (error) {
      if (!isDiskFull(error)) throw error;
    }
  }

  free(): void {
    rmSync(join(this.folder, 'filler'), { force: true });
  }

  unmount(): void {
    spawnSync('umount', ['--lazy', this.folder]);
  }
}
