import { expect, test } from 'vitest';
import { createLog } from '../../worker/log.js';

function lineOf(isTTY: boolean, message: string, fields: Record<string, unknown>): string {
  const lines: string[] = [];
  createLog({ TEMPORAL_API_KEY: 'key-sesame' }, { isTTY, write: (line) => lines.push(line) })('WARN', message, fields);
  return lines.join('');
}

test('an entry is one line of JSON, with errors, big integers and cycles in its fields', () => {
  const cycle: Record<string, unknown> = {};
  cycle.next = cycle;
  const line = lineOf(false, 'two\nlines', { error: new TypeError('broken'), count: 7n, cycle, level: 'other' });
  expect(line.trimEnd()).not.toContain('\n');
  expect(JSON.parse(line)).toMatchObject({
    level: 'warn',
    message: 'two\nlines',
    count: '7',
    error: { name: 'TypeError', message: 'broken' },
  });
});

test.each([true, false])('no key, password or task token is written (terminal: %s)', (isTTY) => {
  const error = new Error('at postgres://me:p@sesame@db/aeb');
  const line = lineOf(isTTY, 'refused key-sesame', { error, taskToken: 'sesame' });
  expect(line).not.toContain('sesame');
  expect(line).toContain('postgres://me:[hidden]@db/aeb');
});

test('a terminal gets text', () => {
  const line = lineOf(true, 'Activity failed', { workflowId: 'run-1', error: new Error('broken') });
  expect(line).toMatch(/^\S+ WARN {2}Activity failed \(run-1: broken\)\n$/);
});
