import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { Row } from '../../core/samples/scores.js';
import { uniqueBy } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import type { Model } from '../../models/model.js';
import {
  batchesOfEqualLength,
  INPUT_ROLES,
  type TokenLayout,
  tokenFeeds,
  tokenLayout,
} from '../../models/text/feeds.js';
import { TextTokenizer, type Tokens } from '../../models/text/tokenizer.js';
import type { ModelToFeed, Predictor } from '../domain.js';
import { decodedPredictor } from '../preprocess.js';
import { modelOptions } from './options.js';
import type { Texts } from './view.js';

export interface TokenEncoding extends TokenLayout {
  maxTokens: number;
}

/** A model that tokenizes for itself gets the texts as they are. */
export type TextEncoding = TokenEncoding | { texts: true };

export const tokensSchema: z.ZodType<TokenEncoding> = z.object({
  inputs: z.array(z.object({ name: z.string(), role: z.enum(INPUT_ROLES) })),
  length: z.number().int().positive().nullable(),
  maxTokens: z.number().int().positive(),
});
export const encodingSchema: z.ZodType<TextEncoding> = tokensSchema.or(z.object({ texts: z.literal(true) }));

const BATCH = 16;
const KEPT_ROWS = 20_000;

const keyOf = ({ ids }: Tokens): string => String(ids);

/** A text model always brings its own tokenizer, so there is nothing to detect or to inherit. */
export async function tokensOf({ config, name, folder, signature }: ModelToFeed): Promise<TokenEncoding> {
  const layout = tokenLayout(signature, name);
  const { maxTokens } = await TextTokenizer.open(folder, name);
  const wanted = modelOptions.parse(config).maxTokens ?? maxTokens;
  return { ...layout, maxTokens: Math.min(wanted, layout.length ?? wanted) };
}

export async function encodingOf(model: ModelToFeed): Promise<TextEncoding> {
  if (!model.answer) return tokensOf(model);
  if (modelOptions.parse(model.config).maxTokens === undefined) return { texts: true };
  throw new UserError(`${model.name} tokenizes for itself. Leave "maxTokens" out.`);
}

export async function isCased({ name, folder, answer }: ModelToFeed): Promise<boolean> {
  if (answer) return true;
  const tokenizer = await TextTokenizer.open(folder, name);
  return String(tokenizer.encode(['THE']).ids) !== String(tokenizer.encode(['the']).ids);
}

export async function textPredictor(model: Model, encoding: TextEncoding, output: string): Promise<Predictor<Texts>> {
  if ('texts' in encoding) return decodedPredictor(model, output, (texts: Texts[]) => ({ texts })) as Predictor<Texts>;
  const tokenizer = await TextTokenizer.open(model.folder, model.name);
  const tokenize = (samples: Texts[]): Tokens[] => samples.map((texts) => tokenizer.encode(texts, encoding.maxTokens));
  // Many recipes make the same of a short text. Such a repeat counts as a query, so that no count depends on a process.
  const scored = new LRUCache<string, Row>({ max: KEPT_ROWS });
  return {
    encode: (samples) => tokenFeeds(tokenize(samples), encoding, tokenizer.padId),
    async rows(samples) {
      const sequences = tokenize(samples);
      const rows = new Map(sequences.map((tokens) => [keyOf(tokens), scored.get(keyOf(tokens))]));
      const missing = uniqueBy(sequences, keyOf).filter((tokens) => !rows.get(keyOf(tokens)));
      for (const places of batchesOfEqualLength(missing, BATCH)) {
        const batch = places.map((place) => missing[place]);
        const outputs = await model.rows(tokenFeeds(batch, encoding, tokenizer.padId), output);
        for (const [i, tokens] of batch.entries()) {
          rows.set(keyOf(tokens), outputs[i]);
          scored.set(keyOf(tokens), outputs[i]);
        }
      }
      return sequences.map((tokens) => rows.get(keyOf(tokens)) as Row);
    },
  };
}
