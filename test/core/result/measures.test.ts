import { expect, test } from 'vitest';
import { joinMeasures, measureWithInterval, summariseMeasures } from '../../../core/result/measures.js';

test('a measure is the mean over the samples that have a value, whatever parts they came in', () => {
  const part = (values) => [{ name: 'MRR', unit: 'number' as const, values }];
  const [measure] = summariseMeasures(joinMeasures([part([1, null]), part([1 / 3, Number.NaN, 0])]), 0);
  expect(measure.samples).toBe(3);
  expect(measureWithInterval(measure)).toBe('0.444 (0.000 to 1.000)');
});

test('a share of no hits has the Wilson interval, and a measure without values is left out', () => {
  const measures = summariseMeasures(
    [
      { name: 'none', unit: 'share', values: Array(10).fill(0) },
      { name: 'empty', unit: 'share', values: [null] },
    ],
    0,
  );
  expect(measures.map(measureWithInterval)).toEqual(['0.0% (0.0 to 27.8)']);
});
