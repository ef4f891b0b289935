import {
  bigint,
  bigserial,
  doublePrecision,
  index,
  integer,
  json,
  pgSchema,
  primaryKey,
  text,
  timestamp,
} from 'drizzle-orm/pg-core';
import type { Recipe } from '../core/recipes/recipe.js';
import type { Decision } from '../core/run/changes.js';
import type { Note, Progress, RunError, RunRequest, RunStatus } from '../core/run/run.js';
import type { Target } from '../core/samples/target.js';
import type { Offspring } from '../core/search/candidate.js';
import type { GenerationSummary, SearchState } from '../core/search/scheduler.js';

// Documents are `json`, not `jsonb`: it keeps the order of keys, and any text that users' files hold.
// Agents and the pool have their tables in their own db/schema.ts, and share the migrations.

/** A schema of its own, so that DATABASE_URL may name a database with other tables. */
export const aeb = pgSchema('aeb');

const moment = (name: string) => timestamp(name, { withTimezone: true });
export const runId = () =>
  text('run_id')
    .notNull()
    .references(() => runs.id, { onDelete: 'cascade' });

/** One namespace of one Temporal. */
export interface TemporalNamespace {
  /** The namespace's own id, which is the same under every address of its server. */
  id: string;
  /** For people: how this process reaches it. */
  place: string;
}

export interface RunNamespace extends TemporalNamespace {
  /** The `databaseId` under which this was recorded. A restored dump has another. */
  database: string;
}

export const runs = aeb.table(
  'runs',
  {
    id: text('id').primaryKey(),
    schedule: text('schedule'),
    status: text('status').$type<RunStatus>().notNull(),
    request: json('request').$type<RunRequest>().notNull(),
    progress: json('progress').$type<Progress>().notNull(),
    /** When the run last finished some work, by the database's clock. */
    progressAt: moment('progress_at').notNull().defaultNow(),
    error: json('error').$type<RunError>(),
    startedAt: moment('started_at').notNull().defaultNow(),
    /** When it was last started or retried. */
    activeAt: moment('active_at')
      .notNull()
      .$defaultFn(() => new Date()),
    endedAt: moment('ended_at'),
    /** Rises when a change rewrites the run's settings and when it ends. Work that began before stores nothing more. */
    revision: integer('revision').notNull().default(0),
    /** Null until its workflow is started, or a worker takes its work. */
    temporal: json('temporal').$type<RunNamespace>(),
    /** When a client last asked Temporal to interrupt the run's work. */
    interruptedAt: moment('interrupted_at'),
  },
  (table) => [index().on(table.schedule)],
);

/** The result of each finished piece of work, written once. `kinds.ts` declares the kinds. */
export const results = aeb.table(
  'results',
  {
    runId: runId(),
    kind: text('kind').notNull(),
    key: text('key').notNull(),
    value: json('value').notNull(),
    /** What it is derived from: a change to one of these deletes it. */
    sources: text('sources').array().notNull(),
  },
  (table) => [primaryKey({ columns: [table.runId, table.kind, table.key] })],
);

export const notes = aeb.table(
  'notes',
  {
    runId: runId(),
    key: text('key').notNull(),
    position: bigserial('position', { mode: 'number' }),
    note: json('note').$type<Note>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.runId, table.key] })],
);

/** What was asked of a run after its start. The id makes a request that is delivered twice count once. */
export const changes = aeb.table(
  'changes',
  {
    runId: runId(),
    id: text('id').notNull(),
    position: bigserial('position', { mode: 'number' }),
    at: moment('at').notNull().defaultNow(),
    kind: text('kind').notNull(),
    description: json('description').$type<string>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.runId, table.id] })],
);

/** Digests of the changes that name files. Whoever reaches Temporal can send a change, but cannot write here. */
export const authorisedChanges = aeb.table(
  'authorised_changes',
  { runId: runId(), digest: text('digest').notNull() },
  (table) => [primaryKey({ columns: [table.runId, table.digest] })],
);

/** A person's latest decision on each challenge. */
export const reviews = aeb.table(
  'reviews',
  {
    runId: runId(),
    challenge: text('challenge').notNull(),
    decision: text('decision').$type<Decision>().notNull(),
    recipe: json('recipe').$type<Recipe>().notNull(),
    description: json('description').$type<string>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.runId, table.challenge] })],
);

/** Each search as it stands after its latest generation. */
export const searches = aeb.table(
  'searches',
  {
    runId: runId(),
    search: text('search').notNull(),
    generation: integer('generation').notNull(),
    queries: bigint('queries', { mode: 'number' }).notNull(),
    seconds: doublePrecision('seconds').notNull(),
    state: json('state').$type<SearchState>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.runId, table.search] })],
);

export const generations = aeb.table(
  'generations',
  {
    runId: runId(),
    search: text('search').notNull(),
    generation: integer('generation').notNull(),
    summary: json('summary').$type<GenerationSummary>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.runId, table.search, table.generation] })],
);

/** The lineage: every recipe that a search tried, with its parents and its latest score on the search split. */
export const candidates = aeb.table(
  'candidates',
  {
    runId: runId(),
    search: text('search').notNull(),
    id: text('id').notNull(),
    origin: text('origin').$type<Offspring['origin']>().notNull(),
    parents: text('parents').array().notNull(),
    recipe: json('recipe').$type<Recipe>().notNull(),
    samples: integer('samples').notNull(),
    flipRate: doublePrecision('flip_rate').notNull(),
    meanFidelity: doublePrecision('mean_fidelity'),
  },
  (table) => [primaryKey({ columns: [table.runId, table.search, table.id] })],
);

/** What a Temporal schedule starts each night from. It outlives the schedule, and so do its champions. */
export const schedules = aeb.table('schedules', {
  name: text('name').primaryKey(),
  request: json('request').$type<RunRequest>().notNull(),
  cron: text('cron').notNull(),
  timezone: text('timezone').notNull(),
  /** The finalists of the nights so far, the latest first. */
  archive: json('archive').$type<Recipe[]>().notNull(),
  /** The version in force; 0 is the user's own model. */
  champion: integer('champion').notNull().default(0),
});

export const champions = aeb.table(
  'champions',
  {
    schedule: text('schedule')
      .notNull()
      .references(() => schedules.name, { onDelete: 'cascade' }),
    version: integer('version').notNull(),
    runId: text('run_id').notNull(),
    target: json('target').$type<Target>().notNull(),
    /** Clean accuracy lost since version 0, added up over the promotions. */
    cleanDrop: doublePrecision('clean_drop').notNull(),
    reason: text('reason').notNull(),
    promotedAt: moment('promoted_at').notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.schedule, table.version] })],
);
