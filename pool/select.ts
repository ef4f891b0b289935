import { dot } from '../core/statistics/algebra.js';
import { chunks } from '../core/util/arrays.js';
import { UserError } from '../core/util/errors.js';
import { count, shortList } from '../core/util/format.js';
import { hashOf } from '../core/util/hash.js';
import type { EmbeddingCache } from './db/embeddings.js';
import { closeEnough, describeQuery, type Query, samplesMatching } from './results/query.js';
import { countsOf, type Results, subsetOf } from './results/results.js';

interface SelectContext {
  env: NodeJS.ProcessEnv;
  log(line: string): void;
  embeddings?: EmbeddingCache;
}

export interface Selection {
  results: Results;
  query: Query;
  /** With `about`: the closest samples and the farthest that was taken, by which to judge the selection. */
  examples: { text: string; similarity: number }[];
  warnings: string[];
}

type Narrowed = Omit<Selection, 'results' | 'query'> & { samples: number[] };

/** Each batch is stored, so an interrupted first query is not lost. */
const TEXTS_AT_ONCE = 256;
const EXAMPLES = 3;
const EXAMPLE_LENGTH = 160;

async function similaritiesTo(
  about: string,
  texts: string[],
  { env, log, embeddings }: SelectContext,
): Promise<number[]> {
  const { DEFAULT_EMBEDDER, Embedder } = await import('../models/text/embedder.js');
  const model = env.AEB_EMBEDDER || DEFAULT_EMBEDDER;
  const embedder = await Embedder.open(model, log);
  const keys = texts.map((text) => hashOf([model, text]).slice(0, 32));
  const vectors = (await embeddings?.find(keys)) ?? new Map<string, Float32Array>();
  const missing = [...new Map(keys.map((key, i) => [key, texts[i]]))].filter(([key]) => !vectors.has(key));
  if (missing.length > TEXTS_AT_ONCE) log(`Embedding ${count(missing.length)} texts...`);
  for (const some of chunks(missing, TEXTS_AT_ONCE)) {
    const made = await embedder.embed(some.map(([, text]) => text));
    const entries = some.map(([key], i): [string, Float32Array] => [key, made[i]]);
    for (const entry of entries) vectors.set(...entry);
    await embeddings?.keep(entries);
  }
  const [topic] = await embedder.embed([about]);
  return keys.map((key) => dot(topic, vectors.get(key) as Float32Array));
}

async function narrowByMeaning(
  all: Results,
  samples: number[],
  query: Query,
  about: string,
  context: SelectContext,
): Promise<Narrowed> {
  const withText = samples.filter((j) => all.samples[j].text);
  if (withText.length === 0) {
    throw new UserError(
      '--about compares texts, and these samples have none. Add them from a file with a column "text".',
    );
  }
  const texts = withText.map((j) => all.samples[j].text ?? '');
  const similarities = await similaritiesTo(about, texts, context);
  const close = closeEnough(similarities, query);
  const without = samples.length - withText.length;
  return {
    samples: close.map((i) => withText[i]).sort((a, b) => a - b),
    examples: close
      .filter((_, place) => place < EXAMPLES || place === close.length - 1)
      .map((i) => ({
        text: [...texts[i].replace(/\s+/g, ' ')].slice(0, EXAMPLE_LENGTH).join(''),
        similarity: similarities[i],
      })),
    warnings: without > 0 ? [`${count(without)} samples have no text, and are left out.`] : [],
  };
}

/** The part of the results that a query asks for, without the models that have nothing in it. */
export async function select(all: Results, query: Query, context: SelectContext): Promise<Selection> {
  const matching = samplesMatching(all.samples, query);
  if (matching.length === 0)
    throw new UserError(`No sample is ${describeQuery({ ...query, about: undefined })}. Drop a condition.`);
  const { samples, ...notes }: Narrowed = query.about
    ? await narrowByMeaning(all, matching, query, query.about, context)
    : { samples: matching, examples: [], warnings: [] };
  const chosen = subsetOf(all, samples);
  const counts = countsOf(chosen);
  const models = [...counts.keys()].filter((model) => counts[model] > 0);
  const absent = all.models.filter((_, model) => counts[model] === 0);
  if (absent.length > 0) notes.warnings.push(`Left out, with no result on these samples: ${shortList(absent, 5)}.`);
  return { results: subsetOf(chosen, [...samples.keys()], models), query, ...notes };
}
