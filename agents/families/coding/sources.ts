import { PRIMITIVES, type Primitive, primitiveNamed } from './primitives.js';
import type { Solution } from './puzzle.js';

const COPYING_FORMS: Partial<Record<Primitive['method'], string>> = { sort: 'toSorted', reverse: 'toReversed' };

/** A ban covers the primitive and the array method behind it. */
export function bannedMethods(banned: string[]): string[] {
  const methods = new Set(banned.map((name) => primitiveNamed(name).method));
  return [...methods].flatMap((method) => [method, COPYING_FORMS[method] ?? []].flat());
}

/** Defines the allowed primitives in the sandbox, then removes the banned methods, which they go on using. */
export function librarySource(banned: string[]): string {
  const definitions = PRIMITIVES.filter(({ name }) => !banned.includes(name)).map(
    ({ name, method, argument }) =>
      `globalThis.${name} = (method => list => method.call([...list], ${argument}))(Array.prototype.${method});`,
  );
  return [...definitions, ...bannedMethods(banned).map((method) => `delete Array.prototype.${method};`)].join('\n');
}

const solve = (body: string) => `function solve(xs) {\n  ${body}\n}`;

/** The usual ways to write a solution: fixed for a task, so that no agent's score depends on another's. */
export function referenceSources({ program, allowed }: Solution): string[] {
  const steps = program.map(primitiveNamed);
  const calls = steps.map(({ method, argument }) => `.${method}(${argument})`);
  const loops = steps.map(({ loop }) => `out = []; for (let i = 0; i < xs.length; i++) { ${loop} }`);
  return [
    ...[program, allowed].flatMap((names) => [
      solve(`return ${names.reduce((inner, name) => `${name}(${inner})`, 'xs')};`),
      solve(`${names.map((name) => `xs = ${name}(xs);`).join(' ')} return xs;`),
    ]),
    solve(`return xs${calls.join('')};`),
    solve(`return [...xs]${calls.join('')};`),
    solve(
      `${calls.map((call, i) => `const x${i + 1} = ${i ? `x${i}` : 'xs'}${call};`).join(' ')} return x${calls.length};`,
    ),
    solve(`let ${loops.join(' xs = out; ')} return out;`),
  ];
}

/** What each array method does to `list`, by recursion, with its arguments as `f` and `g`. */
const RECURSIONS: Record<Primitive['method'], string> = {
  map: '(list, f, g, i = 0) => i in list ? [f(list[i], i, list), ...mapped(list, f, g, -~i)] : []',
  filter: '([head, ...tail], f) => head === void 0 ? [] : [...(f(head) ? [head] : []), ...filtered(tail, f)]',
  sort: `([head, ...tail], f) => head === void 0 ? [] : (function sink(x, [y, ...rest]) {
    return y === void 0 ? [x] : f(x, y) <= 0 ? [x, y, ...rest] : [y, ...sink(x, rest)];
  })(head, sorted(tail, f))`,
  slice: '([head, ...tail], f) => f ? tail : 0 in tail ? [head, ...sliced(tail, f)] : []',
  reverse: '([head, ...tail]) => head === void 0 ? [] : [...reversed(tail), head]',
};
const RECURSION_NAMES = { map: 'mapped', filter: 'filtered', sort: 'sorted', slice: 'sliced', reverse: 'reversed' };

/** The usual callback of this one is long enough to make up much of a program. */
const RUNNING_SUM = '(x, i, xs) => (function upTo(last) { return ~last && xs[last] + upTo(~-last); })(i)';

/** A solution unlike the references, which uses no primitive and no method that can be banned. */
export function inventiveSource(program: Primitive[]): string {
  const methods = [...new Set(program.map(({ method }) => method))];
  const result = program.reduce((inner, { name, method, argument }) => {
    const values = [inner, name === 'runningSum' ? RUNNING_SUM : argument].filter(Boolean);
    return `${RECURSION_NAMES[method]}(${values.join(', ')})`;
  }, 'xs');
  const helpers = methods.map((method) => `const ${RECURSION_NAMES[method]} = ${RECURSIONS[method]};`);
  return [...helpers, `const solve = xs => ${result};`].join('\n');
}
