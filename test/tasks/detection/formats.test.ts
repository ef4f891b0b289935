import { expect, test } from 'vitest';
import { range } from '../../../core/util/arrays.js';
import { decode } from '../../../tasks/detection/decode.js';
import { settingsSchema } from '../../../tasks/detection/settings.js';

const SIDE = 64;
/** A picture of 200 by 100, letterboxed at the centre. */
const placement = { sample: [200, 100], input: [SIDE, SIDE], frame: [0, 16, 64, 32] };
const CELLS = 8 * 8 + 4 * 4 + 2 * 2;
/** One object of class 2 of 3: its edges, and its centre and size, in the input's pixels. */
const [XYXY, CXCYWH] = [
  [16, 24, 48, 40],
  [32, 32, 32, 16],
];
const shares = (box) => box.map((each) => each / SIDE);

const tensor = (rows, shape = [1, rows.length, rows[0].length], Type = Float32Array) => ({
  data: Type.from(rows.flat()),
  shape,
});
const turned = (rows) => rows[0].map((_, column) => rows.map((row) => row[column]));
/** `count` rows, of which one or two are the object's. */
const among = (count, background, ...own) => range(count).map((i) => own[i - 70] ?? background(i));
const spread = (i) => [(i % 8) * 8 + 4, 60, 4, 4];
const detected = (tensors, settings = {}) => decode({ tensors, placement }, settingsSchema.parse(settings)).detections;

// Row 70 is the cell in column 2 and row 1 of the stride 16.
const yolox = among(CELLS, () => [0.5, 0.5, -0.2, 0, 0.001, 0.3, 0.3, 0.3], [0, 1, Math.log(2), 0, 0.9, 0, 0, 1]);
const withObjectness = (count, scale = (box) => box) =>
  among(
    count,
    (i) => [...scale(spread(i)), 0.001, 0.3, 0.3, 0.3],
    [...scale(CXCYWH), 0.9, 0, 0, 1],
    [...scale([33, 32, 32, 16]), 0.8, 0, 0, 1],
  );
const withoutObjectness = among(
  CELLS,
  (i) => [...spread(i), 0, 0, 0],
  [...CXCYWH, 0, 0, 0.9],
  [33, 32, 32, 16, 0, 0, 0.8],
);
const queries = (background, own) => ({
  logits: tensor(among(80, () => background, own)),
  pred_boxes: tensor(among(80, () => [0.5, 0.5, 0.1, 0.1], shares(CXCYWH))),
});
const labels = (shape) => tensor([[2n]], shape, BigInt64Array);

test.each([
  ['YOLOX', { output: tensor(yolox) }],
  ['YOLOX, decoded in the graph', { output: tensor(withObjectness(CELLS)) }],
  ['YOLOv5', { output: tensor(withObjectness(3 * CELLS)) }],
  ['YOLOv5 in shares', { output: tensor(withObjectness(3 * CELLS, shares)) }],
  ['YOLOv8', { output0: tensor(turned(withoutObjectness)) }],
  ['YOLOv8 by rows', { output0: tensor(withoutObjectness) }],
  [
    'YOLOv10',
    {
      output0: tensor([
        [...XYXY, 0.9, 2],
        [0, 0, 0, 0, 0, 0],
      ]),
    },
  ],
  ['YOLOv7 with its suppression', { output: tensor([[0, ...XYXY, 2, 0.9]], [1, 7]) }],
  ['DETR', queries([-20, -20, -20, 9], [-20, -20, Math.log(9), 0])],
  ['RT-DETR', queries([-9, -9, -9], [-9, -9, Math.log(9)])],
  ['torchvision', { 3001: tensor([XYXY], [1, 4]), 3002: labels([1]), 3003: tensor([[0.9]], [1]) }],
  ['MMDeploy', { dets: tensor([[...XYXY, 0.9]]), labels: labels([1, 1]) }],
  [
    'TensorFlow',
    {
      detection_boxes: tensor([shares([24, 16, 40, 48])]),
      detection_classes: tensor([[2]], [1, 1]),
      detection_scores: tensor([[0.9]], [1, 1]),
      num_detections: tensor([[1]], [1]),
    },
  ],
  [
    'boxes with a score for each class',
    {
      boxes: tensor([XYXY, [17, 24, 49, 40]]),
      scores: tensor([
        [0, 0, 0.9],
        [0, 0, 0.8],
      ]),
    },
  ],
])('the outputs of %s give the one object, in the picture', (_, tensors) => {
  expect(detected(tensors)).toEqual([[0.25, 0.25, 0.75, 0.75, 0.9, 2].map((each) => expect.closeTo(each, 4))]);
});

test.each([0, 4, 5])('%i listed detections are told from their boxes by their shapes and types', (count) => {
  const tensors = {
    a: tensor([range(count).map(() => 0.9)], [count]),
    b: tensor([range(count).map(() => 2n)], [count], BigInt64Array),
    c: tensor(
      range(count).map(() => XYXY),
      [count, 4],
    ),
  };
  expect(detected(tensors)).toEqual(range(count).map(() => [0.25, 0.25, 0.75, 0.75, 0.9, 2]));
});

test('more than a hundred detections are kept where all are confident', () => {
  const rows = (score) => tensor(range(300).map(() => [...XYXY, score, 0]));
  expect([0.1, 0.5].map((score) => detected({ output: rows(score) }).length)).toEqual([100, 300]);
});

test('boxOrder overrides the usual one, and other outputs are refused with their shapes', () => {
  const [[left, top, right, bottom]] = detected({ output: tensor([[16, 24, 32, 16, 0.9, 2]]) }, { boxOrder: 'xywh' });
  expect([left, top, right, bottom]).toEqual([0.25, 0.25, 0.75, 0.75]);
  const heads = { cls: tensor(range(16).map(() => range(80))), dis: tensor(range(16).map(() => range(32))) };
  expect(() => detected(heads)).toThrow(/"cls" \[1, 16, 80\].*"decoder"/);
});
