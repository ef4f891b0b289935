import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unzipSync } from 'fflate';
import type { RunResult } from '../../client/index.js';
import { POSTGRES_PACKAGES } from '../../client/stack/postgres.js';
import { packagePath } from '../../system/package.js';
import { findEnvironment } from '../../system/programs/environment.js';

/** Each folder here is what one release left behind. `record.ts` adds one, and none is ever changed. */
export const SETS_FOLDER = packagePath('test', 'fixtures', 'upgrades');

/** The oldest first. */
export const SETS = existsSync(SETS_FOLDER) ? readdirSync(SETS_FOLDER).sort() : [];

export const fileOf = (set: string, name: string): string => join(SETS_FOLDER, set, name);

export const unzipped = (set: string, name: string): Record<string, Uint8Array> =>
  unzipSync(readFileSync(fileOf(set, name)));

export function unpack(set: string, name: string, folder: string): string {
  for (const [path, content] of Object.entries(unzipped(set, name))) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** What every later release has to read in a stored run. */
export function essentialsOf({ status, digest, generations, queries, models, challenges }: RunResult) {
  return {
    status,
    digest,
    generations,
    queries,
    models: models.map(({ group, sha256, cleanAccuracy, freshFlipRate = null }) => ({
      group,
      sha256,
      cleanAccuracy,
      freshFlipRate,
    })),
    challenges: challenges.map(({ id, flipRate }) => ({ id, flipRate })),
  };
}

export interface Expected {
  runs: Record<string, ReturnType<typeof essentialsOf>>;
  champion: number;
  ranking: string[];
}

/** Runs one of the local Postgres's own programs, as docs/reference/formats.md does. */
export function postgresTool(name: 'pg_dump' | 'psql', args: string[], input?: Buffer): string {
  const program = join(findEnvironment('postgres', POSTGRES_PACKAGES) as string, 'bin', name);
  return execFileSync(program, args, { input, encoding: 'utf8', maxBuffer: 2 ** 28, stdio: 'pipe' });
}
