// From a picture's objects as they are written to the annotation of its upright pixels.

import type { Box, Point, Size } from '../../../../core/samples/geometry.js';
import { clamp } from '../../../../core/util/arrays.js';
import { UserError } from '../../../../core/util/errors.js';
import { quote } from '../../../../files/wording.js';
import type { Annotation } from '../../../../tasks/detection/truth.js';
import { loadSharp } from '../sharp.js';
import type { SourceOptions } from '../source.js';
import type { ObjectFormat, Picture } from './object-set.js';

type Objects = Annotation['objects'];

/** Rounding and a hasty hand take a box this far past an edge: a share of the side, or pixels if those are more. */
const SLIGHT = { share: 0.05, pixels: 2 };
/** Far below a pixel, and short in JSON. */
const EDGE_STEPS = 1e7;

const BOX_FORMS: Record<ObjectFormat, string> = {
  coco: 'A bbox is [left, top, width, height] in pixels.',
  yolo: "A row is the class, then the box's centre x, centre y, width and height as shares of the picture, from 0 to 1.",
  voc: 'A bndbox has xmin, ymin, xmax and ymax in pixels.',
};

/** The objects with their boxes as shares of a picture of this size, within its frame. YOLO's need no size. */
export function framedObjects(picture: Picture, format: ObjectFormat, size: Size, options: SourceOptions): Objects {
  const sides = format === 'yolo' ? [1, 1] : size;
  const slack = sides.map((side) => Math.max(SLIGHT.share, format === 'yolo' ? 0 : SLIGHT.pixels / side));
  return picture.objects.flatMap(({ name, edges, area, isCrowd, place }) => {
    const refuse = (problem: string, otherFix = ''): never => {
      const shown = edges.map((edge) => +edge.toFixed(3));
      throw new UserError(
        `${picture.labelFile}, ${place}: the box of ${quote(name)}, from (${shown[0]}, ${shown[1]}) to ` +
          `(${shown[2]}, ${shown[3]}), ${problem}. ${BOX_FORMS[format]} Correct or remove it${otherFix}.`,
      );
    };
    const frame = `the picture ${picture.name}${format === 'yolo' ? '' : ` (${size.join(' × ')})`}`;
    const box = edges.map((edge, i) => edge / sides[i % 2]);
    if (box[2] < box[0] || box[3] < box[1]) refuse('has a negative size');
    if (format === 'yolo' && Math.max(box[2] - box[0], box[3] - box[1]) > 3) refuse('seems to be in pixels');
    const isOutside = [0, 1].some(
      (axis) => (box[axis] >= 1 && box[axis + 2] > 1) || (box[axis + 2] <= 0 && box[axis] < 0),
    );
    if (isOutside) refuse(`lies outside ${frame}`);
    if (!options.clipBoxes && box.some((edge, i) => Math.max(-edge, edge - 1) > slack[i % 2])) {
      refuse(`reaches far outside ${frame}`, ', or set data.clipBoxes: true if boxes take in what the frame cuts off');
    }
    const clipped = box.map((edge) => Math.round(clamp(edge, 0, 1) * EDGE_STEPS) / EDGE_STEPS) as Box;
    return { name, box: clipped, ...(area !== undefined && { area }), ...(isCrowd && { isCrowd }) };
  });
}

/** Where a point of the stored pixels is in the upright picture, for the EXIF orientations that swap the sides. */
const TURNS: Record<number, (point: Point) => Point> = {
  5: ([x, y]) => [y, x],
  6: ([x, y]) => [1 - y, x],
  7: ([x, y]) => [1 - y, 1 - x],
  8: ([x, y]) => [y, 1 - x],
};

function turned(box: Box, turn: (point: Point) => Point): Box {
  const [[x1, y1], [x2, y2]] = [turn([box[0], box[1]]), turn([box[2], box[3]])];
  return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
}

/** Whether one is the other at another scale, give or take a pixel of the smaller on each side. */
function isScaled([width, height]: Size, [otherWidth, otherHeight]: Size): boolean {
  return Math.abs(width * otherHeight - height * otherWidth) <= Math.max(width, height, otherWidth, otherHeight);
}

async function orientationOf(file: string): Promise<number> {
  const metadata = await loadSharp()(file)
    .metadata()
    .catch(() => undefined);
  return metadata?.orientation ?? 1;
}

/**
 * `size` is that of the upright picture. A stated size with the same proportions is of a picture that was scaled since.
 * One with its sides swapped shows that the boxes were drawn on the stored pixels, without the EXIF orientation.
 */
export async function annotationOf(
  picture: Picture,
  format: ObjectFormat,
  size: Size,
  options: SourceOptions,
): Promise<Annotation> {
  const { stated = size, file, labelFile } = picture;
  const areaScale = (size[0] * size[1]) / (stated[0] * stated[1]);
  const objects = framedObjects(picture, format, stated, options).map((object) =>
    object.area === undefined ? object : { ...object, area: object.area * areaScale },
  );
  if (objects.length === 0 || isScaled(stated, size)) return { size, objects };
  const turn = isScaled(stated, [size[1], size[0]]) && TURNS[await orientationOf(file)];
  if (turn) return { size, objects: objects.map((object) => ({ ...object, box: turned(object.box, turn) })) };
  throw new UserError(
    `${labelFile} gives ${picture.name} the size ${stated.join(' × ')}, but ${file} is ${size.join(' × ')}, so its ` +
      'boxes may be in the wrong places. Use the picture that they were drawn on, or correct the size.',
  );
}
