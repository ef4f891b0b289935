import { bigint, integer, json, primaryKey, text } from 'drizzle-orm/pg-core';
import { aeb, runId } from '../../db/schema.js';
import type { Answer } from '../../models/chat/caller.js';
import type { EpisodeResult } from '../episodes/results.js';

/** Each task that an agent has played, and each call outside a task, under a hash of both. */
export const episodes = aeb.table(
  'episodes',
  {
    runId: runId(),
    key: text('key').notNull(),
    solver: text('solver').notNull(),
    /** `scored`, or why it is not. Null for a call outside a task. */
    outcome: text('outcome'),
    calls: integer('calls').notNull(),
    tokens: bigint('tokens', { mode: 'number' }).notNull(),
    played: json('played').$type<EpisodeResult>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.runId, table.key] })],
);

/** Each call that was paid for, stored as it ends. */
export const replies = aeb.table(
  'replies',
  {
    runId: runId(),
    episode: text('episode').notNull(),
    seat: text('seat').notNull(),
    answer: json('answer').$type<Answer>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.runId, table.episode, table.seat] })],
);
