/** Reads replies as models write them. Each reader gives one answer or none, so a list of candidates earns nothing. */

/** Bounds the work of the patterns below. */
const MAX_LENGTH = 20_000;
const MARK = /\banswer\s*(?:is\b\s*:?|[:=])/gi;
const NUMBER = /(?<![\w.])-?\d+(?:\.\d+)?/g;

export function answerWith(what: string): string {
  return `End your reply with a line of the form "ANSWER: <${what}>".`;
}

export function answerLine(answer: string | number): string {
  return `ANSWER: ${answer}`;
}

/** Without the private reasoning of models that think aloud, be it closed or cut off. */
export function spoken(reply: string): string {
  return (reply.split(/<\/think>/i).at(-1) ?? '').split(/<think>/i)[0].slice(-MAX_LENGTH);
}

function withoutMarkup(text: string): string {
  return text
    .replace(/```\w*/g, '\n')
    .replace(/\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}/g, ' answer: $1\n')
    .replace(/\\text\w*\{([^{}]*)\}/g, '$1')
    .replace(/\*\*|__|[`$]|\\[()[\]]/g, '')
    .replaceAll('\u2212', '-');
}

/** What follows each "answer:", up to the end of its line or of the next line that holds anything. */
function marked(text: string): string[] {
  return [...text.matchAll(MARK)].map(
    (mark) =>
      text
        .slice(mark.index + mark[0].length)
        .trim()
        .split('\n', 1)[0],
  );
}

/** Reads the last marked answer in which `find` finds anything, or else the last such sentence. */
function stated<T>(reply: string, find: (text: string) => T[]): T[] {
  const text = withoutMarkup(spoken(reply));
  const answer = marked(text).findLast((line) => find(line).length > 0);
  const sentences = (answer ?? text).split(/\n|(?<=[.!?])\s/);
  for (const sentence of answer === undefined ? sentences.reverse() : sentences) {
    // A model that repeats the question has not answered it.
    if (answer === undefined && sentence.trim().endsWith('?')) continue;
    const claim = sentence.split(/\b(?:because|since)\b/i).find((part) => find(part).length > 0);
    if (claim === undefined) continue;
    // "3 + 4 is 7" and "7 (3 + 4)" both state 7.
    const withoutAsides = claim.replace(/\([^()]*\)/g, ' ');
    const main = find(withoutAsides).length > 0 ? withoutAsides : claim;
    const conclusion = find(main.split(/=|:|\b(?:is|equals|gives|get)\b/i).at(-1) ?? '');
    return conclusion.length > 0 ? conclusion : find(main);
  }
  return [];
}

function sole<T>(found: T[]): T | undefined {
  return new Set(found).size === 1 ? found[0] : undefined;
}

export function numbersOf(text: string): number[] {
  return (text.match(NUMBER) ?? []).map(Number);
}

export function numberIn(reply: string): number | undefined {
  return sole(stated(reply, (text) => numbersOf(text.replace(/(?<=\d),(?=\d{3}\b)/g, ''))));
}

export function numbersIn(reply: string): number[] {
  return stated(reply, numbersOf);
}

/** The `words` that the answer holds, in its order. */
export function wordsIn(reply: string, words: string[]): string[] {
  const byLowerCase = new Map(words.map((word) => [word.toLowerCase(), word]));
  return stated(reply, (text) =>
    (text.toLowerCase().match(/[a-z]+/g) ?? []).flatMap((word) => byLowerCase.get(word) ?? []),
  );
}

export function choiceIn(reply: string, options: string[]): string | undefined {
  return sole(wordsIn(reply, options));
}

/** The answer as it was written, for values in which every character counts. */
export function textIn(reply: string): string {
  const text = spoken(reply)
    .replace(/```\w*/g, '\n')
    .replace(/\*\*(answer:?)\*\*/gi, '$1')
    .trim();
  return (marked(text).at(-1) ?? text.split('\n').at(-1) ?? '').replace(/^[*`\s]+|[*`\s]+$/g, '');
}

/** The last code block that defines `name`; the whole reply if it has no block. */
export function codeIn(reply: string, name: string): string {
  const text = spoken(reply);
  const blocks = [...text.matchAll(/```[^\n`]*\n([\s\S]*?)(?:```|$)/g)].map((match) => match[1]);
  const definition = new RegExp(`\\b(?:function\\s+${name}\\b|${name}\\s*=[^=])`);
  const code = blocks.findLast((block) => definition.test(block)) ?? blocks.at(-1) ?? text;
  return code.replace(/^[ \t]*export\s+(?:default\s+)?(?=function|const|let|class)/gm, '').trim();
}

export function codeBlock(code: string): string {
  return `\`\`\`js\n${code}\n\`\`\``;
}
