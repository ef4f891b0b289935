import { z } from 'zod';
import {
  batchesOfEqualLength,
  INPUT_ROLES,
  type TokenLayout,
  tokenFeeds,
  tokenLayout,
} from '../../compute/text/feeds.js';
import { TextTokenizer, type Tokens } from '../../compute/text/tokenizer.js';
import type { Row } from '../../core/scores.js';
import type { Connection, ModelToFeed, OpenModel } from '../domain.js';
import { modelOptions } from './options.js';
import type { Texts } from './rules.js';

export interface TextEncoding extends TokenLayout {
  maxTokens: number;
}

export const encodingSchema: z.ZodType<TextEncoding> = z.object({
  inputs: z.array(z.object({ name: z.string(), role: z.enum(INPUT_ROLES) })),
  length: z.number().int().positive().nullable(),
  maxTokens: z.number().int().positive(),
});

const BATCH = 16;

/** A text model always brings its own tokenizer, so there is nothing to detect or to inherit. */
export async function encodingOf({ config, name, folder, signature }: ModelToFeed): Promise<TextEncoding> {
  const layout = tokenLayout(signature, name);
  const { maxTokens } = await TextTokenizer.open(folder, name);
  const wanted = modelOptions.parse(config).maxTokens ?? maxTokens;
  return { ...layout, maxTokens: Math.min(wanted, layout.length ?? wanted) };
}

export async function isCased({ name, folder }: ModelToFeed): Promise<boolean> {
  const tokenizer = await TextTokenizer.open(folder, name);
  return String(tokenizer.encode(['THE']).ids) !== String(tokenizer.encode(['the']).ids);
}

export async function connectText(
  model: OpenModel,
  encoding: TextEncoding,
  output: string,
): Promise<Connection<Texts>> {
  const tokenizer = await TextTokenizer.open(model.folder, model.name);
  const tokenize = (samples: Texts[]): Tokens[] => samples.map((texts) => tokenizer.encode(texts, encoding.maxTokens));
  return {
    encode: (samples) => tokenFeeds(tokenize(samples), encoding, tokenizer.padId),
    async rows(samples) {
      const sequences = tokenize(samples);
      const rows: Row[] = [];
      for (const places of batchesOfEqualLength(sequences, BATCH)) {
        const batch = places.map((place) => sequences[place]);
        const scored = await model.rows(tokenFeeds(batch, encoding, tokenizer.padId), output);
        for (const [i, place] of places.entries()) rows[place] = scored[i];
      }
      return rows;
    },
  };
}
