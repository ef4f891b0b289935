/** Too common to say what a query is about. */
const STOP_WORDS = new Set(
  (
    'a an the this that these those and or but if so as than then of in on at to for from by with into about ' +
    'is are was were be been being am do does did has have had can could will would should may might must ' +
    'it its i me my we you your he his she her they them their there what which who whom when where why how ' +
    'many much any some such s'
  ).split(' '),
);

/** Chinese and Japanese have no spaces, so each of their characters is a word. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}\p{N}])+/gu;

/** The words that carry a text's topic, in lower case. */
export function topicWords(text: string): string[] {
  return (text.normalize('NFC').toLowerCase().match(WORD) ?? []).filter((word) => !STOP_WORDS.has(word));
}

/** Takes off an English plural ending. */
export function termOf(word: string): string {
  if (word.length < 4 || !/[^su]s$/.test(word)) return word;
  return word.endsWith('ies') ? `${word.slice(0, -3)}y` : word.slice(0, -1);
}

export function termsOf(text: string): string[] {
  return topicWords(text).map(termOf);
}
