import { LRUCache } from 'lru-cache';
import { EntailmentModel } from '../../../models/text/entailment.js';
import type { Resources } from '../../domain.js';
import type { AuxiliaryModel } from '../view.js';

const LEAST_ENTAILMENT = 0.95;
/** Coarse enough that the last bits of the model's arithmetic decide nothing. */
const STEPS = 1000;

/**
 * Guards the label against changes of meaning, which embeddings hardly see: "good" and "bad" lie close together. A
 * rewording passes only if it and the original entail each other. Without a model, everything passes.
 */
export class Guard {
  private opened?: Promise<EntailmentModel>;
  private readonly judged = new LRUCache<string, boolean>({ max: 100_000 });

  constructor(
    private readonly model: AuxiliaryModel | undefined,
    private readonly resources: Resources,
  ) {}

  async keepMeaning(original: string, rewordings: string[]): Promise<boolean[]> {
    if (!this.model) return rewordings.map(() => true);
    const keyOf = (text: string): string => `${original}\0${text}`;
    const open = [...new Set(rewordings)].filter((text) => !this.judged.has(keyOf(text)));
    const entailed = await this.entailing(open, (text) => [original, text]);
    const mutual = await this.entailing(entailed, (text) => [text, original]);
    for (const text of open) this.judged.set(keyOf(text), mutual.includes(text));
    return rewordings.map((text) => this.judged.get(keyOf(text)) === true);
  }

  private async entailing(texts: string[], pairOf: (text: string) => [string, string]): Promise<string[]> {
    if (texts.length === 0 || !this.model) return [];
    this.opened ??= this.resources.open(this.model.stored, this.model.source).then(EntailmentModel.of);
    const probabilities = await (await this.opened).probabilities(texts.map(pairOf));
    return texts.filter((_, i) => Math.round(probabilities[i] * STEPS) >= LEAST_ENTAILMENT * STEPS);
  }
}
