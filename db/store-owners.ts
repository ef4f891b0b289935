import type { Hash } from '../core/samples/target.js';
import { UserError } from '../core/util/errors.js';
import { type ArtifactStore, EARLIER_KEY, OWNERS_FOLDER } from './artifacts.js';
import { type Database, databaseId } from './database.js';
import { type EarlierArtifacts, readReferences } from './garbage.js';

/** A store's record of one database that refers to its artifacts. */
interface Owner {
  /** For people: the database's host and port. */
  address: string;
  /** Those of the store's earlier artifacts that the database referred to when it registered. */
  claimed: Hash[];
}

export interface NamedDatabase {
  db: Database;
  address: string;
}

const keyOf = async (db: Database): Promise<string> => `${OWNERS_FOLDER}/${await databaseId(db)}.json`;

async function referredAmong(db: Database, hashes: Hash[]): Promise<Hash[]> {
  const referred = new Set(hashes.length > 0 ? (await readReferences(db)).hashes : []);
  return hashes.filter((hash) => referred.has(hash));
}

/** Notes in the store that the database uses it. Call it before a new run has a row, so that the run claims nothing. */
export async function registerWithStore(store: ArtifactStore, { db, address }: NamedDatabase): Promise<void> {
  const key = await keyOf(db);
  if (await store.readRecord<Owner>(key)) return;
  await store.writeRecord(key, {
    address,
    claimed: await referredAmong(db, await store.noteEarlier()),
  } satisfies Owner);
}

/**
 * Refuses unless the store is this database's alone. A store that names no database is taken for this one's if the
 * database refers to something in it; that alone lets it free nothing but what it refers to. It writes nothing.
 */
export async function checkOwnStore(store: ArtifactStore, { db, address }: NamedDatabase): Promise<EarlierArtifacts> {
  const key = await keyOf(db);
  const own = await store.readRecord<Owner>(key);
  const [other] = (await store.recordsIn(OWNERS_FOLDER)).filter((each) => each !== key && each !== EARLIER_KEY);
  if (other) {
    const theirs = `${own ? 'is shared with' : 'belongs to'} another database, at ${(await store.readRecord<Owner>(other))?.address}`;
    throw new UserError(
      `Nothing is freed: the artifact store ${store.place} ${theirs}. ` +
        (own ? 'Give each database its own AEB_ARTIFACTS. ' : 'Set DATABASE_URL to that one. ') +
        `If it is gone for good, or this database is its restored dump, delete ${store.place}${other}.`,
    );
  }
  const earlier = await store.readRecord<Hash[]>(EARLIER_KEY);
  if (own) return { all: earlier ?? [], claimed: own.claimed };
  const present = await store.hashes();
  const claimed = await referredAmong(db, present);
  if (claimed.length > 0 || present.length === 0) return { all: earlier ?? present, claimed };
  throw new UserError(
    `Nothing is freed: the database at ${address} refers to nothing in the artifact store ${store.place}, which ` +
      'may thus hold the runs of another. Set the DATABASE_URL and AEB_ARTIFACTS with which the runs were started.',
  );
}
