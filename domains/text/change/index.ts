import type { OperatorSpec, ParameterSpec } from '../../../core/recipes/operator.js';
import type { Operators, Resources } from '../../domain.js';
import { plainSpec } from '../../operators.js';
import type { TextRules, Texts } from '../view.js';
import type { ChangeContext } from './context.js';
import { textEditor } from './editor.js';
import { EVERYDAY_WORD_OPERATORS } from './everyday-words.js';
import { Gate } from './gate.js';
import { Guard } from './guard.js';
import { guarded, IN_CONTEXT, inContext } from './in-context.js';
import { byWriter, PARAPHRASE, REGISTER, REWORD, throughModels } from './paraphrase.js';
import { PASTED } from './pasted.js';
import { applyRecipe, describeRecipe, WORD_PARAMETERS } from './recipes.js';
import { REWRITERS, TRANSCRIPT } from './rewriters.js';
import { FURTHER_SWAPS, SWAP_NAMES } from './swaps.js';
import { WORD_OPERATORS, type WordOperator } from './word-operators.js';

/** Nobody types a Cyrillic letter into an English word by accident. */
const SYNTHETIC_FAMILY = 'look-alike';

function variantParameters({ variants }: { variants: unknown[] }): ParameterSpec[] {
  const max = variants.length - 1;
  return max > 0 ? [{ name: 'variant', unit: 'index of the variant', min: 0, max, integer: true, nominal: true }] : [];
}

function contextOf(rules: TextRules, resources: Resources, further: WordOperator[]): ChangeContext {
  const { writing, paraphrase } = rules;
  const guard = new Guard(writing?.guard, resources);
  // A user's own operator takes the place of a built-in one of its name.
  const unless = <T extends { name: string }>(operators: T[]): T[] =>
    operators.filter(({ name }) => !further.some((operator) => operator.name === name));
  const own = unless([
    ...WORD_OPERATORS,
    ...(writing ? EVERYDAY_WORD_OPERATORS : []),
    ...(writing?.masked ? [inContext(writing.masked, resources)] : []),
  ]);
  return {
    rules,
    gate: new Gate(rules, resources),
    guard,
    paraphrases: [
      ...(paraphrase.length > 0 ? [throughModels(paraphrase, resources)] : []),
      ...(writing?.writer ? byWriter(writing.writer) : []),
    ],
    swaps: [SWAP_NAMES, ...(writing ? unless(FURTHER_SWAPS) : [])],
    wordOperators: [...own.map((each) => (each.rewords && writing?.guard ? guarded(each, guard) : each)), ...further],
    rewriters: [...REWRITERS, ...(writing ? unless([TRANSCRIPT]) : [])],
    pasted: writing ? unless(PASTED) : [],
  };
}

/** All the ways to change a text. `further` operators replace words under the same gate as the built-in ones. */
export function textOperators(rules: TextRules, resources: Resources, further: WordOperator[] = []): Operators<Texts> {
  const context = contextOf(rules, resources, further);
  const withVariants = <T extends { variants: unknown[] }>(each: T) => ({
    ...each,
    parameters: variantParameters(each),
  });
  const all: (Omit<OperatorSpec, 'resembles'> & { needsCase?: boolean })[] = [
    ...context.wordOperators.map((operator) => ({ ...operator, parameters: WORD_PARAMETERS })),
    ...context.rewriters.map(withVariants),
    ...context.swaps.map((swap) => ({ ...swap, parameters: [] })),
    ...context.paraphrases.map(withVariants),
    ...context.pasted.map(withVariants),
  ];
  const usable = all.filter(({ needsCase }) => rules.cased || !needsCase);
  const everyday = usable.filter(({ family }) => family !== SYNTHETIC_FAMILY).map(({ name }) => [name, {}]);
  const known = [PARAPHRASE, REWORD, REGISTER, IN_CONTEXT, ...all.flatMap(({ name, family }) => [name, family])];
  return {
    presets: {
      everyday: { summary: 'what people write, without look-alike letters', operators: Object.fromEntries(everyday) },
    },
    specs: usable.map((each) => plainSpec({ ...each, resembles: [], synthetic: each.family === SYNTHETIC_FAMILY })),
    unusable: known.filter((word) => !usable.some(({ name }) => name === word)),
    change: async (inputs, steps) => context.gate.judge(await applyRecipe(inputs, steps, context)),
    apply: async (inputs, steps) =>
      (await applyRecipe(inputs, steps, context)).map(({ changed, pasted = changed }) => pasted),
    describe: (steps) => describeRecipe(steps, context),
    edits: textEditor(context),
  };
}
