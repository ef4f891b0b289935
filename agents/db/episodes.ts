import { and, eq, inArray, type SQL, sql } from 'drizzle-orm';
import type { Database } from '../../db/database.js';
import type { Answer } from '../../models/chat/caller.js';
import type { EpisodeResult } from '../episodes/results.js';
import type { EpisodeStore } from '../episodes/runner.js';
import { episodes, replies } from './schema.js';

const MOST_IN_A_BATCH = 1000;

/** Makes one query of the calls that come while the one before is under way. */
function batched<In, Out>(work: (items: In[]) => Promise<Out[]>): (item: In) => Promise<Out> {
  const waiting: { item: In; resolve(out: Out): void; reject(error: unknown): void }[] = [];
  let isBusy = false;
  async function drain(): Promise<void> {
    while (waiting.length > 0) {
      const batch = waiting.splice(0, MOST_IN_A_BATCH);
      try {
        const results = await work(batch.map(({ item }) => item));
        for (const [i, { resolve }] of batch.entries()) resolve(results[i]);
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    isBusy = false;
  }
  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject });
      if (!isBusy) setImmediate(drain);
      isBusy = true;
    });
}

/** One run's episodes, and the replies that it has paid for. */
export class StoredEpisodes implements EpisodeStore {
  readonly episode = batched(async (keys: string[]) => {
    const rows = await this.db
      .select({ key: episodes.key, played: episodes.played })
      .from(episodes)
      .where(and(eq(episodes.runId, this.runId), inArray(episodes.key, keys)));
    const found = new Map(rows.map(({ key, played }) => [key, played]));
    return keys.map((key) => found.get(key));
  });

  private readonly insert = batched(async (rows: (typeof episodes.$inferInsert)[]) => {
    const written = await this.db.insert(episodes).values(rows).onConflictDoNothing().returning({ key: episodes.key });
    const keys = new Set(written.map(({ key }) => key));
    return rows.map(({ key }) => keys.has(key));
  });

  constructor(
    private readonly db: Database,
    private readonly runId: string,
  ) {}

  async saveEpisode(key: string, solver: string, played: EpisodeResult): Promise<EpisodeResult> {
    const { tokens, calls, unscored, score } = played;
    const outcome = unscored ?? (score === null ? null : 'scored');
    const isFirst = await this.insert({ runId: this.runId, key, solver, outcome, tokens, calls, played });
    return isFirst ? played : ((await this.episode(key)) ?? played);
  }

  async replies(episode: string): Promise<Map<string, Answer>> {
    const rows = await this.db
      .select({ seat: replies.seat, answer: replies.answer })
      .from(replies)
      .where(and(eq(replies.runId, this.runId), eq(replies.episode, episode)));
    return new Map(rows.map(({ seat, answer }) => [seat, answer]));
  }

  async saveReply(episode: string, seat: string, answer: Answer): Promise<Answer> {
    const written = await this.db
      .insert(replies)
      .values({ runId: this.runId, episode, seat, answer })
      .onConflictDoNothing()
      .returning({ seat: replies.seat });
    return written.length > 0 ? answer : ((await this.replies(episode)).get(seat) ?? answer);
  }
}

export interface Spending {
  solver: string;
  outcome: string | null;
  episodes: number;
  calls: number;
  tokens: number;
}

export function spendingOf(db: Database, runId: string): Promise<Spending[]> {
  const total = (value: unknown): SQL<number> => sql`sum(${value})`.mapWith(Number);
  const { solver, outcome, calls, tokens } = episodes;
  return db
    .select({ solver, outcome, episodes: total(sql`1`), calls: total(calls), tokens: total(tokens) })
    .from(episodes)
    .where(eq(episodes.runId, runId))
    .groupBy(solver, outcome)
    .orderBy(solver, outcome);
}
