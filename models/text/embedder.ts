import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { dot } from '../../core/statistics/algebra.js';
import { UserError } from '../../core/util/errors.js';
import { LoadCache } from '../../system/cache.js';
import { findModel, kindOf } from '../index.js';
import type { Model } from '../model.js';
import { batchesOfEqualLength, type TokenLayout, tokenFeeds, tokenLayout } from './feeds.js';
import { TextTokenizer, TOKENIZER_FILES } from './tokenizer.js';

export const DEFAULT_EMBEDDER = 'hf:Xenova/all-MiniLM-L6-v2';

const BATCH = 16;
/** About 30 MB of MiniLM's vectors. */
const KEPT_VECTORS = 20_000;

const opened = new LoadCache<Embedder>(2);

/** The mean of the first `tokens` rows of `width` values, scaled to length 1. */
function meanDirection(values: ArrayLike<number>, width: number, tokens: number): Float32Array {
  const total = new Float32Array(width);
  for (let i = 0; i < Math.min(values.length, tokens * width); i++) total[i % width] += values[i];
  const norm = Math.sqrt(dot(total, total)) || 1;
  return total.map((value) => value / norm);
}

/** Sentence embeddings from an ONNX encoder, pooled by the mean as sentence-transformers does. It blocks the event loop. */
export class Embedder {
  private readonly vectors = new LRUCache<string, Float32Array>({ max: KEPT_VECTORS });

  private constructor(
    private readonly model: Model,
    private readonly tokenizer: TextTokenizer,
    private readonly layout: TokenLayout,
    private readonly output: string,
  ) {}

  static async of(model: Model): Promise<Embedder> {
    const { name, folder, signature } = model;
    const output =
      signature.outputs.find((each) => each.name === 'sentence_embedding') ??
      signature.outputs.find(({ shape }) => shape.length === 3);
    if (!output)
      throw new UserError(`${name} gives no embeddings. Name a sentence encoder, such as ${DEFAULT_EMBEDDER}.`);
    return new Embedder(model, await TextTokenizer.open(folder, name), tokenLayout(signature, name), output.name);
  }

  /** `source` is a Hugging Face name, a folder or a file. It is loaded once a process. */
  static open(source = DEFAULT_EMBEDDER, log?: (line: string) => void): Promise<Embedder> {
    return opened.get(source, async () => {
      const found = await findModel(source, { companions: TOKENIZER_FILES, log, preferCached: true });
      return Embedder.of(await kindOf(found).load(join(found.folder ?? '', found.main), source));
    });
  }

  /** Vectors of length 1. A text's vector does not depend on the others, and recent ones are remembered. */
  async embed(texts: readonly string[]): Promise<Float32Array[]> {
    const found = new Map(texts.map((text) => [text, this.vectors.get(text)]));
    const missing = [...found].flatMap(([text, vector]) => (vector ? [] : [text]));
    const sequences = missing.map((text) => this.tokenizer.encode([text], this.layout.length ?? undefined));
    for (const places of batchesOfEqualLength(sequences, BATCH)) {
      const batch = places.map((place) => sequences[place]);
      const feeds = tokenFeeds(batch, this.layout, this.tokenizer.padId);
      const { data, shape } = (await this.model.run(feeds, [this.output]))[this.output];
      const size = data.length / batch.length;
      for (const [i, place] of places.entries()) {
        const values = (data as Float32Array).subarray(i * size, (i + 1) * size);
        found.set(missing[place], meanDirection(values, shape[shape.length - 1], batch[i].ids.length));
      }
    }
    for (const [text, vector] of found) this.vectors.set(text, vector as Float32Array);
    return texts.map((text) => found.get(text) as Float32Array);
  }

  /** The cosine of each pair. */
  async similarities(pairs: readonly (readonly [string, string])[]): Promise<number[]> {
    const vectors = await this.embed(pairs.flat());
    return pairs.map((_, i) => dot(vectors[2 * i], vectors[2 * i + 1]));
  }
}
