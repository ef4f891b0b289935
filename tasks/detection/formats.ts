// From a detector's output tensors to candidate boxes, in the pixels of its input.
import type { Size } from '../../core/samples/geometry.js';
import { argmax, type Row } from '../../core/samples/scores.js';
import type { Feeds } from '../../core/samples/target.js';
import { sigmoid } from '../../core/statistics/algebra.js';
import { range, sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import { toProbabilities } from '../scores.js';
import type { Detection } from './boxes.js';
import type { BOX_ORDERS, DetectionSettings } from './settings.js';

export interface Candidates {
  detections: Detection[];
  /** 0 where the output does not show it. */
  classes: number;
  /** False where the model gives each object once. */
  needsSuppression: boolean;
}

interface Reading extends Pick<DetectionSettings, 'format' | 'boxOrder'> {
  input: Size;
  leastScore: number;
}

/** A tensor of one picture as a table, which may lie in memory by columns. */
interface Matrix {
  name: string;
  data: ArrayLike<number>;
  isWhole: boolean;
  rows: number;
  columns: number;
  rowStride: number;
  columnStride: number;
}

const at = ({ data, rowStride, columnStride }: Matrix, row: number, column = 0): number =>
  data[row * rowStride + column * columnStride];

const turned = (matrix: Matrix): Matrix => ({
  ...matrix,
  rows: matrix.columns,
  columns: matrix.rows,
  rowStride: matrix.columnStride,
  columnStride: matrix.rowStride,
});

/** Its last two dimensions. A list is one row. Null for a tensor that is no table, such as a mask for each box. */
function matrixOf(name: string, { data, shape }: Feeds[string]): Matrix | null {
  const [rows, columns] = [shape.at(-2) ?? 1, shape.at(-1) ?? 1];
  if (Array.isArray(data) || rows * columns !== data.length) return null;
  const isWhole = !(data instanceof Float32Array || data instanceof Float64Array);
  const numbers = data instanceof BigInt64Array ? Float64Array.from(data, Number) : data;
  return { name, data: numbers, isWhole, rows, columns, rowStride: columns, columnStride: 1 };
}

function largestIn(matrix: Matrix, from: number, to: number): number {
  let largest = -Infinity;
  for (let column = from; column < to; column++)
    for (let row = 0; row < matrix.rows; row++) largest = Math.max(largest, at(matrix, row, column));
  return largest;
}

/** No detector's boxes all end within so many pixels, so these are shares of the input. */
const LARGEST_SHARE = 2.5;

type BoxReader = (row: number) => number[];

function boxReader(
  matrix: Matrix,
  usual: (typeof BOX_ORDERS)[number],
  { boxOrder = usual, input }: Reading,
  from = 0,
): BoxReader {
  const [across, down] = largestIn(matrix, from, from + 4) < LARGEST_SHARE ? input : [1, 1];
  return (row) => {
    const [a, b, c, d] = [0, 1, 2, 3].map((column) => at(matrix, row, from + column));
    const edges = {
      xyxy: [a, b, c, d],
      yxyx: [b, a, d, c],
      xywh: [a, b, a + c, b + d],
      cxcywh: [a - c / 2, b - d / 2, a + c / 2, b + d / 2],
    };
    return edges[boxOrder].map((edge, i) => edge * (i % 2 === 0 ? across : down));
  };
}

/** Each pair of a box and a class that scores enough. The classes' columns begin at `from`. */
function scoredPairs(
  scores: Matrix,
  from: number,
  boxOf: BoxReader,
  leastScore: number,
  objectness?: number,
): Candidates {
  const { data, rows, columns, rowStride, columnStride } = scores;
  const detections: Detection[] = [];
  for (let row = 0; row < rows; row++) {
    const weight = objectness === undefined ? 1 : at(scores, row, objectness);
    if (!(weight > leastScore)) continue;
    let box: number[] | undefined;
    for (
      let column = from, place = row * rowStride + from * columnStride;
      column < columns;
      column++, place += columnStride
    ) {
      const score = weight * data[place];
      if (!(score > leastScore)) continue;
      box ??= boxOf(row);
      detections.push([box[0], box[1], box[2], box[3], score, column - from]);
    }
  }
  return { detections, classes: columns - from, needsSuppression: true };
}

function listed(
  count: number,
  boxOf: BoxReader,
  scoreOf: (row: number) => number,
  labelOf: (row: number) => number,
  leastScore: number,
): Candidates {
  const detections = range(count)
    .filter((row) => scoreOf(row) > leastScore && labelOf(row) >= 0)
    .map((row) => [...boxOf(row), scoreOf(row), labelOf(row)] as Detection);
  return { detections, classes: 0, needsSuppression: false };
}

const STRIDES = [
  [8, 16, 32],
  [8, 16, 32, 64],
  [16, 32],
];
const ANCHORS_PER_CELL = 3;

const cellsOf = ([width, height]: Size, stride: number): number =>
  Math.ceil(width / stride) * Math.ceil(height / stride);

/** Those of a grid with so many cells. */
const stridesFor = (cells: number, input: Size): number[] | undefined =>
  STRIDES.find((strides) => sum(strides.map((stride) => cellsOf(input, stride))) === cells);

/** YOLOX gives a centre as an offset in its cell, and a size as a logarithm, both in strides. */
function gridReader(matrix: Matrix, strides: number[], input: Size): BoxReader {
  return (row) => {
    let [cell, level] = [row, 0];
    while (cell >= cellsOf(input, strides[level])) cell -= cellsOf(input, strides[level++]);
    const stride = strides[level];
    const across = Math.ceil(input[0] / stride);
    const [x, y] = [
      (at(matrix, row, 0) + (cell % across)) * stride,
      (at(matrix, row, 1) + Math.floor(cell / across)) * stride,
    ];
    const [width, height] = [2, 3].map((column) => Math.exp(at(matrix, row, column)) * stride);
    return [x - width / 2, y - height / 2, x + width / 2, y + height / 2];
  };
}

/** Decoded centres are spread over the input, so the last cell's lies in its far corner. Offsets are all alike. */
function areOffsets(matrix: Matrix, [width]: Size): boolean {
  const largest = largestIn(matrix, 0, 1);
  return largest < width / 2 && (largest >= LARGEST_SHARE || range(matrix.rows).some((row) => at(matrix, row, 2) < 0));
}

/** Beside an objectness, a class's score says what an object would be if there were one, and so is seldom near 0. */
function hasObjectness(matrix: Matrix): boolean {
  const rows = range(64).map((i) => Math.floor((i * matrix.rows) / 64));
  const best = rows.map((row) => Math.max(0, ...range(matrix.columns - 5, 5).map((column) => at(matrix, row, column))));
  return best.sort((a, b) => a - b)[best.length >> 1] > 0.02;
}

const isWholeColumn = (matrix: Matrix, column: number): boolean =>
  range(matrix.rows).every((row) => Number.isInteger(at(matrix, row, column)));

/** One tensor with a box and its scores in each row, or in each column. */
function fromOneTensor(given: Matrix, reading: Reading): Candidates | null {
  const { format, input, leastScore } = reading;
  const cell = (column: number) => (row: number) => at(given, row, column);
  const isOnGrid = (count: number): boolean =>
    Boolean(stridesFor(count, input) ?? stridesFor(count / ANCHORS_PER_CELL, input));
  // Exports with their own suppression: YOLOv10 and later, and YOLOv7, which puts the picture's number first.
  if (given.columns === 6 && !isOnGrid(given.rows) && isWholeColumn(given, 5))
    return listed(given.rows, boxReader(given, 'xyxy', reading), cell(4), cell(5), leastScore);
  if (given.columns === 7 && !isOnGrid(given.rows) && isWholeColumn(given, 0) && isWholeColumn(given, 5))
    return listed(given.rows, boxReader(given, 'xyxy', reading, 1), cell(6), cell(5), leastScore);
  const isByColumns = isOnGrid(given.columns) || (!isOnGrid(given.rows) && given.columns > given.rows);
  const matrix = isByColumns ? turned(given) : given;
  if (matrix.columns < 5) return null;
  const strides = stridesFor(matrix.rows, input);
  if (
    strides &&
    matrix.columns > 5 &&
    (format ?? 'yolox') === 'yolox' &&
    (format || !isByColumns) &&
    areOffsets(matrix, input)
  )
    return scoredPairs(matrix, 5, gridReader(matrix, strides, input), leastScore, 4);
  const isAnchored = stridesFor(matrix.rows / ANCHORS_PER_CELL, input) !== undefined;
  const withObjectness = format
    ? format !== 'yolov8'
    : matrix.columns > 5 && (isAnchored || (!isByColumns && hasObjectness(matrix)));
  const boxOf = boxReader(matrix, 'cxcywh', reading);
  return withObjectness ? scoredPairs(matrix, 5, boxOf, leastScore, 4) : scoredPairs(matrix, 4, boxOf, leastScore);
}

/** DETR's last class is "no object", and wins most queries. Its successors have a sigmoid for each class instead. */
function fromQueries(boxes: Matrix, logits: Matrix, reading: Reading): Candidates {
  const { rows, columns, data } = logits;
  const boxOf = boxReader(boxes, 'cxcywh', reading);
  const last = range(rows).map((row) => at(logits, row, columns - 1));
  const isSoftmax = reading.format
    ? reading.format === 'detr'
    : columns > 1 && last.filter((each) => each > 0).length > rows / 2;
  if (!isSoftmax) {
    const scores = { ...logits, data: Float64Array.from(data, sigmoid) };
    return { ...scoredPairs(scores, 0, boxOf, reading.leastScore), needsSuppression: false };
  }
  const chances = range(rows).map((row) =>
    toProbabilities((data as Row).subarray(row * columns, (row + 1) * columns), 'logits').subarray(0, -1),
  );
  const labels = chances.map(argmax);
  const found = listed(
    rows,
    boxOf,
    (row) => chances[row][labels[row]],
    (row) => labels[row],
    reading.leastScore,
  );
  return { ...found, classes: columns - 1 };
}

const NAMES = { scores: /score|conf|prob|logit/i, labels: /label|class|cls/i };

/** Boxes in one tensor, and their scores and classes in others. */
function fromSeveralTensors(matrices: Matrix[], reading: Reading): Candidates | null {
  const preferring = (name: RegExp, some: Matrix[]): Matrix | undefined =>
    some.find((each) => name.test(each.name) && !/raw|multiclass/i.test(each.name)) ?? some[0];
  const couldBeBoxes = matrices.filter(
    ({ columns, isWhole, name }) => (columns === 4 || columns === 5) && !isWhole && !NAMES.scores.test(name),
  );
  // A list of four scores has the shape of one box, but leaves no list of one beside it.
  const hasScores = (boxes: Matrix): boolean =>
    matrices.some(
      (each) =>
        each !== boxes &&
        (each.data.length === boxes.rows || (boxes.rows > 1 && [each.rows, each.columns].includes(boxes.rows))),
    );
  const boxes = preferring(/box|^dets/i, couldBeBoxes.filter(hasScores)) ?? couldBeBoxes[0];
  if (!boxes) return null;
  const others = matrices.filter((each) => each !== boxes && !/^num|anchor/i.test(each.name));
  const lists = others.filter(({ data }) => data.length === boxes.rows);
  const labels =
    lists.find(({ isWhole }) => isWhole) ??
    lists.find(({ name }) => NAMES.labels.test(name) && !NAMES.scores.test(name));
  const scores = preferring(
    NAMES.scores,
    lists.filter((each) => each !== labels),
  );
  // TensorFlow's detection API gives these names, and the rows before the columns.
  const boxOf = boxReader(boxes, /^detection_boxes|TFLite_Detection/.test(boxes.name) ? 'yxyx' : 'xyxy', reading);
  if (labels && (scores || boxes.columns === 5)) {
    const scoreOf = (row: number): number => (scores ? scores.data[row] : at(boxes, row, 4));
    return listed(boxes.rows, boxOf, scoreOf, (row) => labels.data[row], reading.leastScore);
  }
  const tables = others.flatMap((each) =>
    each.rows === boxes.rows ? [each] : each.columns === boxes.rows ? [turned(each)] : [],
  );
  const table = preferring(NAMES.scores, tables);
  if (!table || boxes.columns !== 4) return null;
  const areLogits =
    reading.format?.startsWith('detr') || /logit/i.test(table.name) || Array.from(table.data).some((each) => each < 0);
  return areLogits ? fromQueries(boxes, table, reading) : scoredPairs(table, 0, boxOf, reading.leastScore);
}

export function candidatesIn(tensors: Feeds, reading: Reading): Candidates {
  const matrices = Object.entries(tensors).flatMap(([name, tensor]) => matrixOf(name, tensor) ?? []);
  const found = matrices.length === 1 ? fromOneTensor(matrices[0], reading) : fromSeveralTensors(matrices, reading);
  if (found) return found;
  const outputs = Object.entries(tensors).map(([name, { shape }]) => `"${name}" [${shape.join(', ')}]`);
  throw new UserError(
    `The outputs ${shortList(outputs, 6)} are not those of YOLOv5, YOLOv8, YOLOX or DETR, nor boxes, labels and scores. ` +
      'If one of them is, set "output" on the model to it. Otherwise set "decoder" to a module that reads them, as docs/reference/detection.md shows.',
  );
}
