import { expect, test } from 'vitest';
import { range } from '../../../core/util/arrays.js';
import { PreprocessingComparison } from '../../../engine/prepare/compare-preprocessing.js';
import { classification } from '../../../tasks/classification/index.js';

const SAMPLES = range(16);
/** An encoding here is the chance that the model gives the true class of each sample. */
const wrongOn = (wrong, chance) => SAMPLES.map((sample) => (sample < wrong ? 0.45 : chance));

test.each([
  ['a slight lead with worse probabilities loses', wrongOn(2, 0.95), wrongOn(0, 0.6), 0],
  ['a slight lead with better probabilities wins', wrongOn(2, 0.6), wrongOn(0, 0.95), 1],
  ['a clear lead wins', wrongOn(5, 0.99), wrongOn(0, 0.55), 1],
  ['a tie loses', wrongOn(0, 0.6), wrongOn(0, 0.95), 0],
])('against a more usual convention, %s', async (_, usual, other, winner) => {
  const outputs = async ({ encoding }, samples) => samples.map((n) => Float32Array.of(encoding[n], 1 - encoding[n]));
  const model = { task: classification, base: { model: { kind: 'python' } } };
  const criterion = { labellings: [SAMPLES.map(() => 0)] };
  const comparison = new PreprocessingComparison({ models: { outputs } }, model, criterion, 'probabilities');
  expect((await comparison.best({}, [usual, other], SAMPLES)).encoding).toBe([usual, other][winner]);
});
