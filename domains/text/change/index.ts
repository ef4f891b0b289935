import type { OperatorSpec, ParameterSpec, Preset } from '../../../core/recipes/operator.js';
import type { Operators, Resources } from '../../domain.js';
import { plainSpec } from '../../operators.js';
import type { TextRules, Texts } from '../view.js';
import { type ChangeContext, PARAPHRASE, SWAP_NAMES } from './context.js';
import { textEditor } from './editor.js';
import { Gate } from './gate.js';
import { Paraphraser } from './paraphrase.js';
import { applyRecipe, describeRecipe, WORD_PARAMETERS } from './recipes.js';
import { REWRITERS, type Rewriter } from './rewriters.js';
import { WORD_OPERATORS, type WordOperator } from './word-operators.js';

/** Nobody types a Cyrillic letter into an English word by accident. */
const SYNTHETIC_FAMILY = 'look-alike';

function variantParameters({ variants }: Rewriter): ParameterSpec[] {
  if (variants.length === 1) return [];
  return [{ name: 'variant', unit: 'index of the variant', min: 0, max: variants.length - 1, integer: true }];
}

/** All the ways to change a text. `further` operators replace words under the same gate as the built-in ones. */
export function textOperators(rules: TextRules, resources: Resources, further: WordOperator[] = []): Operators<Texts> {
  const gate = new Gate(rules, resources);
  const context: ChangeContext = {
    rules,
    gate,
    paraphraser: new Paraphraser(rules.paraphrase, gate, resources),
    wordOperators: [...WORD_OPERATORS, ...further],
  };
  const all: (Omit<OperatorSpec, 'resembles'> & { needsCase?: boolean })[] = [
    ...context.wordOperators.map((operator) => ({ ...operator, parameters: WORD_PARAMETERS })),
    ...REWRITERS.map((rewriter) => ({ ...rewriter, parameters: variantParameters(rewriter) })),
    { name: SWAP_NAMES, family: 'names', parameters: [] },
    { name: PARAPHRASE, family: 'paraphrase', parameters: [] },
  ];
  const unusable = all.filter(
    ({ name, needsCase }) => (needsCase && !rules.cased) || (name === PARAPHRASE && rules.paraphrase.length === 0),
  );
  const names = (kept: { name: string }[]): Preset['operators'] =>
    Object.fromEntries(kept.map(({ name }) => [name, {}]));
  const everyday = names(all.filter(({ family }) => family !== SYNTHETIC_FAMILY));
  return {
    presets: { everyday: { summary: 'what people write, without look-alike letters', operators: everyday } },
    specs: all
      .filter((operator) => !unusable.includes(operator))
      .map((operator) => plainSpec({ ...operator, resembles: [], synthetic: operator.family === SYNTHETIC_FAMILY })),
    unusable: unusable.flatMap(({ name, family }) => [name, family]),
    change: async (inputs, steps) => gate.judge(await applyRecipe(inputs, steps, context)),
    apply: async (inputs, steps) => (await applyRecipe(inputs, steps, context)).map(({ changed }) => changed),
    describe: (steps) => describeRecipe(steps, context),
    edits: textEditor(context),
  };
}
