import { isDeepStrictEqual } from 'node:util';
import type { ParameterSpec, Step } from '../../../core/recipes/operator.js';
import { ranked } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { openFields, type Texts } from '../view.js';
import type { ChangeContext } from './context.js';
import { changedWords, type TextChange, wordAllowance } from './gate.js';
import { paraphrased } from './paraphrase.js';
import { MOST_PASTED } from './pasted.js';
import type { Variant } from './rewriters.js';
import { capitalise, parse, replaceWords, type Word } from './words.js';

/** Which words an operator takes first; 0 is the most wanted, 1 the least. */
const AIMS: { words: string; distance(word: Word): number }[] = [
  { words: 'nouns', distance: ({ pos }) => Number(pos !== 'noun') },
  { words: 'verbs', distance: ({ pos }) => Number(pos !== 'verb') },
  { words: 'content words', distance: () => 0 },
  { words: 'adjectives and adverbs', distance: ({ pos }) => Number(pos !== 'adj' && pos !== 'adv') },
  { words: 'long words', distance: ({ text }) => Math.max(0, 1 - text.length / 12) },
];
const PLACES = ['near the start', 'in the middle', 'near the end'];
const AIM_WEIGHT = 2;
const JITTER = 0.4;

export const WORD_PARAMETERS: ParameterSpec[] = [
  { name: 'share', unit: '% of the words that may change', min: 10, max: 100, integer: true, weakest: 10 },
  { name: 'aim', unit: AIMS.map(({ words }, i) => `${i} ${words}`).join(', '), min: 0, max: 4, integer: true },
  { name: 'place', unit: '% of the way through the text', min: 0, max: 100, integer: true },
];

function inOrderOfAim(text: string, { aim, place }: Step['parameters'], random: Random): Word[] {
  const open = parse(text).filter(({ isProtected }) => !isProtected);
  return ranked(open, (word) => {
    const distance = AIMS[Math.round(aim)].distance(word) + Number(word.pos === null);
    return -(AIM_WEIGHT * distance + Math.abs(word.start / text.length - place / 100) + JITTER * random.next());
  });
}

function variantsOf<T>(steps: Step[], operators: { name: string; variants: T[] }[]): T[] {
  return operators.flatMap(({ name, variants }) => {
    const step = steps.find(({ operator }) => operator === name);
    return step ? [variants[Math.round(step.parameters.variant ?? 0)]] : [];
  });
}

/** The steps share one allowance of words. A rewrite that does not fit is skipped, and no word changes twice. */
async function changeText(
  texts: Texts,
  field: number,
  allowance: number,
  steps: Step[],
  seed: number,
  context: ChangeContext,
): Promise<string> {
  const text = texts[field];
  const fitting: Variant[] = [];
  let rewritten = text;
  for (const variant of variantsOf(steps, context.rewriters)) {
    const next = variant.rewrite(rewritten);
    if (changedWords(text, next) > allowance) continue;
    fitting.push(variant);
    rewritten = next;
  }
  const room = allowance - changedWords(text, rewritten);
  const replacements: { word: Word; by: string }[] = [];
  for (const { operator, parameters } of steps) {
    const found = context.wordOperators.find(({ name }) => name === operator);
    if (!found) continue;
    const random = new Random(seed, operator, field);
    const until = Math.min(room, replacements.length + Math.ceil((allowance * parameters.share) / 100));
    for (const word of inOrderOfAim(text, parameters, random)) {
      if (replacements.length >= until) break;
      if (replacements.some((done) => done.word === word)) continue;
      const [by] = await found.alternatives(word, new Random(seed, operator, field, word.start), 1, texts, text);
      if (by) replacements.push({ word, by });
    }
  }
  if (replacements.length === 0) return rewritten;
  return fitting.reduce((result, { rewrite }) => rewrite(result), replaceWords(text, replacements));
}

/** Only the first paraphrase of a recipe applies, since each further one would drift from the original. */
async function startsOf(samples: Texts[], steps: Step[], context: ChangeContext): Promise<Texts[]> {
  const [variant] = variantsOf(steps, context.paraphrases);
  if (!variant) return samples;
  const isOpen = (texts: Texts, field: number): boolean => openFields(texts, context.rules).includes(field);
  const open = samples.flatMap((texts) => texts.filter((_, field) => isOpen(texts, field)));
  const outputs = await paraphrased(open, variant, context);
  return samples.map((texts) =>
    texts.map((text, field) => (isOpen(texts, field) ? (outputs.shift() as string) : text)),
  );
}

/** In a pair, what is pasted goes to the last text that is open. Undefined where nothing is. */
export function withPasted(texts: Texts, variants: Variant[], { rules }: ChangeContext): Texts | undefined {
  if (variants.length === 0) return undefined;
  const field = openFields(texts, rules).at(-1) ?? 0;
  const pasted = variants.slice(-MOST_PASTED).reduce((text, { rewrite }) => rewrite(text), texts[field]);
  return texts.with(field, pasted);
}

/** Whatever the steps' order: a paraphrase, then swaps, single words, rewrites of the whole, and what is pasted. */
export async function applyRecipe(
  inputs: { sample: Texts; seed: number }[],
  steps: Step[],
  context: ChangeContext,
): Promise<TextChange[]> {
  const swaps = context.swaps.filter(({ name }) => steps.some(({ operator }) => operator === name));
  const originals = inputs.map(({ sample }) => sample);
  const starts = await startsOf(originals, steps, context);
  const changes: TextChange[] = [];
  for (const [i, { sample: original, seed }] of inputs.entries()) {
    const open = openFields(original, context.rules);
    const reference = swaps.reduce((texts, { apply }) => apply(texts, open, seed), starts[i]);
    const texts = [...reference];
    for (const field of open) {
      const allowance = wordAllowance(original[field], context.rules.maxChangedShare);
      texts[field] = await changeText(reference, field, allowance, steps, seed, context);
    }
    // The very same object tells the caller that no query is needed.
    const changed = isDeepStrictEqual(texts, original) ? original : texts;
    changes.push({
      original,
      reference,
      changed,
      pasted: withPasted(changed, variantsOf(steps, context.pasted), context),
    });
  }
  return changes;
}

function describeStep(step: Step, context: ChangeContext): string {
  const { operator, parameters } = step;
  const { rules, wordOperators, paraphrases, rewriters, pasted, swaps } = context;
  const [variant] = variantsOf<{ description: string }>([step], [...paraphrases, ...rewriters, ...pasted]);
  const whole = variant ?? swaps.find(({ name }) => name === operator);
  if (whole) return whole.description;
  const action = wordOperators.find(({ name }) => name === operator)?.action ?? `apply ${operator} to`;
  const share = Math.max(1, Math.round(parameters.share * rules.maxChangedShare));
  const place = PLACES[Math.min(2, Math.floor(parameters.place / 33.4))];
  return `${action} ${AIMS[Math.round(parameters.aim)].words} ${place} (up to ${share}% of words)`;
}

export function describeRecipe(steps: Step[], context: ChangeContext): string {
  const past = (operators: { name: string }[], kept: (used: string[]) => string[]): string[] => {
    const used = operators.map(({ name }) => name).filter((name) => steps.some(({ operator }) => operator === name));
    return used.filter((name) => !kept(used).includes(name));
  };
  const idle = [
    ...past(context.paraphrases, (used) => used.slice(0, 1)),
    ...past(context.pasted, (used) => used.slice(-MOST_PASTED)),
  ];
  const applied = steps.filter(({ operator }) => !idle.includes(operator));
  return capitalise(applied.map((step) => describeStep(step, context)).join(', then '));
}
