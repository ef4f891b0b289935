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
import type { EpisodeResult } from '../agents/episodes/results.js';
import type { Answer } from '../agents/solvers/caller.js';
import type { Recipe } from '../core/recipes/recipe.js';
import type { Decision } from '../core/run/changes.js';
import type { Note, Progress, RunError, RunRequest, RunStatus } from '../core/run/run.js';
import type { Target } from '../core/samples/target.js';
import type { Offspring } from '../core/search/candidate.js';
import type { GenerationSummary, SearchState } from '../core/search/search.js';
import type { Query } from '../pool/results/query.js';
import type { Scale } from '../pool/results/results.js';
import type { TemporalTie } from './temporal-tie.js';

// Documents are `json`, not `jsonb`: it keeps the order of keys, and any text that users' files hold.

/** A schema of its own, so that DATABASE_URL may name a database with other tables. */
export const aeb = pgSchema('aeb');

const moment = (name: string) => timestamp(name, { withTimezone: true });
const runId = () =>
  text('run_id')
    .notNull()
    .references(() => runs.id, { onDelete: 'cascade' });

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
    /** Rises when a change rewrites the run's course and when it ends. Work that began before stores nothing more. */
    revision: integer('revision').notNull().default(0),
    /** Null until its workflow is started, or a worker takes its work. */
    temporal: json('temporal').$type<TemporalTie>(),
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

const poolSource = () =>
  text('source')
    .notNull()
    .references(() => poolSources.name, { onDelete: 'cascade' });

/** A benchmark in the pool. What comes from a run is a copy, and outlives the run. */
export const poolSources = aeb.table('pool_sources', {
  name: text('name').primaryKey(),
  scale: json('scale').$type<Scale>().notNull(),
  /** Digests of the files whose name it took, by which a renamed copy is known. */
  files: text('files').array().notNull(),
});

export const poolSamples = aeb.table(
  'pool_samples',
  {
    source: poolSource(),
    position: integer('position').notNull(),
    name: text('name').notNull(),
    text: text('text'),
    tags: text('tags').array().notNull(),
  },
  (table) => [primaryKey({ columns: [table.source, table.position] })],
);

/** A row for each model of a source, since millions of rows of one number each are slow both to write and to read. */
export const poolResults = aeb.table(
  'pool_results',
  {
    source: poolSource(),
    model: text('model').notNull(),
    positions: integer('positions').array().notNull(),
    results: doublePrecision('results').array().notNull(),
  },
  (table) => [primaryKey({ columns: [table.source, table.model] })],
);

export const poolVotes = aeb.table(
  'pool_votes',
  {
    source: poolSource(),
    key: text('key').notNull(),
    position: integer('position').notNull(),
    leftModel: text('left_model').notNull(),
    rightModel: text('right_model').notNull(),
    outcome: doublePrecision('outcome').notNull(),
    voter: text('voter'),
    epsilon: doublePrecision('epsilon'),
  },
  (table) => [primaryKey({ columns: [table.source, table.key] })],
);

export const poolQueries = aeb.table('pool_queries', {
  name: text('name').primaryKey(),
  query: json('query').$type<Query>().notNull(),
});

/** Sentence embeddings as base64, under a hash of the encoder and the text. */
export const poolEmbeddings = aeb.table('pool_embeddings', {
  key: text('key').primaryKey(),
  vector: text('vector').notNull(),
});

/** The request, the finished parts and the result of each compression, each written once. */
export const compressions = aeb.table(
  'compressions',
  { id: text('id').notNull(), key: text('key').notNull(), value: json('value').notNull() },
  (table) => [primaryKey({ columns: [table.id, table.key] })],
);
