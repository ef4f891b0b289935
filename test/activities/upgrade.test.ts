import { defaultPayloadConverter, toPayloads } from '@temporalio/common';
import { expect, test } from 'vitest';
import { messagesIn } from '../../activities/upgrade.js';

const input = (...values) => ({ payloads: toPayloads(defaultPayloadConverter, ...values) });
const signal = (signalName, ...values) => ({
  workflowExecutionSignaledEventAttributes: { signalName, input: input(...values) },
});
const activity = (...values) => ({ activityTaskScheduledEventAttributes: { input: input(...values) } });
const child = (value) => ({ startChildWorkflowExecutionInitiatedEventAttributes: { input: input(value) } });
const accepted = (updateId, change) => ({
  workflowExecutionUpdateAcceptedEventAttributes: {
    acceptedRequest: { meta: { updateId }, input: { args: input(change) } },
  },
});
const answered = (updateId) => ({ workflowExecutionUpdateCompletedEventAttributes: { meta: { updateId } } });

function after(start: object, ...events) {
  const all = [{ workflowExecutionStartedEventAttributes: { input: input(start) } }, ...events];
  return messagesIn({ events: all.map((event, i) => ({ ...event, eventId: i + 1 })) }, 'old');
}

test('the last of pause and resume counts, or else what the history began with', () => {
  expect(after({ paused: true }).paused).toBe(true);
  expect(after({ paused: true }, signal('resume')).paused).toBe(false);
  expect(after({}, signal('resume'), signal('pause')).paused).toBe(true);
});

test('a swap keeps the id under which a round was handed it, so that no later round uses it again', () => {
  const swap = { id: 'given', model: 'mine' };
  expect(after({}, signal('swapModel', 'mine'), activity('run', 2, swap), activity('run', 3, null)).swap).toEqual(swap);
  expect(after({}, signal('swapModel', 'mine'), child({ round: 2, swap })).swap).toEqual(swap);
  expect(after({ swap }).swap).toEqual(swap);
  expect(after({ swap }, activity('run', 2, swap), signal('swapModel', 'next')).swap).toEqual({
    id: 'old/3',
    model: 'next',
  });
});

test('changes that were accepted and not answered are still to be made', () => {
  const change = { kind: 'budget', queries: 9 };
  expect(after({}, accepted('a', {}), accepted('b', change), answered('a')).changes).toEqual([{ id: 'b', change }]);
});
