import { UserError } from '../../core/util/errors.js';
import type { Model } from '../model.js';
import { type TokenLayout, tokenFeeds, tokenLayout } from './feeds.js';
import { TextTokenizer } from './tokenizer.js';

export const DEFAULT_MASKED_MODEL = 'hf:distilbert/distilbert-base-uncased';

/** No vocabulary is smaller, and no sentence encoder is wider. */
const LEAST_VOCABULARY = 5000;

/** A masked language model, such as BERT, that says which words fit into a gap. */
export class MaskedModel {
  private constructor(
    private readonly model: Model,
    private readonly tokenizer: TextTokenizer,
    private readonly layout: TokenLayout,
    private readonly output: string,
  ) {}

  static async of(model: Model): Promise<MaskedModel> {
    const { name, folder, signature } = model;
    const tokenizer = await TextTokenizer.open(folder, name);
    const output = signature.outputs.find(
      ({ name: own, shape }) => shape.length === 3 && (own === 'logits' || Number(shape[2]) >= LEAST_VOCABULARY),
    );
    if (!output || tokenizer.maskId === undefined)
      throw new UserError(`${name} fills no masks. Name a masked language model, such as ${DEFAULT_MASKED_MODEL}.`);
    return new MaskedModel(model, tokenizer, tokenLayout(signature, name), output.name);
  }

  /**
   * The likeliest tokens for a stretch of a text, as text. The model sees the whole text before the one with the gap,
   * so that it proposes words for the same meaning, and not any that fit the grammar.
   */
  async fill(text: string, { start, end }: { start: number; end: number }, most: number): Promise<string[]> {
    const { tokenizer, layout, output } = this;
    const tokens = tokenizer.encodeMasked(text, text.slice(0, start), text.slice(end));
    if (!tokens || tokens.ids.length > (layout.length ?? Infinity)) return [];
    const { data, shape } = (await this.model.run(tokenFeeds([tokens], layout, tokenizer.padId), [output]))[output];
    const from = tokens.ids.lastIndexOf(tokenizer.maskId ?? -1) * shape[2];
    const scores = (data as Float32Array).subarray(from, from + shape[2]);
    const least = scores.toSorted().at(-most) ?? -Infinity;
    const ids = [...scores.keys()].filter((id) => scores[id] >= least).sort((a, b) => scores[b] - scores[a]);
    return ids.map((id) => tokenizer.decode([id]).trim());
  }
}
