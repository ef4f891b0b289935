import { open, readFile } from 'node:fs/promises';
import { sql } from 'drizzle-orm';
import { isOpen } from '../core/run/run.js';
import type { Hash } from '../core/samples/target.js';
import { UserError } from '../core/util/errors.js';
import type { ArtifactEntry, ArtifactStore } from './artifacts.js';
import type { Database } from './database.js';
import { aeb, runs } from './schema.js';

const HASH = '[0-9a-f]{64}';
/** The longest text that Node can hold. */
const MAX_DOCUMENT_BYTES = 2 ** 29 - 24;
/** How far the clocks of the store and of a client may differ. */
const CLOCK_MARGIN_MS = 5 * 60_000;

/** What the store held before any database registered with it. Of that, a database may free only what it has claimed. */
export interface EarlierArtifacts {
  all: Hash[];
  claimed: Hash[];
}

export interface GarbageScan {
  garbage: (ArtifactEntry & { isDocument: boolean })[];
  /** All that stays. */
  kept: Set<Hash>;
  /** Those that stay only because they are new, and what those refer to. */
  recent: ArtifactEntry[];
  /** Those that stay only because another database may need them. */
  unclaimed: ArtifactEntry[];
  /** Open runs, and those that can be retried. */
  unfinishedRuns: string[];
}

/** Every hash in every row of every table, so that a new column cannot be forgotten. The pool's are large, and name none. */
export function readReferences(
  db: Database,
): Promise<{ hashes: Hash[]; runs: Pick<typeof runs.$inferSelect, 'id' | 'status' | 'activeAt'>[] }> {
  const read = async (tx: Database): ReturnType<typeof readReferences> => {
    const tables = await tx.execute<{ tablename: string }>(
      sql`select tablename from pg_tables where schemaname = ${aeb.schemaName} and not starts_with(tablename, 'pool_')`,
    );
    const hashes: Hash[][] = [];
    for (const { tablename } of tables) {
      const table = sql`${sql.identifier(aeb.schemaName)}.${sql.identifier(tablename)}`;
      const rows = await tx.execute<{ hash: Hash }>(
        sql`select distinct found[1] as hash from ${table} whole_row, regexp_matches(whole_row::text, ${`(${HASH})(?![0-9a-f])`}, 'g') found`,
      );
      hashes.push(rows.map(({ hash }) => hash));
    }
    return {
      hashes: hashes.flat(),
      runs: await tx.select({ id: runs.id, status: runs.status, activeAt: runs.activeAt }).from(runs),
    };
  };
  return db.transaction(read, { isolationLevel: 'repeatable read', accessMode: 'read only' });
}

async function documentText(path: string): Promise<string | null> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(2)).finally(() => file.close());
  return /^(\{"|\[["[{])/.test(buffer.toString('latin1')) ? readFile(path, 'latin1') : null;
}

/** Finds the artifacts that nothing refers to. It remembers what it has read, so a second scan is quick. */
export class GarbageFinder {
  /** The hashes in each JSON artifact; null for other artifacts. */
  private readonly links = new Map<Hash, Hash[] | null>();
  /** Samples and baselines. Only a run that has a row writes these, while a client stores models before it has one. */
  private readonly madeByRuns = new Set<Hash>();
  private readonly damaged = new Map<Hash, UserError>();

  constructor(
    private readonly db: Database,
    private readonly store: ArtifactStore,
    /** How long an unclaimed model may belong to a run or a schedule that is being started. */
    private readonly graceMs: number,
    private readonly earlier: EarlierArtifacts = { all: [], claimed: [] },
  ) {}

  async scan(): Promise<GarbageScan> {
    // The store is listed first: whichever run wrote a listed artifact then has its row in the snapshot.
    const entries = await this.store.list();
    const rows = await readReferences(this.db);
    // An index is smaller than the chunks that it names, which then need no reading.
    for (const entry of entries.toSorted((a, b) => a.bytes - b.bytes)) await this.read(entry);

    const referred = this.reach(rows.hashes);
    for (const [hash, error] of this.damaged) {
      if (referred.has(hash))
        throw new UserError(`Nothing more is freed while a run needs a damaged file. ${error.message}`);
    }
    const openSince = Math.min(
      ...rows.runs.filter(({ status }) => isOpen(status)).map(({ activeAt }) => activeAt.getTime()),
    );
    const isNew = ({ hash, modifiedAt }: ArtifactEntry): boolean =>
      modifiedAt.getTime() >= openSince - CLOCK_MARGIN_MS ||
      (!this.madeByRuns.has(hash) && this.graceMs > 0 && modifiedAt.getTime() > Date.now() - this.graceMs);
    const needed = this.reach([...referred, ...entries.filter(isNew).map(({ hash }) => hash)]);
    const claimed = this.reach(this.earlier.claimed);
    const kept = this.reach([...needed, ...this.earlier.all.filter((hash) => !claimed.has(hash))]);
    return {
      garbage: entries
        .filter(({ hash }) => !kept.has(hash))
        .map((entry) => ({ ...entry, isDocument: Boolean(this.links.get(entry.hash)) })),
      kept,
      recent: entries.filter(({ hash }) => needed.has(hash) && !referred.has(hash)),
      unclaimed: entries.filter(({ hash }) => kept.has(hash) && !needed.has(hash)),
      unfinishedRuns: rows.runs.filter(({ status }) => status !== 'completed').map(({ id }) => id),
    };
  }

  /** Removes those of `entries` that nobody has stored or recalled since they were listed, and returns them. */
  async sweep(entries: ArtifactEntry[]): Promise<ArtifactEntry[]> {
    const times = new Map((await this.store.list()).map(({ hash, modifiedAt }) => [hash, modifiedAt.getTime()]));
    const untouched = entries.filter(({ hash, modifiedAt }) => times.get(hash) === modifiedAt.getTime());
    for (const { hash } of untouched) await this.store.remove(hash);
    return untouched;
  }

  private async read({ hash, bytes }: ArtifactEntry): Promise<void> {
    if (this.links.has(hash)) return;
    this.links.set(hash, null);
    if (bytes > MAX_DOCUMENT_BYTES) return;
    const text = await this.store.path(hash).then(documentText, (error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      this.damaged.set(hash, error);
      return null;
    });
    if (text === null) return;
    this.links.set(hash, text.match(new RegExp(`${HASH}(?![0-9a-f])`, 'g')) ?? []);
    const chunks = /^\{"formatVersion":\d+,"chunks":\[([^\]]*)\]/.exec(text)?.[1];
    if (chunks !== undefined || text.startsWith('{"target":')) this.madeByRuns.add(hash);
    for (const chunk of chunks?.match(new RegExp(HASH, 'g')) ?? []) {
      this.links.set(chunk, null);
      this.madeByRuns.add(chunk);
    }
  }

  private reach(roots: Hash[]): Set<Hash> {
    const reached = new Set(roots);
    for (const hash of reached) for (const link of this.links.get(hash) ?? []) reached.add(link);
    return reached;
  }
}
