import { clamp, range, sum } from '../../../core/util/arrays.js';
import { coding } from '../../families/coding/index.js';
import { PRIMITIVES } from '../../families/coding/primitives.js';
import { completions, passes } from '../../families/coding/puzzle.js';
import { inventiveSource } from '../../families/coding/sources.js';
import { EVOLUTION_STRATEGY, RANDOM_SEARCH } from '../../families/optimiser/baselines.js';
import { LANDSCAPES, optimiser } from '../../families/optimiser/index.js';
import { answerLine, codeBlock, codeIn } from '../../families/replies.js';
import { runSandboxed } from '../../sandbox/index.js';
import { captured, difficultyOf, type Policy } from './policy.js';

/** A program with this many operators is as hard as a scripted agent can find one. */
const MOST_OPERATORS = 40;
/** Remainders by a prime keep the outputs of a chain apart. */
const PRIMES = [101, 211, 307, 401, 503, 601, 701, 809, 907, 997];

export const codingPolicy: Policy = (prompt, random) => {
  if (!prompt.startsWith('Write a JavaScript function solve(xs)')) return undefined;
  const steps = [...prompt.matchAll(/^\d+\. (.*)/gm)].map(
    ([, text]) => PRIMITIVES.find(({ description }) => description === text) ?? null,
  );
  const examples = [...prompt.matchAll(/^solve\((.*)\) returns (.*)/gm)].map(([, input, output]) => ({
    input: JSON.parse(input),
    output: JSON.parse(output),
  }));
  const program = completions(steps).find((candidate) => passes(candidate, examples));
  const hidden = steps.filter((step) => !step).length;
  const banned = captured(prompt, /Banned, and not defined: (.*);/).match(/\w+/g)?.length ?? 0;
  return (
    program && {
      difficulty: difficultyOf(coding, { steps: steps.length, hidden, banned }),
      best: codeBlock(inventiveSource(program)),
      guess: codeBlock(`const solve = () => [${random.int(19) - 9}];`),
    }
  );
};

export const optimiserPolicy: Policy = (prompt) => {
  if (!prompt.startsWith('Write a black-box optimiser')) return undefined;
  const difficulty = difficultyOf(optimiser, {
    dimensions: Number(captured(prompt, /of (\d+) variables/)),
    shapes: LANDSCAPES.filter((landscape) => prompt.includes(landscape)).length,
    stretch: Number(captured(prompt, /a factor of ([\d.]+)/)),
  });
  return { difficulty, best: codeBlock(EVOLUTION_STRATEGY), guess: codeBlock(RANDOM_SEARCH) };
};

const operatorsIn = (code: string) => code.match(/[-+*%^]/g)?.length ?? 0;

export const programPolicy: Policy = async (prompt, random) => {
  if (!prompt.startsWith('Read this JavaScript program.')) return undefined;
  const code = codeIn(prompt, 'f');
  const input = JSON.parse(captured(prompt, /^What does f\((.*)\) return\? End your/m));
  const outcome = await runSandboxed(code, (call) => call('f', input));
  if ('failure' in outcome) return undefined;
  return {
    difficulty: Math.min(1, operatorsIn(code) / MOST_OPERATORS),
    best: answerLine(JSON.stringify(outcome.value)),
    guess: answerLine(random.int(1_000_000)),
  };
};

/** Proposes chains of arithmetic: longer than the earlier ones if those were solved too often, else shorter. */
export const challengerPolicy: Policy = (prompt, random) => {
  if (!prompt.startsWith('Propose a puzzle')) return undefined;
  const aims = [...prompt.matchAll(/^Solved (\d+)% of the time:\n([\s\S]*?)^```$/gm)].map(
    ([, percent, code]) => operatorsIn(code) + (Number(percent) - 50) / 5,
  );
  const proposal = (operators: number) => {
    const lines = range(clamp(Math.round(operators / 2), 1, MOST_OPERATORS / 2)).map(
      () => `  x = (x ${random.pick(['+', '*', '^'])} ${2 + random.int(98)}) % ${random.pick(PRIMES)};`,
    );
    return codeBlock(['function f(x) {', ...lines, '  return x;', '}'].join('\n'));
  };
  const aim = aims.length > 0 ? sum(aims) / aims.length : MOST_OPERATORS / 4;
  return { difficulty: 0, best: proposal(aim + random.between(-3, 3)), guess: proposal(random.int(MOST_OPERATORS)) };
};
