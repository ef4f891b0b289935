import type { ParameterValues } from '../../../core/recipes/operator.js';
import { range } from '../../../core/util/arrays.js';
import type { Random } from '../../../core/util/random.js';
import { PRIMITIVES, type Primitive, runProgram } from './primitives.js';

export interface Case {
  input: number[];
  output: number[];
}

export interface Puzzle {
  /** The primitives' names; null for a step that must be inferred from the examples. */
  steps: (string | null)[];
  banned: string[];
  examples: Case[];
}

export interface Solution {
  program: string[];
  /** The same function without the banned primitives. */
  allowed: string[];
  tests: Case[];
}

const EXAMPLES = 5;
const TESTS = 16;
const LONGEST_REPLACEMENT = 3;

export function passes(program: Primitive[], cases: Case[]): boolean {
  return cases.every(({ input, output }) => String(runProgram(program, input)) === String(output));
}

/** Every way to fill the open steps. */
export function completions(steps: (Primitive | null)[], choices = PRIMITIVES): Primitive[][] {
  return steps.reduce<Primitive[][]>(
    (programs, step) => programs.flatMap((program) => (step ? [step] : choices).map((next) => [...program, next])),
    [[]],
  );
}

function casesOf(program: Primitive[], lengths: number[], random: Random): Case[] {
  const inputs = lengths.map((length) => range(length).map(() => random.int(19) - 9));
  return inputs.map((input) => ({ input, output: runProgram(program, input) }));
}

/** The shortest chain of allowed primitives that does what a banned one does. */
function replacementOf(banned: Primitive, allowed: Primitive[], random: Random): Primitive[] | undefined {
  const cases = casesOf([banned], range(TESTS).reverse(), random);
  for (const length of range(LONGEST_REPLACEMENT, 1)) {
    const found = completions(Array(length).fill(null), allowed).find((chain) => passes(chain, cases));
    if (found) return found;
  }
  return undefined;
}

export function drawPuzzle(parameters: ParameterValues, random: Random): { view: Puzzle; truth: Solution } | undefined {
  const program = range(parameters.steps).map(() => random.pick(PRIMITIVES));
  const examples = casesOf(program, range(EXAMPLES, 5), random);
  const tests = casesOf(program, range(TESTS), random);
  const isIdle = (step: number) => passes(program.toSpliced(step, 1), tests);
  const cancelsNext = (step: number) => passes(program.toSpliced(step, 2), tests);
  if (tests.filter(({ output }) => output.length > 0).length < TESTS / 2) return undefined;
  if (range(program.length).some((step) => isIdle(step) || cancelsNext(step)) || passes([], tests)) return undefined;

  const open = random.shuffled(range(program.length)).slice(0, parameters.hidden);
  const shown = program.map((step, i) => (open.includes(i) ? null : step));
  if (completions(shown).some((reading) => passes(reading, examples) && !passes(reading, tests))) return undefined;

  const banned = random.shuffled([...new Set(program)]).slice(0, parameters.banned);
  const remaining = PRIMITIVES.filter((primitive) => !banned.includes(primitive));
  const allowed: Primitive[] = [];
  for (const step of program) {
    const replacement = banned.includes(step) ? replacementOf(step, remaining, random) : [step];
    if (!replacement) return undefined;
    allowed.push(...replacement);
  }
  if (!passes(allowed, tests)) return undefined;

  const names = (primitives: Primitive[]) => primitives.map(({ name }) => name);
  return {
    view: { steps: shown.map((step) => step?.name ?? null), banned: names(banned), examples },
    truth: { program: names(program), allowed: names(allowed), tests },
  };
}
