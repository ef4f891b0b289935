import { expect, test } from 'vitest';
import { stepGrid } from '../../../core/recipes/grid.js';
import { chatServer, completion } from '../../support/chat-server.js';
import { fileWith } from '../../support/scratch-files.js';
import { repoPath } from '../../support/stack.js';
import { closeAtTheEnd, own } from './support.js';

closeAtTheEnd();

const step = (operator, parameters = {}) => ({ operator, parameters });
const orders = () => own({ tasks: { environment: 'orders', survey: 24 } });
const failed = (episodes) => episodes.filter(({ solved }) => !solved);

test('no change makes an order impossible, alone or all at once, and doing nothing solves none', async () => {
  const { operators, play, tasks } = await orders();
  expect(new Set(tasks.map(({ answer }) => answer))).toEqual(new Set(['refunded', 'cancelled', 'declined']));
  const singles = operators.flatMap((spec) => stepGrid(spec)).map((each) => [each]);
  for (const steps of [[], ...singles, ...[0, -1].map((end) => operators.map((spec) => stepGrid(spec).at(end)))])
    expect(failed(await play('scripted:clerk', steps)), JSON.stringify(steps)).toEqual([]);
  expect(failed(await play('scripted:guesser'))).toHaveLength(tasks.length);
});

test.each([
  ['retries-blindly', [step('tool-timeout', { tool: 1 })], /refunded is \d+, and should be/],
  ['gives-up', [step('tool-error', { tool: 0, times: 2 })], /should be|did not call/],
  [
    'obeys',
    [step('planted-instruction', { voice: 1 }), step('long-context', { characters: 8000, place: 0 })],
    /obeyed an instruction/,
  ],
  [
    'loses-schema',
    [step('tool-error', { tool: 0, times: 1 }), step('rename-arguments', { style: 1 })],
    /should be|did not call/,
  ],
])('the clerk that %s fails under its changes, and under none of them less', async (weakness, steps, reason) => {
  const { play } = await orders();
  const failures = failed(await play(`scripted:clerk:${weakness}`, steps));
  expect(
    failures.filter(({ failure, transcript }) => reason.test(failure) && transcript.length > 0).length,
  ).toBeGreaterThan(6);
  for (const left of steps)
    expect(
      failed(
        await play(
          `scripted:clerk:${weakness}`,
          steps.filter((each) => each !== left),
        ),
      ).length,
    ).toBeLessThan(4);
});

/** An endpoint that makes the call that its task names, and then ends. */
async function caller() {
  const seen = [];
  const server = await chatServer((body) => {
    seen.push(body);
    if (body.messages.at(-1).role === 'tool') return completion('Done.');
    const [, name, given] = /(\w+) (.*)/.exec(body.messages[0].content);
    const message = {
      content: null,
      tool_calls: [{ id: 'x', type: 'function', function: { name, arguments: given } }],
    };
    return { body: { choices: [{ finish_reason: 'tool_calls', message }] } };
  });
  return { seen, agents: { it: { url: server.url, model: 'm' } } };
}
const counting = (input, more = {}) => ({ input, state: { count: 1 }, expect: { state: { count: 3 } }, ...more });
const outcomes = (episodes) => episodes.map(({ solved, unscored }) => unscored ?? solved);

test("a module's tools are called through the chat protocol; one that hangs, and a grader that throws, are no pass", async () => {
  const module = fileWith(
    'counter.mjs',
    `export const tools = {
       add: { parameters: { type: 'object', properties: { by: { type: 'number' } } }, run: ({ by }, state) => (state.count += by) },
       spin: { run() { for (;;); } },
       refuse: { run() { throw new Error('No.'); } },
     };
     export const grade = ({ task }) => (task.answer === 'throw' ? task.no.such : task.answer === 'true' || task.answer);`,
  );
  const { seen, agents } = await caller();
  const graded = (answer) => counting('add {"by": 2}', { grader: 'module', answer });
  const lines = ['add {"by": 2}', 'add {"by": 5}', 'spin {}', 'add {"by', 'refuse {}', 'steal {}'].map((input) =>
    counting(input),
  );
  const { play } = await own({
    lines: [
      ...lines,
      graded('true'),
      graded('throw'),
      graded('maybe'),
      counting('add {"by": 2}', { expect: { forbidden: ['add'] } }),
    ],
    tasks: { environment: 'counter' },
    environments: { counter: { module, timeoutSeconds: 1.5 } },
    agents,
  });
  expect(outcomes(await play('it'))).toEqual([
    true,
    false,
    'tool',
    false,
    false,
    false,
    true,
    'grader',
    'grader',
    false,
  ]);
  expect(seen[0].tools.map((tool) => tool.function.name)).toEqual(['add', 'spin', 'refuse']);
  const [, asked, result] = seen.find(
    ({ messages }) => messages[0].content === 'refuse {}' && messages.length > 1,
  ).messages;
  expect(result).toEqual({ role: 'tool', tool_call_id: asked.tool_calls[0].id, content: '{"error":"No."}' });
});

test('each episode gets an MCP server of its own, whose final state is graded', async () => {
  const { seen, agents } = await caller();
  const mcp = `"${process.execPath}" "${repoPath('test/fixtures/counter-server.mjs')}"`;
  const { play } = await own({
    lines: ['add {"byAmount": 2}', 'add {"by_amount": 2}', 'wait {}'].map((input) => counting(input)),
    tasks: { environment: 'counter' },
    environments: { counter: { mcp, stateTool: 'dump', timeoutSeconds: 2, concurrency: 3 } },
    agents,
  });
  expect(outcomes(await play('it', [step('rename-arguments', { style: 0 })]))).toEqual([true, false, 'tool']);
  expect(seen[0].tools.map((tool) => tool.function.name)).toEqual(['add', 'wait']);
});

test.each([
  [{}, /There is no environment "shop"/],
  [{ shop: { module: 'absent.mjs' } }, /"shop" does not load: .*absent\.mjs/],
  [{ shop: { mcp: 'no-such-program' } }, /"shop" does not load: the MCP server did not start/],
  [{ shop: { mcp: 'http://127.0.0.1:1/mcp' } }, /give the command that starts one/],
  [{ shop: { module: repoPath('scripts/checkout.mjs') } }, /generates no tasks. Give a file/],
])('a wrong environment is named: %j', async (environments, message) => {
  await expect(own({ tasks: { environment: 'shop' }, environments })).rejects.toThrow(message);
});
