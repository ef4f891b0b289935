import type { TextRules } from '../view.js';
import type { Gate } from './gate.js';
import type { Guard } from './guard.js';
import type { Paraphrase } from './paraphrase.js';
import type { Rewriter } from './rewriters.js';
import type { Swap } from './swaps.js';
import type { WordOperator } from './word-operators.js';

/** What recipes and single edits are both made with. The five kinds of operator apply in this order. */
export interface ChangeContext {
  rules: TextRules;
  gate: Gate;
  guard: Guard;
  paraphrases: Paraphrase[];
  swaps: Swap[];
  wordOperators: WordOperator[];
  rewriters: Rewriter[];
  pasted: Rewriter[];
}
