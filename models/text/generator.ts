import { z } from 'zod';
import type { Feeds } from '../../core/samples/target.js';
import { chunks, range, ranked } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { readModelConfig } from '../companions.js';
import type { Model } from '../model.js';
import { tokenFeeds, tokenLayout } from './feeds.js';
import { TextTokenizer, type Tokens } from './tokenizer.js';

export const GENERATOR_GRAPHS = ['encoder_model.onnx', 'decoder_model.onnx', 'decoder_with_past_model.onnx'];
const BATCH = 24;
/** An output this much longer than its input is going in circles. */
const mostTokensFor = ({ ids }: Tokens): number => 2 * ids.length + 8;

const configSchema = z.object({ decoder_start_token_id: z.number(), eos_token_id: z.number() });

/** The likeliest token of each row of `[batch, 1, vocabulary]`, but never `banned`. */
function likeliest({ data, shape }: Feeds[string], banned: number): number[] {
  const width = shape[2];
  return range(shape[0]).map((row) => {
    let best = banned === 0 ? 1 : 0;
    const scores = (data as Float32Array).subarray(row * width, (row + 1) * width);
    for (let id = 0; id < width; id++) if (id !== banned && scores[id] > scores[best]) best = id;
    return best;
  });
}

/** An encoder-decoder model (T5, Marian) as Optimum exports it, decoded greedily. It blocks the event loop. */
export class TextGenerator {
  private constructor(
    private readonly graphs: Model[],
    private readonly tokenizer: TextTokenizer,
    private readonly config: z.output<typeof configSchema>,
  ) {}

  /** `graphs` are the `GENERATOR_GRAPHS`, in that order. */
  static async of(graphs: Model[]): Promise<TextGenerator> {
    const [{ folder, name }] = graphs;
    const { data: config } = configSchema.safeParse(await readModelConfig(folder));
    if (!config)
      throw new UserError(`${name} has no config.json with decoder_start_token_id and eos_token_id. Add it.`);
    return new TextGenerator(graphs, await TextTokenizer.open(folder, name), config);
  }

  /** Null for a text that is too long for the model, or whose output does not end. */
  async generate(texts: readonly string[]): Promise<(string | null)[]> {
    const sequences = texts.map((text) => this.tokenizer.encode([text]));
    const fitting = range(texts.length).filter((place) => sequences[place].ids.length < this.tokenizer.maxTokens);
    const byLength = ranked(fitting, (place) => sequences[place].ids.length);
    const outputs = texts.map((): string | null => null);
    for (const places of chunks(byLength, BATCH)) {
      const decoded = await this.decode(places.map((place) => sequences[place]));
      for (const [i, ids] of decoded.entries()) outputs[places[i]] = ids && this.tokenizer.decode(ids).trim();
    }
    return outputs;
  }

  private async decode(batch: Tokens[]): Promise<(number[] | null)[]> {
    const [encoder, firstStep, nextStep] = this.graphs;
    const { decoder_start_token_id: start, eos_token_id: end } = this.config;
    const { padId } = this.tokenizer;
    const source = tokenFeeds(batch, tokenLayout(encoder.signature, encoder.name), padId);
    const feeds: Feeds = {
      encoder_attention_mask: source.attention_mask,
      encoder_hidden_states: Object.values(await encoder.run(source))[0],
    };
    const written = batch.map((): number[] => []);
    const isOpen = (row: number): boolean =>
      written[row].at(-1) !== end && written[row].length < mostTokensFor(batch[row]);
    let latest = batch.map(() => start);
    for (let step = 0; range(batch.length).some(isOpen); step++) {
      feeds.input_ids = { data: BigInt64Array.from(latest, BigInt), shape: [batch.length, 1] };
      feeds.cache_position = { data: BigInt64Array.of(BigInt(step)), shape: [1] };
      const { logits, ...present } = await (step === 0 ? firstStep : nextStep).run(feeds);
      for (const [name, tensor] of Object.entries(present)) feeds[name.replace('present', 'past_key_values')] = tensor;
      latest = likeliest(logits, padId);
      for (const [row, id] of latest.entries()) if (isOpen(row)) written[row].push(id);
    }
    return written.map((ids) => (ids.at(-1) === end ? ids.slice(0, -1) : null));
  }
}
