import { doublePrecision, integer, json, primaryKey, text } from 'drizzle-orm/pg-core';
import { aeb } from '../../db/schema.js';
import type { Query } from '../results/query.js';
import type { Scale } from '../results/results.js';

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
