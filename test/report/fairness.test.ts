import { expect, test } from 'vitest';
import type { RunResult } from '../../core/result/schema.js';
import type { Baseline } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import { changeByGroup, cleanByGroup } from '../../core/verdict/fairness.js';
import { fairnessVerdict } from '../../report/fairness.js';

type Cell = [sex: string, label: number, prediction: number, samples: number];

function baselineOf(cells: Cell[]): Baseline {
  const rows = cells.flatMap((cell) => range(cell[3]).map(() => cell));
  return {
    target: { classNames: ['low', 'high'] },
    keys: range(rows.length),
    heldOut: rows.map((_, sample) => sample % 2 === 1),
    labels: rows.map(([, label]) => label),
    predictions: rows.map(([, , prediction]) => prediction),
    groups: { sex: rows.map(([sex]) => sex) },
  } as Baseline;
}

function verdictOn(cells: Cell[]): string[] {
  const models = [{ ...cleanByGroup(baselineOf(cells), [], 1), fresh: null }];
  return fairnessVerdict({ fairness: { positiveClass: 'high', models, challenges: [] } } as unknown as RunResult);
}

test('the verdict leads with the gap in selection, although accuracy is lowest in the favoured group', () => {
  const women: Cell[] = [
    ['f', 1, 1, 55],
    ['f', 1, 0, 54],
    ['f', 0, 1, 16],
    ['f', 0, 0, 875],
  ];
  const men: Cell[] = [
    ['m', 1, 1, 340],
    ['m', 1, 0, 260],
    ['m', 0, 1, 124],
    ['m', 0, 0, 1276],
  ];
  const [first, second] = verdictOn([...women, ...men]);
  expect(first).toMatch(
    /predicted "high" is 7\.1% where sex = f and 23\.2% where sex = m, a gap of 16\.1 points \(13\.\d to 18\.\d\)/,
  );
  expect(first).toContain('selection ratio of 0.31; by the labels it is 10.9% and 30.0%');
  expect(second).toContain('accuracy is lowest where sex = m');
});

test('where chance explains every gap, the verdict says how large a one is not ruled out', () => {
  const cells = [...'fm'].flatMap((sex): Cell[] => [
    [sex, 1, 1, 4],
    [sex, 0, 0, 40],
  ]);
  expect(verdictOn(cells)).toEqual([
    'Chance could explain every gap between groups, but one of up to 49.0 points is not ruled out.',
  ]);
});

test('a subgroup that has no flips on held-out samples is not the most flipped', () => {
  const baseline = baselineOf([
    ['f', 0, 0, 10],
    ['m', 0, 0, 10],
  ]);
  const mostFlipped = (flipped: number[]): string | undefined => {
    const samples = range(20);
    const predictions = samples.map((sample) => Number(flipped.includes(sample)));
    return changeByGroup({ samples, fidelities: samples.map(() => 1), predictions }, baseline, { sex: 'f' }, 1)
      .mostFlipped?.description;
  };
  expect([[], [15], [5]].map(mostFlipped)).toEqual([undefined, undefined, 'sex = f']);
});
