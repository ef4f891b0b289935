import { sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { isObject } from '../../files/json.js';
import { readModelConfig } from '../companions.js';
import type { Model } from '../model.js';
import { batchesOfEqualLength, type TokenLayout, tokenFeeds, tokenLayout } from './feeds.js';
import { TextTokenizer } from './tokenizer.js';

export const DEFAULT_ENTAILMENT_MODEL = 'hf:cross-encoder/nli-MiniLM2-L6-H768';

const BATCH = 16;

/** A classifier of natural-language inference. */
export class EntailmentModel {
  private constructor(
    private readonly model: Model,
    private readonly tokenizer: TextTokenizer,
    private readonly layout: TokenLayout,
    private readonly entailed: number,
  ) {}

  static async of(model: Model): Promise<EntailmentModel> {
    const { name, folder, signature } = model;
    const { id2label } = await readModelConfig(folder);
    const found = Object.entries(isObject(id2label) ? id2label : {}).find(([, label]) =>
      /^entail/i.test(String(label)),
    );
    if (!found) {
      throw new UserError(
        `${name} has no class "entailment" in the id2label of its config.json. Name a model of natural-language inference, such as ${DEFAULT_ENTAILMENT_MODEL}.`,
      );
    }
    return new EntailmentModel(
      model,
      await TextTokenizer.open(folder, name),
      tokenLayout(signature, name),
      Number(found[0]),
    );
  }

  /** For each pair, the probability that its first text entails its second. */
  async probabilities(pairs: [string, string][]): Promise<number[]> {
    const { tokenizer, layout, model } = this;
    const sequences = pairs.map((pair) => tokenizer.encode(pair, layout.length ?? undefined));
    const result = pairs.map(() => 0);
    for (const places of batchesOfEqualLength(sequences, BATCH)) {
      const batch = places.map((place) => sequences[place]);
      const rows = await model.rows(tokenFeeds(batch, layout, tokenizer.padId), model.signature.outputs[0].name);
      for (const [i, row] of rows.entries())
        result[places[i]] = 1 / sum(row.map((logit) => Math.exp(logit - row[this.entailed])));
    }
    return result;
  }
}
