import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../core/util/errors.js';
import { readClassNames } from '../../files/class-names.js';
import { mapLabels } from '../../tasks/label-mapping.js';
import type { LabelInput } from '../../tasks/labels.js';
import { sharedPath, testWithData } from '../support/shared-data.js';

const TWELVE = Array.from({ length: 12 }, (_, index) => String(index)).sort();
const PETS = ['cat', 'dog', 'bird'];

function outputs(labels: string[], count: number, more: Partial<LabelInput> = {}): number[] {
  const { outputOf } = mapLabels({ labels, outputs: count, ...more });
  return labels.map((label) => outputOf[label]);
}

test('folders 0 to 11 map by number, and the note shows it and offers text order', () => {
  const { outputOf, note } = mapLabels({ labels: TWELVE, outputs: 12 });
  expect([outputOf['2'], outputOf['10']]).toEqual([2, 10]);
  expect(note).toMatch(/data.labelOrder: text.*10 → 10/);
});

test('text order is there for the asking, also when a folder is missing', () => {
  expect(mapLabels({ labels: TWELVE, outputs: 12, order: 'text' }).note).toContain('10 → 2');
  expect(outputs(['2', '10'], 12, { order: 'text' })).toEqual([4, 2]);
});

test('a list of class names that are numbers gives their order', () => {
  expect(outputs(['2', '10'], 12, { modelClassNames: TWELVE })).toEqual([4, 2]);
  expect(outputs(['2', '10'], 12, { dataClassNames: TWELVE })).toEqual([4, 2]);
});

test('labels from 1 are shifted only on request', () => {
  expect(() => outputs(['1', '2', '3'], 3)).toThrow(/does not have: "3".*data.labelOrder/);
  expect(outputs(['1', '2', '3'], 3, { order: 'number' })).toEqual([0, 1, 2]);
});

test('names match whatever their case and spacing, by WordNet id and by synonym', () => {
  const modelClassNames = ['n01440764 tench, Tinca tinca', 'Great Dane', 'n02085620 Chihuahua', 'A', 'a'];
  const labels = [' great_DANE', 'n01440764', 'tinca tinca', 'n02085620-chi', 'a', 'A'];
  expect(outputs(labels, 5, { modelClassNames })).toEqual([1, 0, 0, 2, 4, 3]);
});

test('an ambiguous name is an error only where it is used', () => {
  const modelClassNames = ['crane', 'cat', 'crane'];
  expect(outputs(['cat'], 3, { modelClassNames })).toEqual([1]);
  expect(() => outputs(['crane'], 3, { modelClassNames })).toThrow(/"crane" is ambiguous.*0 and 2/);
});

test("indices follow their names where the model's order differs from the data's", () => {
  expect(outputs(['0', '1', '2'], 3, { dataClassNames: PETS, modelClassNames: ['dog', 'bird', 'cat'] })).toEqual([
    2, 0, 1,
  ]);
  expect(outputs(['0', '1'], 3, { dataClassNames: ['bird', 'cat'], modelClassNames: PETS })).toEqual([2, 0]);
});

test('a class that the two lists word differently keeps its place only if the rest agree', () => {
  const labels = ['0', '1', '2'];
  expect(outputs(labels, 3, { dataClassNames: PETS, modelClassNames: ['cat', 'hound', 'bird'] })).toEqual([0, 1, 2]);
  expect(() => outputs(labels, 3, { dataClassNames: PETS, modelClassNames: ['bird', 'hound', 'cat'] })).toThrow(
    /does not have: "dog"/,
  );
});

test('without real names, labels map in sorted order, but only if there is one for each output', () => {
  const modelClassNames = ['LABEL_0', 'LABEL_1', 'LABEL_2'];
  expect(mapLabels({ labels: ['b', 'Z', 'a'], outputs: 3, modelClassNames }).classNames).toEqual(['Z', 'a', 'b']);
  expect(outputs(['dog', 'Cat', 'cat'], 2)).toEqual([1, 0, 0]);
  expect(() => outputs(PETS, 10)).toThrow(/3 labels.*10 outputs.*data.labels/);
});

test('labels that the model lacks, and a list of the wrong length, are named with the fix', () => {
  expect(() => outputs(['cat', 'fox'], 3, { modelClassNames: PETS })).toThrow(/does not have: "fox".*data.labels/);
  expect(() => outputs(['cat', 'dog', 'fox'], 3, { dataClassNames: PETS })).toThrow(/does not have: "fox"/);
  expect(() => outputs(['0', '99'], 10)).toThrow(/does not have: "99"/);
  expect(() => outputs(['cat'], 4, { modelClassNames: PETS })).toThrow(/3 class names.*4 outputs/);
});

test('labels named like the members of an object are ordinary labels', () => {
  const { outputOf } = mapLabels({ labels: ['constructor', '__proto__'], outputs: 2 });
  expect(JSON.stringify(outputOf)).toBe('{"constructor":1,"__proto__":0}');
  expect(outputOf.toString).toBeUndefined();
});

test('any input gives an output in range for every label, or a UserError', () => {
  const names = fc.array(fc.constantFrom('0', '1', '02', '10', 'a', 'A', 'a, b', 'b', 'n01440764 a', 'LABEL_0', ''), {
    maxLength: 4,
  });
  const input = fc.record(
    {
      labels: names,
      outputs: fc.integer({ min: 1, max: 4 }),
      modelClassNames: names,
      dataClassNames: names,
      order: fc.constantFrom('number' as const, 'text' as const),
    },
    { requiredKeys: ['labels', 'outputs'] },
  );
  const holds = (given: LabelInput): boolean => {
    try {
      const { outputOf, classNames } = mapLabels(given);
      return classNames.length === given.outputs && given.labels.every((label) => outputOf[label] in classNames);
    } catch (error) {
      return error instanceof UserError;
    }
  };
  fc.assert(fc.property(input, holds), { seed: 1, numRuns: 3000 });
});

testWithData('WordNet folders find their outputs through labels.txt when the model has only words', async () => {
  const dataClassNames = await readClassNames(sharedPath('imagenet-sample/labels.txt'));
  const labels = dataClassNames.map((name) => name.slice(0, 9));
  const modelClassNames = dataClassNames.map((name, index) => (index === 517 ? 'crane2' : `${name.slice(10)}, x`));
  const { outputOf, note } = mapLabels({ labels, outputs: 1000, modelClassNames, dataClassNames });
  expect(labels.map((label) => outputOf[label])).toEqual([...labels.keys()]);
  expect(note.length).toBeLessThan(250);
});

test('a number that is the name of a class maps by name, not by number', () => {
  expect(outputs(['0', '1'], 3, { modelClassNames: ['-1', '0', '1'] })).toEqual([1, 2]);
  expect(outputs(['0', '1'], 3, { modelClassNames: ['blank', '0', '1'] })).toEqual([1, 2]);
  expect(outputs(['-1', '1'], 2, { modelClassNames: ['+1', '-1'] })).toEqual([1, 0]);
  expect(outputs(['0', '1', '2'], 3, { modelClassNames: ['1', '2', '3'] })).toEqual([0, 1, 2]);
});

test('labels below 0 map in number order', () => {
  expect(outputs(['-1', '-2', '0', '1', '2'], 5)).toEqual([1, 0, 2, 3, 4]);
  expect(outputs(['-1', '0', '1'], 3, { modelClassNames: ['bad', 'so-so', 'good'] })).toEqual([0, 1, 2]);
});

test.each<[string[], number, Partial<LabelInput>]>([
  [['-1', '0', '1'], 2, {}],
  [['-1', '0', '1'], 3, { dataClassNames: PETS }],
  [['-1', '1'], 2, { modelClassNames: ['1', '2'] }],
  [['-1', 'cat', 'dog'], 3, { modelClassNames: PETS }],
])('-1 among %j is no class of %i outputs with %j', (labels, count, more) => {
  const { outputOf, hasWithheld } = mapLabels({ labels, outputs: count, ...more });
  expect([Object.keys(outputOf), hasWithheld]).toEqual([labels.slice(1), true]);
});

test('an empty class keeps its place if the model has an output for it', () => {
  const [labels, emptyClasses] = [['ash', 'cedar', 'elm'], ['birch']];
  expect(outputs(labels, 4, { emptyClasses })).toEqual([0, 2, 3]);
  expect(outputs(labels, 3, { emptyClasses })).toEqual([0, 1, 2]);
  expect(outputs(['1', '2'], 3, { emptyClasses: ['drafts'] })).toEqual([1, 2]);
});

test('indices into names that are numbers themselves stay indices', () => {
  const given = { dataClassNames: TWELVE, areIndices: true };
  expect(outputs(['2', '10'], 12, given)).toEqual([2, 10]);
  const inNumberOrder = TWELVE.toSorted((a, b) => Number(a) - Number(b));
  expect(outputs(['2', '4'], 12, { ...given, modelClassNames: inNumberOrder })).toEqual([10, 2]);
});
