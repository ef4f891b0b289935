import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { flipCount } from '../../../core/samples/parts.js';
import { mapClasses } from '../../../tasks/detection/class-mapping.js';
import { detection } from '../../../tasks/detection/index.js';
import { truthAfter } from '../../../tasks/judge.js';
import { sharedPath, testWithData } from '../../support/shared-data.js';

const size = [100, 100];
const [CAR, VAN, ELSEWHERE] = [
  [0.1, 0.1, 0.3, 0.3],
  [0.6, 0.1, 0.9, 0.3],
  [0.4, 0.7, 0.6, 0.9],
];
const object = (box, label, more = {}) => ({ box, label, area: 400, ...more });
const answer = (...detections) => ({ size, detections });
const FOUND = [
  [...CAR, 0.9, 0],
  [...VAN, 0.8, 1],
];
const truth = { size, objects: [object(CAR, 0), object(VAN, 1)] };

function flips(clean, changed, geometry?, own = truth) {
  const after = truthAfter(detection, { labels: [own], predictions: [clean] }, 0, geometry);
  return flipCount(detection.judge(clean, own).parts, detection.judge(changed, after).parts);
}

test.each([
  ['nothing changes', FOUND, [0, 2]],
  ['an object falls below the confidence', [FOUND[0], [...VAN, 0.2, 1]], [1, 2]],
  ['an object gets another class, which is one failure', [FOUND[0], [...VAN, 0.8, 0]], [1, 2]],
  ['an object is found twice', [...FOUND, [...CAR, 0.5, 0]], [1, 3]],
  ['something is found where there is nothing', [...FOUND, [...ELSEWHERE, 0.3, 0]], [1, 3]],
  ['that is below the confidence', [...FOUND, [...ELSEWHERE, 0.2, 0]], [0, 2]],
])('where %s', (_, changed, expected) => {
  expect(flips(answer(...FOUND), answer(...changed))).toEqual(expected);
});

test('a false alarm of the clean picture is not new where the change has moved it', () => {
  const right = { forward: ([x, y]) => [x + 0.25, y] };
  const moved = (box) => box.map((edge, i) => (i === 0 || i === 2 ? Math.min(1, edge + 0.25) : edge));
  const clean = [FOUND[0], [...ELSEWHERE, 0.5, 1]];
  expect(flips(answer(...clean), answer(...clean.map(moved)), right)).toEqual([0, 1]);
  expect(flips(answer(...clean), answer(moved(clean[0]), clean[1]), right)).toEqual([1, 2]);
});

test('an object that leaves the frame or is covered is no miss, and neither is one in a crowd', () => {
  const covering = { forward: (point) => point, covers: ([x]) => x > 0.7 };
  expect(flips(answer(...FOUND), answer(FOUND[0]), covering)).toEqual([0, 1]);
  expect(flips(answer(...FOUND), answer(FOUND[0], [0.6, 0.1, 0.7, 0.3, 0.5, 0]), covering)).toEqual([0, 1]);
  expect(flips(answer(...FOUND), answer([0.4, 0.1, 0.6, 0.3, 0.9, 0]), { forward: ([x, y]) => [x + 0.3, y] })).toEqual([
    0, 1,
  ]);
  const crowded = { size, objects: [object(CAR, 0), object([0.3, 0.6, 0.9, 1], 1, { leftOut: 'crowd' })] };
  const inCrowd = (label) => flips(answer(FOUND[0]), answer(FOUND[0], [...ELSEWHERE, 0.5, label]), undefined, crowded);
  expect([1, 0].map(inCrowd)).toEqual([
    [0, 1],
    [1, 2],
  ]);
});

test('what a detector sees in the border that a change fills in is no false alarm', () => {
  const down = { forward: ([x, y]) => [x, y + 0.2] };
  const moved = FOUND.map(([left, top, right, bottom, ...rest]) => [left, top + 0.2, right, bottom + 0.2, ...rest]);
  const withAlarmAt = (top) => flips(answer(...FOUND), answer(...moved, [0.4, top, 0.5, top + 0.1, 0.5, 0]), down);
  expect([0.05, 0.25].map(withAlarmAt)).toEqual([
    [0, 2],
    [1, 3],
  ]);
});

test('the margin falls as a score nears the confidence', () => {
  const margins = [0.9, 0.4, 0.26, 0.2].map(
    (score) => detection.judge(answer([...CAR, score, 0]), { size, objects: [object(CAR, 0)] }).margin,
  );
  expect(margins).toEqual(margins.toSorted((a, b) => b - a));
  expect(margins.map(Math.sign)).toEqual([1, 1, 1, -1]);
});

test("classes map by name, by VOC's synonyms and by data.classMap, and an unknown one is named", () => {
  const input = { labels: ['Aeroplane', 'van', 'tree'], outputs: 3, modelClassNames: ['car', 'airplane', 'bus'] };
  expect({ ...mapClasses(input, { van: 'car', tree: null }).outputOf }).toEqual({ Aeroplane: 1, van: 0 });
  expect(() => mapClasses(input, { tree: null })).toThrow(/does not have: "van".*data\.classMap/);
  expect(() => mapClasses(input, { vans: 'car' })).toThrow(/Did you mean "van"/);
  const subset = mapClasses({ labels: ['car', 'dog'], dataClassIds: [3, 18], outputs: 80 });
  expect([subset, ...subset.others].map(({ outputOf }) => Object.values(outputOf))).toEqual([
    [2, 16],
    [3, 18],
  ]);
});

testWithData("the stored detections get pycocotools' figures", () => {
  const read = (name) => JSON.parse(readFileSync(sharedPath('detection', name), 'utf8'));
  const [{ images, annotations }, results] = [read('instances.json'), read('reference/yolox_nano_detections.json')];
  const pictures = images.map(({ id, width, height }) => {
    const own = (list) => list.filter(({ image_id }) => image_id === id);
    const boxOf = ([x, y, w, h]) => [x / width, y / height, (x + w) / width, (y + h) / height];
    return {
      size: [width, height],
      objects: own(annotations).map(({ bbox, category_id, area }) => ({ box: boxOf(bbox), label: category_id, area })),
      detections: own(results)
        .sort((a, b) => b.score - a.score)
        .map(({ bbox, score, category_id }) => [...boxOf(bbox), score, category_id]),
    };
  });
  const { map, map50, map75 } = detection.metrics({ labels: pictures, predictions: pictures });
  expect([map, map50, map75].map((each) => each.toFixed(4))).toEqual(['0.3408', '0.5007', '0.3741']);
});
