import { isDeepStrictEqual } from 'node:util';
import type { ParameterSpec, Step } from '../../../core/recipes/operator.js';
import { ranked } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { openFields, type Texts } from '../view.js';
import { type ChangeContext, EXEMPT_ACTIONS, PARAPHRASE, SWAP_NAMES } from './context.js';
import { changedWords, type TextChange, wordAllowance } from './gate.js';
import { swapNames } from './names.js';
import { REWRITERS, type Variant } from './rewriters.js';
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

function variantsOf(steps: Step[]): Variant[] {
  return REWRITERS.flatMap(({ name, variants }) => {
    const step = steps.find(({ operator }) => operator === name);
    return step ? [variants[Math.round(step.parameters.variant ?? 0)]] : [];
  });
}

/** The steps share one allowance of words. A rewrite that does not fit is skipped, and no word changes twice. */
function changeText(
  texts: Texts,
  field: number,
  allowance: number,
  steps: Step[],
  seed: number,
  context: ChangeContext,
): string {
  const text = texts[field];
  const fitting: Variant[] = [];
  let rewritten = text;
  for (const variant of variantsOf(steps)) {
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
      const [by] = found.alternatives(word, new Random(seed, operator, field, word.start), 1, texts);
      if (by) replacements.push({ word, by });
    }
  }
  if (replacements.length === 0) return rewritten;
  return fitting.reduce((result, { rewrite }) => rewrite(result), replaceWords(text, replacements));
}

async function paraphrased(samples: Texts[], { rules, paraphraser }: ChangeContext): Promise<Texts[]> {
  const open = samples.flatMap((texts) => openFields(texts, rules).map((field) => texts[field]));
  const outputs = await paraphraser.paraphrase(open);
  return samples.map((texts) =>
    texts.map((text, field) => (openFields(texts, rules).includes(field) ? (outputs.shift() as string) : text)),
  );
}

/** Whatever the steps' order: a paraphrase, then names, then single words, then rewrites of the whole. */
export async function applyRecipe(
  inputs: { sample: Texts; seed: number }[],
  steps: Step[],
  context: ChangeContext,
): Promise<TextChange[]> {
  const has = (name: string): boolean => steps.some(({ operator }) => operator === name);
  const originals = inputs.map(({ sample }) => sample);
  const starts = has(PARAPHRASE) ? await paraphrased(originals, context) : originals;
  return inputs.map(({ sample: original, seed }, i) => {
    const open = openFields(original, context.rules);
    const reference = has(SWAP_NAMES) ? swapNames(starts[i], open, seed) : starts[i];
    const changed = reference.map((text, field) => {
      const allowance = wordAllowance(original[field], context.rules.maxChangedShare);
      return open.includes(field) ? changeText(reference, field, allowance, steps, seed, context) : text;
    });
    // The very same object tells the caller that no query is needed.
    return { original, reference, changed: isDeepStrictEqual(changed, original) ? original : changed };
  });
}

function describeStep({ operator, parameters }: Step, { rules, wordOperators }: ChangeContext): string {
  if (operator === PARAPHRASE || operator === SWAP_NAMES) return EXEMPT_ACTIONS[operator];
  const [variant] = variantsOf([{ operator, parameters }]);
  if (variant) return variant.description;
  const action = wordOperators.find(({ name }) => name === operator)?.action ?? `apply ${operator} to`;
  const share = Math.max(1, Math.round(parameters.share * rules.maxChangedShare));
  const place = PLACES[Math.min(2, Math.floor(parameters.place / 33.4))];
  return `${action} ${AIMS[Math.round(parameters.aim)].words} ${place} (up to ${share}% of words)`;
}

export function describeRecipe(steps: Step[], context: ChangeContext): string {
  return capitalise(steps.map((step) => describeStep(step, context)).join(', then '));
}
