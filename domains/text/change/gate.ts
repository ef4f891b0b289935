import { isDeepStrictEqual } from 'node:util';
import { range, sum, tally } from '../../../core/util/arrays.js';
import { Embedder } from '../../../models/text/embedder.js';
import type { Resources } from '../../domain.js';
import type { Changed } from '../../operators.js';
import type { TextRules, Texts } from '../view.js';
import { isNegation, isNumber, splitWords } from './words.js';

/** A paraphrase or a swap of names may lose only half the similarity that other changes may. */
const EXEMPT_STRICTNESS = 2;
/** Coarse enough that the last bits of the encoder's arithmetic do not decide a change's validity. */
const FIDELITY_STEPS = 10_000;

export interface TextChange {
  original: Texts;
  /** The original after the changes that are exempt from the cap, where there are any. */
  reference?: Texts;
  changed: Texts;
  /** `changed` with what was pasted around it. That says nothing, so it is not judged. */
  pasted?: Texts;
}

/** Case, punctuation, order, the shape of an apostrophe and the choice of "a" or "an" change no word. */
function wordsOf(text: string): string[] {
  return splitWords(text.toLowerCase().replaceAll('’', "'")).map(({ text }) => (text === 'an' ? 'a' : text));
}

/** The words removed or the words added, whichever are more. */
export function changedWords(before: string, after: string): number {
  const [old, now] = [wordsOf(before), wordsOf(after)];
  const counts = tally(now);
  const kept = sum([...tally(old)].map(([word, times]) => Math.min(times, counts.get(word) ?? 0)));
  return Math.max(old.length, now.length) - kept;
}

/** How many of a text's words may change: a share of them, rounded down, and at least one. */
export function wordAllowance(text: string, share: number): number {
  return Math.max(1, Math.floor(share * splitWords(text).length + 1e-9));
}

/** Whether the texts have the same negations and numbers. "Isn't" and "is not" have the same. */
export function keepsFacts(before: string, after: string): boolean {
  const factsOf = (text: string): string[] =>
    wordsOf(text)
      .filter((word) => isNegation(word) || isNumber(word))
      .map((word) => (/n'?t$|^cannot$/.test(word) ? 'not' : word))
      .sort();
  return isDeepStrictEqual(factsOf(before), factsOf(after));
}

function keepsRules({ original, reference = original, changed }: TextChange, share: number): boolean {
  return changed.every(
    (text, field) =>
      text === original[field] ||
      (keepsFacts(reference[field], text) &&
        changedWords(reference[field], text) <= wordAllowance(original[field], share)),
  );
}

/** Judges changed texts against their originals. The sentence encoder is loaded on first use. */
export class Gate {
  private embedder?: Embedder;

  constructor(
    private readonly rules: Pick<TextRules, 'maxChangedShare' | 'similarity'>,
    private readonly resources: Resources,
  ) {}

  async similarities(pairs: [string, string][]): Promise<number[]> {
    if (pairs.length === 0) return [];
    const { stored, source } = this.rules.similarity;
    this.embedder ??= await Embedder.of(await this.resources.open(stored, source));
    return this.embedder.similarities(pairs);
  }

  /**
   * Fidelity is 0 for a change of too many words, of a negation or of a number. Otherwise it is the cosine between the
   * embeddings of the original and the changed text; in a pair, the lower of the two.
   */
  async judge(changes: TextChange[]): Promise<Changed<Texts>[]> {
    const result = changes.map((change): number => (keepsRules(change, this.rules.maxChangedShare) ? 1 : 0));
    const compared = changes.flatMap(({ original, reference = original, changed }, place) =>
      range(original.length)
        .filter((field) => result[place] > 0 && changed[field] !== original[field])
        .map((field) => ({
          place,
          pair: [original[field], changed[field]] as [string, string],
          strictness: reference[field] === original[field] ? 1 : EXEMPT_STRICTNESS,
        })),
    );
    for (const [i, cosine] of (await this.similarities(compared.map(({ pair }) => pair))).entries()) {
      const { place, strictness } = compared[i];
      const fidelity = Math.round((1 - strictness * (1 - cosine)) * FIDELITY_STEPS) / FIDELITY_STEPS;
      result[place] = Math.max(0, Math.min(result[place], fidelity));
    }
    return changes.map(({ changed, pasted = changed }, i) => ({ sample: pasted, fidelity: result[i] }));
  }
}
