import { isDeepStrictEqual } from 'node:util';
import { parse } from 'yaml';
import type { Environment } from './family.js';
import { answerLine, answerWith, codeBlock, textIn } from './replies.js';

export interface ProgramView {
  /** Defines `f`. */
  code: string;
  input: number;
}

const MAX_TOKENS = 1000;

/** JSON as models write it: YAML's flow style also takes single quotes, bare keys and bare words. */
function valueIn(text: string): unknown {
  try {
    return parse(text, { logLevel: 'error', maxAliasCount: 0 });
  } catch {
    return undefined;
  }
}

function promptOf({ code, input }: ProgramView): string {
  const question = `What does f(${input}) return? ${answerWith('the value as JSON')}`;
  return `Read this JavaScript program.\n${codeBlock(code)}\n${question}`;
}

/** The tasks that a challenger proposes. The truth is the output as JSON. */
export const program: Environment<ProgramView, string> = {
  name: 'program',
  summary: 'Predict the output of a program that a challenger wrote.',

  async play({ view, truth }, conversation) {
    const given = textIn(await conversation.ask(promptOf(view), MAX_TOKENS));
    const output = JSON.parse(truth);
    const readings = [given, given.replace(/\.$/, '')].map(valueIn);
    if (readings.some((reading) => isDeepStrictEqual(reading, output))) return conversation.end(1, {});
    return conversation.end(0, {}, `It answered ${given.slice(0, 100) || 'nothing'}; the output is ${truth}.`);
  },

  example: ({ view, truth }) => ({ prompt: promptOf(view), reply: answerLine(truth) }),
  singleTurn: ({ view, truth }) => ({ input: promptOf(view), target: truth }),
};
