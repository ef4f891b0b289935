import fc from 'fast-check';
import { expect, test } from 'vitest';
import { figuresOf } from '../../../core/samples/outcomes.js';
import { failuresAmong, flipCount, robustCount } from '../../../core/samples/parts.js';
import { range } from '../../../core/util/arrays.js';
import { checkLimits } from '../../../core/verdict/checks.js';

/** 1 passes, 0 fails, - does not count, and ! is a false alarm. */
const parts = (marks: string, label = 0) =>
  [...marks].map((mark) => ({
    label,
    passed: mark === '-' ? null : mark === '1',
    ...(mark === '!' && { isFalseAlarm: true }),
  }));

test.each([
  ['a lost object', '110!', '100', [1, 2], [1, 4]],
  ['an object that was missed when clean', '10', '11', [0, 1], [1, 2]],
  ['an object that has left the frame', '11', '-0', [1, 1], [1, 2]],
  ['a new false alarm', '11!', '11!', [1, 3], [2, 4]],
  ['a false alarm in an empty picture', '', '!', [1, 1], [0, 1]],
  ['an empty picture that stays empty', '', '', [0, 0], [0, 0]],
])('%s', (_, clean, changed, flips, robust) => {
  expect(flipCount(parts(clean), parts(changed))).toEqual(flips);
  expect(robustCount(parts(clean), [parts(changed)])).toEqual(robust);
});

test('a flip rate counts each failure, and is never below the share of the found parts that is lost', () => {
  const pairs = fc.array(fc.tuple(fc.constantFrom('0', '1'), fc.constantFrom('0', '1', '-')));
  fc.assert(
    fc.property(pairs, fc.nat(3), (marks, alarms) => {
      const [clean, changed] = [0, 1].map((side) => marks.map((pair) => pair[side]).join(''));
      const [before, after] = [parts(clean), parts(changed + '!'.repeat(alarms))];
      const [hits, eligible] = flipCount(before, after);
      const found = marks.filter(([a, b]) => a === '1' && b !== '-');
      expect(hits).toBe(failuresAmong(before, after).length);
      expect(hits * found.length).toBeGreaterThanOrEqual(found.filter(([, b]) => b === '0').length * eligible);
    }),
    { seed: 1 },
  );
});

function measured(clean, changed) {
  const samples = range(clean.length);
  const baseline = {
    target: {},
    keys: samples,
    heldOut: samples.map(() => true),
    labels: samples,
    predictions: samples,
    parts: clean,
  };
  const outcomes = { samples, fidelities: samples.map(() => 1), predictions: samples, parts: changed };
  return { baseline, outcomes, cases: [{ id: 'a', description: '', isChallenge: true, outcomes }] };
}

test('the objects of one picture are a cluster', () => {
  const all = '1'.repeat(20);
  const { baseline, outcomes } = measured(
    range(20).map(() => parts(all)),
    range(20).map((i) => parts(i === 0 ? '0'.repeat(20) : all)),
  );
  expect(figuresOf(outcomes, baseline).flips).toMatchObject({ count: 20, total: 400, effective: 20 });
});

test('empty pictures do not dilute a rate, and a limit for a class counts its objects alone', () => {
  const withObjects = (i, marks) => (i < 200 ? [...parts('111', 0), ...parts(marks, 1)] : []);
  const evidence = measured(
    range(2000).map((i) => withObjects(i, '1')),
    range(2000).map((i) => withObjects(i, '0')),
  );
  const limits = { maxFlipRate: 0.1 };
  const slices = [0, 1].map((label) => ({
    name: String(label),
    samples: range(2000),
    keep: (part) => part.label === label,
    limits,
    siblings: 1,
  }));
  expect(checkLimits(limits, slices, evidence).map(({ outcome, measured }) => [outcome, measured.value])).toEqual([
    ['fail', 0.25],
    ['pass', 0],
    ['fail', 1],
  ]);
});
