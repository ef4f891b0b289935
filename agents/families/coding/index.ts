import { isDeepStrictEqual } from 'node:util';
import { ProgramFailure, runSandboxed, type SandboxOptions } from '../../sandbox/index.js';
import type { Family, Task } from '../family.js';
import { noveltyOf } from '../novelty.js';
import { codeBlock, codeIn } from '../replies.js';
import { withoutDeadCode } from './dead-code.js';
import { PRIMITIVES, primitiveNamed } from './primitives.js';
import { drawPuzzle, type Puzzle, type Solution } from './puzzle.js';
import { bannedMethods, inventiveSource, librarySource, referenceSources } from './sources.js';

const MAX_TOKENS = 1000;
/** Programs in one language always share some 4-grams, so a novelty of 1 is out of reach. This earns full marks. */
const FULL_NOVELTY = 0.6;
const LIMITS = { steps: 500_000, codeLength: 4000 };
/** Cutting a statement often makes a loop endless. */
const TRIAL_LIMITS = { ...LIMITS, milliseconds: 2000 };

function promptOf({ steps, banned, examples }: Puzzle): string {
  const helpers = PRIMITIVES.filter(({ name }) => !banned.includes(name));
  const unknown = 'a step that you must infer from the examples: what one of the helpers does, or a banned one';
  return [
    'Write a JavaScript function solve(xs) that takes a list of integers and returns the list after these steps:',
    ...steps.map((name, i) => `${i + 1}. ${name ? primitiveNamed(name).description : unknown}`),
    '\nExamples:',
    ...examples.map(({ input, output }) => `solve(${JSON.stringify(input)}) returns ${JSON.stringify(output)}`),
    '\nThese helpers are defined. Each takes a list and returns a new one:',
    ...helpers.map(({ name, description }) => `${name}: ${description}`),
    ...(banned.length > 0
      ? [`\nBanned, and not defined: ${banned.join(', ')}; on arrays, ${bannedMethods(banned).join(', ')}.`]
      : []),
    '\nThe function must be right on other lists too. The less its structure is like the usual solutions (a chain of',
    'helpers, of array methods or of plain loops), the higher it scores. Names, comments and needless code do not count.',
    'Reply with one code block.',
  ].join('\n');
}

/** Why the code fails the hidden tests, if it does. */
async function faultOf(code: string, { view, truth }: Task<Puzzle, Solution>, limits: SandboxOptions['limits']) {
  const outcome = await runSandboxed(
    code,
    (call) => {
      for (const { input, output } of truth.tests) {
        const given = call('solve', input);
        if (isDeepStrictEqual(given, output)) continue;
        const [asked, got, wanted] = [input, given, output].map((value) => JSON.stringify(value).slice(0, 100));
        throw new ProgramFailure(`solve(${asked}) returned ${got}, not ${wanted}.`);
      }
    },
    { setup: librarySource(view.banned), limits },
  );
  return 'failure' in outcome ? outcome.failure : undefined;
}

export const coding: Family<Puzzle, Solution> = {
  name: 'coding',
  summary: 'Write a list function that passes hidden tests and is unlike the usual solutions, some tools being banned.',
  genes: [
    { name: 'steps', unit: 'primitives in the program', min: 1, max: 6, integer: true },
    { name: 'hidden', unit: 'steps shown only by examples', min: 0, max: 2, integer: true },
    {
      name: 'banned',
      unit: 'primitives banned; 0 is combinatorial, more is exploratory',
      min: 0,
      max: 2,
      integer: true,
    },
  ],

  draw(parameters, random) {
    const drawn = drawPuzzle(parameters, random);
    if (!drawn) return undefined;
    const { view, truth } = drawn;
    const steps = truth.program.map((name, i) => (view.steps[i] ? name : `${name}?`));
    return { ...drawn, chance: 0, text: [...steps, ...view.banned.map((name) => `-${name}`)].join(' ') };
  },

  async play(task, conversation) {
    const code = codeIn(await conversation.ask(promptOf(task.view), MAX_TOKENS), 'solve');
    const fault = await faultOf(code, task, LIMITS);
    const live = fault
      ? undefined
      : await withoutDeadCode(code, async (cut) => !(await faultOf(cut, task, TRIAL_LIMITS)));
    if (live === undefined) {
      return conversation.end(
        0,
        { quality: 0, novelty: null, creativity: 0 },
        fault ?? 'The code is not standard JavaScript.',
      );
    }
    const helpers = PRIMITIVES.map(({ name }) => name);
    const novelty = noveltyOf(live, referenceSources(task.truth), helpers);
    return conversation.end(Math.min(1, novelty / FULL_NOVELTY), { quality: 1, novelty, creativity: novelty });
  },

  example: ({ view, truth }) => ({
    prompt: promptOf(view),
    reply: codeBlock(inventiveSource(truth.program.map(primitiveNamed))),
  }),
};
