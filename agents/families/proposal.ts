import { type Comment, parse } from 'acorn';
import { groupBy, range } from '../../core/util/arrays.js';
import { messageOf } from '../../core/util/errors.js';
import { Random } from '../../core/util/random.js';
import { runSandboxed } from '../sandbox/index.js';
import type { Task } from './family.js';
import { type ProgramView, program } from './program.js';
import { codeBlock, codeIn } from './replies.js';

const LIMITS = { steps: 2_000_000, codeLength: 2000, outputLength: 200 };
/** A program must work on all of these, so that it is a source of fresh tasks. */
const INPUTS = range(100, 1);
/** The largest share of the inputs that may have one output. */
const MAX_CHANCE = 0.5;
const EARLIER_SHOWN = 6;
const TOPICS = ['loops', 'strings', 'arrays', 'recursion', 'remainders', 'sorting', 'objects', 'bit operations'];
/** A solver cannot be asked to predict a draw. */
const NO_RANDOMNESS = 'delete Math.random;';

/** Asks a challenger for one task. `earlier` tasks show it where the solver stands. */
export function proposalPrompt(earlier: { text: string; successRate: number }[], seed: number): string {
  const random = new Random('proposal', seed);
  const shown = earlier
    .slice(-EARLIER_SHOWN)
    .map(({ text, successRate }) => `Solved ${Math.round(100 * successRate)}% of the time:\n${codeBlock(text)}\n`);
  return [
    `Propose a puzzle: a short JavaScript function f of a whole number from 1 to ${INPUTS.length}. A solver must predict`,
    'its output without running it. The best puzzle is solved about half the time, and is unlike the earlier ones.',
    `Use no randomness, dates or imports. The output depends on the input, and is a number, a text or a short list.`,
    `Make it about ${random.pick(TOPICS)}, and use the number ${2 + random.int(998)} somewhere.\n`,
    ...shown,
    'Reply in this form:',
    codeBlock('function f(x) {\n  ...\n}'),
  ].join('\n');
}

/** Comments could give the answer away, or mislead. */
function withoutComments(code: string): string {
  const comments: Comment[] = [];
  parse(code, { ecmaVersion: 'latest', onComment: comments });
  const blank = ({ value }: Comment) => (value.includes('\n') ? '\n' : ' ');
  return comments
    .reduceRight((rest, comment) => rest.slice(0, comment.start) + blank(comment) + rest.slice(comment.end), code)
    .trim();
}

/**
 * Turns a challenger's reply into a task, for an input that the seed picks. The truth comes from the sandbox, whatever
 * the challenger claims.
 */
export async function verifyProposal(reply: string, seed: number): Promise<{ task: Task } | { problem: string }> {
  let code: string;
  try {
    code = withoutComments(codeIn(reply, 'f'));
  } catch (error) {
    return { problem: `The program does not parse: ${messageOf(error)}` };
  }
  // The task's input goes first: a program may keep state between calls.
  const inputs = new Random('input', seed).shuffled(INPUTS);
  const outcome = await runSandboxed(code, (call) => inputs.map((input) => JSON.stringify(call('f', input))), {
    setup: NO_RANDOMNESS,
    limits: LIMITS,
  });
  if ('failure' in outcome) return { problem: outcome.failure };
  const outputs = outcome.value;
  // NaN, undefined and the like arrive as null, and a promise or a map as {}: neither is what the program returned.
  if (outputs.some((output) => /\bnull\b|\{\}/.test(output))) return { problem: 'An output is not plain data.' };
  const chance = Math.max(...[...groupBy(outputs, String).values()].map(({ length }) => length)) / outputs.length;
  if (chance > MAX_CHANCE) return { problem: 'Most inputs give the same output.' };

  const view: ProgramView = { code, input: inputs[0] };
  return { task: { family: program.name, seed, parameters: {}, view, truth: outputs[0], chance, text: code } };
}
