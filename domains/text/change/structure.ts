import { capitalise, isNegation, parse, replaceWords, splitWords } from './words.js';

const SUBORDINATORS = 'even though|although|because|unless|whereas|while|when|if';
const CLAUSE = '[^,;:.!?"“”()]+';
const FRONTED_CLAUSE = new RegExp(`^((?:${SUBORDINATORS}|though) ${CLAUSE}), (${CLAUSE})$`, 'i');
const FINAL_CLAUSE = new RegExp(`^(${CLAUSE}?)( ?,)? ((?:${SUBORDINATORS}) ${CLAUSE})$`, 'i');
const FRONTED_ADVERB = /^(\w{3,}ly|however|overall|still|yesterday|today) ?, ([^;:.!?]+)$/i;
/** Before a subordinator these bind it to the main clause: "as if", "only because", "wonder if". */
const BINDING_WORD = /\b(as|even|only|just|and|but|or|that|is|was|a|know|wonder|see|ask|asked|sure)$/i;
const MIN_CLAUSE_WORDS = 3;

/** A text's closing punctuation apart from the rest. */
export function splitEnding(text: string): [body: string, ending: string] {
  let end = text.length;
  while (end > 0 && /[\s.!?…]/.test(text[end - 1])) end--;
  return [text.slice(0, end), text.slice(end)];
}

/** Corpora such as SST-2 set punctuation apart with a space, and what is added should look the same. */
export function commaFor(text: string): string {
  return / [,.!?](\s|$)/.test(text) ? ' ,' : ',';
}

/** The text as it reads in the middle of a sentence. */
export function withoutCapital(text: string): string {
  if (!/^(?!I\b)\p{Lu}(?!\p{Lu})/u.test(text)) return text;
  const [{ tags }] = parse(text);
  const isName = ['Person', 'Place', 'Organization', 'ProperNoun', 'Month', 'WeekDay'].some((tag) => tags.has(tag));
  return isName ? text : text[0].toLowerCase() + text.slice(1);
}

export function withCapitalOf(model: string, text: string): string {
  return /^\P{L}*\p{Lu}/u.test(model) ? capitalise(text) : text;
}

function reordered(text: string, reorder: (body: string) => [string, string] | null): string {
  const [body, ending] = splitEnding(text);
  const parts = ending.includes('?') ? null : reorder(withoutCapital(body));
  return parts ? withCapitalOf(text, `${parts[0].trim()}${commaFor(text)} ${parts[1].trim()}${ending}`) : text;
}

/** Moving a clause past a negation changes what is denied: "not good because it is long". */
function isMovable(main: string): boolean {
  const words = splitWords(main);
  return words.length >= MIN_CLAUSE_WORDS && !words.some(({ text }) => isNegation(text)) && !BINDING_WORD.test(main);
}

/** "Although it is long, it works" and "It works, although it is long" become each other. */
export function moveClause(text: string): string {
  return reordered(text, (body) => {
    const fronted = FRONTED_CLAUSE.exec(body);
    if (fronted) return isMovable(fronted[2]) && !/^then /i.test(fronted[2]) ? [fronted[2], fronted[1]] : null;
    const final = FINAL_CLAUSE.exec(body);
    return final && isMovable(final[1]) ? [final[3], final[1]] : null;
  });
}

/** "Sadly, it drags" becomes "It drags, sadly". */
export function moveAdverb(text: string): string {
  return reordered(text, (body) => {
    const match = FRONTED_ADVERB.exec(body);
    return match && !parse(body)[0].tags.has('Adjective') ? [match[2], match[1]] : null;
  });
}

/** "warm and funny" becomes "funny and warm", unless a word before it may belong to the first alone. */
export function swapAdjectives(text: string): string {
  const words = text.includes(' and ') ? parse(text) : [];
  for (let at = 0; at + 2 < words.length; at++) {
    const [before, first, second] = [words[at - 1], words[at], words[at + 2]];
    const isModified = before && (before.tags.has('Adverb') || /^(too|so|more|less|most|as)$/i.test(before.text));
    const isPair = first.pos === 'adj' && second.pos === 'adj' && text.slice(first.end, second.start) === ' and ';
    if (!isPair || isModified || (before && isNegation(before.text))) continue;
    return replaceWords(text, [
      { word: first, by: withCapitalOf(first.text, second.text) },
      { word: second, by: first.text.toLowerCase() },
    ]);
  }
  return text;
}
