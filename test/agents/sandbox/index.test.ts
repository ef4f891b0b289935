import { afterEach, expect, it } from 'vitest';
import { runSandboxed, type SandboxOptions } from '../../../agents/sandbox/index.js';
import { range } from '../../../core/util/arrays.js';

const run = (body: string, options?: SandboxOptions) =>
  runSandboxed(`function f(x) { ${body} }`, (call) => call('f', [1, 2]), options);

afterEach(async () => {
  expect(await run('console.log(x); return { doubled: x.map((n) => 2 * n) }')).toEqual({ value: { doubled: [2, 4] } });
});

it.each([
  ['time', 'for (;;);'],
  ['time', 'for (;;) try { for (;;); } catch {} finally { continue; }'],
  ['time', 'return /^(a+)+$/.test("a".repeat(60) + "b")'],
  ['time', 'return { toJSON() { for (;;); } }'],
  ['time', 'throw { toString() { for (;;); } }'],
  ['time', '(async () => { for (;;); })(); return 1'],
  ['memory', 'const all = []; for (;;) all.push(new Uint8Array(1 << 20))'],
  ['memory', 'let list = null; for (;;) list = [list, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}]'],
  ['memory', 'return new ArrayBuffer(2 ** 30)'],
  ['memory', 'let text = "ab"; for (;;) text += text'],
  ['stack', 'return f(x) + 1'],
  ['stack', 'return eval("(".repeat(1e5))'],
  ['stack', 'return JSON.parse("[".repeat(1e6))'],
  ['output', 'return "a".repeat(1e6)'],
  ['error', 'return ('],
  ['error', 'throw null'],
  ['error', 'x.push(x); return x'],
])('ends as a failure of kind %s: %s', async (kind, body) => {
  expect(await run(body, { limits: { steps: 1_000_000, megabytes: 24, milliseconds: 60_000 } })).toMatchObject({
    kind,
  });
});

it('stops a built-in function that takes no steps', async () => {
  const outcome = await run('return [].indexOf.call({ length: 2 ** 53 }, 1)', { limits: { milliseconds: 200 } });
  expect(outcome).toMatchObject({ kind: 'time' });
});

it('stops at the same step every time', async () => {
  const reached = async () => {
    let calls = 0;
    const use = (call: (name: string) => unknown) => {
      for (; ; calls++) call('f');
    };
    await runSandboxed('function f() { for (let i = 0; i < 500; i++); }', use, { limits: { steps: 100_000 } });
    return calls;
  };
  const first = await reached();
  expect(first).toBeGreaterThan(20);
  expect(await reached()).toBe(first);
});

it('allows ordinary recursion', async () => {
  expect(await run('const depth = (n) => (n ? 1 + depth(n - 1) : 0); return depth(500)')).toEqual({ value: 500 });
});

it('has nothing of the host, and no clock', async () => {
  const names = ['process', 'require', 'fetch', 'std', 'os', 'setTimeout', 'WebAssembly', 'Date', 'performance'];
  const body = `const top = x.constructor.constructor('return this')(); return ${JSON.stringify(names)}.filter((name) => name in top)`;
  expect(await run(body)).toEqual({ value: [] });
});

it('keeps nothing from one run to the next, and draws by the seed', async () => {
  const body = 'Object.prototype.runs = ({}.runs ?? 0) + 1; return [x.runs, Math.random()]';
  const [first, again, other] = await Promise.all([1, 1, 2].map((seed) => run(body, { seed })));
  expect(first).toEqual({ value: [1, expect.any(Number)] });
  expect(again).toEqual(first);
  expect(other).not.toEqual(first);
});

it('cuts a long error short, and refuses a long program', async () => {
  expect(JSON.stringify(await run('throw new Error("a".repeat(1e6))')).length).toBeLessThan(300);
  expect(await run(' '.repeat(60_000))).toMatchObject({ failure: expect.stringContaining('longer than') });
});

it('gives the memory of finished runs back', async () => {
  const before = process.memoryUsage.rss();
  for (const _ of range(30)) await run('return new Uint8Array(40 << 20).fill(1).length');
  expect(process.memoryUsage.rss() - before).toBeLessThan(600 * 2 ** 20);
});

it("lets the host's own errors through", async () => {
  const use = () => {
    throw new TypeError('ours');
  };
  await expect(runSandboxed('', use)).rejects.toThrow('ours');
});
