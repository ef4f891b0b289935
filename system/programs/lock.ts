import { setTimeout as sleep } from 'node:timers/promises';

const STALE_MS = 10_000;

/** Runs `work` while no other process holds the lock on `path`. A killed holder's lock lapses after ten seconds. */
export async function withLock<T>(
  path: string,
  work: () => Promise<T>,
  onWait: () => void = () => {},
  pollMs = 100,
): Promise<T> {
  const { default: lockfile } = await import('proper-lockfile');
  // A lock that lapses while the machine sleeps is no reason to crash its holder.
  const options = { realpath: false, stale: STALE_MS, update: 2000, onCompromised: (): void => {} };
  for (let attempt = 0; ; attempt++) {
    const release = await lockfile.lock(path, options).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ELOCKED') throw error;
    });
    if (release) {
      try {
        return await work();
      } finally {
        await release().catch(() => {});
      }
    }
    if (attempt === 10) onWait();
    await sleep(pollMs);
  }
}
