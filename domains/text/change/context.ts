import type { TextRules } from '../view.js';
import type { Gate } from './gate.js';
import type { Paraphraser } from './paraphrase.js';
import type { WordOperator } from './word-operators.js';

/** What recipes and single edits are both made with. */
export interface ChangeContext {
  rules: TextRules;
  gate: Gate;
  paraphraser: Paraphraser;
  wordOperators: WordOperator[];
}

/** The two operators that are exempt from the cap on changed words. */
export const PARAPHRASE = 'paraphrase';
export const SWAP_NAMES = 'swap-names';

export const EXEMPT_ACTIONS = { [PARAPHRASE]: 'paraphrase', [SWAP_NAMES]: "swap people's names" };
