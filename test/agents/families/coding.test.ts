import { expect, it } from 'vitest';
import { coding } from '../../../agents/families/coding/index.js';
import { PRIMITIVES, primitiveNamed, runProgram } from '../../../agents/families/coding/primitives.js';
import { inventiveSource, librarySource, referenceSources } from '../../../agents/families/coding/sources.js';
import { playEpisode } from '../../../agents/families/index.js';
import { gramDistance } from '../../../agents/families/novelty.js';
import { runSandboxed } from '../../../agents/sandbox/index.js';
import { range } from '../../../core/util/arrays.js';
import { saying, tasksOf } from './support.js';

function taskFor(program: string[], banned: string[] = []) {
  const inputs = [[], [1], [3, -2, 0, 8], [5, 4, -7, 4, 9]];
  const tests = inputs.map((input) => ({ input, output: runProgram(program.map(primitiveNamed), input) }));
  const view = { steps: program, banned, examples: [] };
  return { ...tasksOf(coding, 1)[0], view, truth: { program, allowed: program, tests } };
}

const task = taskFor(['increment', 'sortDown']);
const play = (code: string, on = task) => playEpisode(on, saying(code));

it('measures distance on character 4-grams', () => {
  expect(gramDistance('abcdef', 'abcdxy')).toBeCloseTo(0.8);
  expect([gramDistance('ab', 'ab'), gramDistance('ab', 'cd')]).toEqual([0, 1]);
});

it.each(PRIMITIVES)('has sources for $name that agree with its truth', async (primitive) => {
  const { truth } = taskFor([primitive.name]);
  const sources = [...referenceSources(truth), inventiveSource([primitive])];
  const code = sources.map((source, i) => `const solve${i} = (() => { ${source}; return solve; })();`).join('\n');
  const outcome = await runSandboxed(
    code,
    (call) => range(sources.length).map((i) => truth.tests.map(({ input }) => call(`solve${i}`, input))),
    { setup: librarySource([]) },
  );
  expect(outcome).toEqual({ value: sources.map(() => truth.tests.map(({ output }) => output)) });
});

it.each([
  'function solve(xs) { return sortDown(increment(xs)); }',
  '/* new! */ function  solve(zebra)\n{ return zebra.map((q) => q + 1).sort((one, two) => two - one) }',
  `function unused(a) { while (a) a >>= 1; }
   function solve(xs) {
     let junk = [...'padding'].flatMap((c) => [c, c]), more = junk.length ** 2;
     if (more < 0) throw new Error('never');
     return (junk.indexOf(typeof more), more % 7 > 9 ? new Map() : sortDown(increment(xs)));
   }`,
])('gives no novelty for names, layout, comments or padding: %#', async (code) => {
  expect(await play(code)).toMatchObject({ score: 0, solved: true, measures: { quality: 1, novelty: 0 } });
});

it('gives novelty only to code that passes', async () => {
  const code = inventiveSource(task.truth.program.map(primitiveNamed));
  const { measures } = await play(code);
  expect(measures.creativity).toBeGreaterThan(0.6);
  expect(await play(code.replace('x + 1', 'x + 2'))).toMatchObject({
    score: 0,
    measures: { creativity: 0 },
    failure: 'solve([1]) returned [3], not [2].',
  });
});

it('gives the reference solution full marks where its steps have the longest callbacks', async () => {
  const long = taskFor(['increment', 'rotateLeft', 'runningSum', 'increment', 'rotateRight']);
  expect((await play(inventiveSource(long.truth.program.map(primitiveNamed)), long)).score).toBe(1);
});

it('takes a banned helper and its array method away, and leaves the other helpers working', async () => {
  const exploratory = taskFor(['sortDown'], ['sortDown']);
  for (const banned of ['sortDown(xs)', "xs['so' + 'rt']((a, b) => b - a)", 'xs.toSorted((a, b) => b - a)']) {
    expect((await play(`const solve = (xs) => ${banned}`, exploratory)).solved).toBe(false);
  }
  expect((await play('const solve = (xs) => backwards(sortUp(xs))', exploratory)).solved).toBe(true);
});

it('bans only what the program uses and enumeration can replace', () => {
  for (const { view, truth } of tasksOf(coding, 30, { banned: 2 })) {
    expect(truth.program).toEqual(expect.arrayContaining(view.banned));
    expect(truth.allowed.filter((name) => view.banned.includes(name))).toEqual([]);
    for (const { input, output } of truth.tests)
      expect(runProgram(truth.allowed.map(primitiveNamed), input)).toEqual(output);
  }
});

it('scores an endless loop as a failure', async () => {
  expect(await play('function solve() { for (;;); }')).toMatchObject({
    score: 0,
    failure: expect.stringMatching(/time/),
  });
});
