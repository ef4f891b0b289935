import { z } from 'zod';
import type { Box, Geometry, Point, Size } from '../../core/samples/geometry.js';
import type { ObjectSize } from '../../core/samples/parts.js';
import type { Target } from '../../core/samples/target.js';
import { areaOf, type Detection, LABEL, movedBox, SCORE } from './boxes.js';

/** A picture's label as a reader gives it, in JSON. */
export interface Annotation {
  /** Of the upright picture in its file. */
  size: Size;
  objects: {
    /** The data's name for its class. */
    name: string;
    box: Box;
    /** In pixels of that size, where the data gives one, such as that of its outline. */
    area?: number;
    /** A crowd, or what the data marks as difficult. It is no miss, and a detection in it is no false alarm. */
    isCrowd?: boolean;
  }[];
}

export interface TrueObject {
  box: Box;
  label: number;
  /** In pixels of the truth's `size`. */
  area: number;
  /** `hidden` where a change has covered most of it, or moved most of it out of the frame. */
  leftOut?: 'crowd' | 'hidden';
  /** Only in a change's truth: whether the model finds it in the clean picture. */
  wasFound?: boolean;
}

export interface Objects {
  size: Size;
  objects: TrueObject[];
  /** Only in a change's truth: the false alarms of the clean picture. */
  alarms?: Box[];
  /** Only where a change has moved the picture: its outline. What lies beyond is filled in. */
  outline?: Point[];
}

/** The best first. */
export interface Detections {
  /** Of the sample. */
  size: Size;
  detections: Detection[];
  /** The true objects, where a change has moved them. */
  objects?: TrueObject[];
}

/** COCO's, in pixels. */
export const SIZE_RANGES: Record<ObjectSize, [least: number, most: number]> = {
  small: [0, 32 ** 2],
  medium: [32 ** 2, 96 ** 2],
  large: [96 ** 2, Infinity],
};

export const pixelsOf = (box: readonly number[], [width, height]: Size): number => areaOf(box) * width * height;

export function sizeOf(area: number): ObjectSize {
  return area < SIZE_RANGES.small[1] ? 'small' : area < SIZE_RANGES.medium[1] ? 'medium' : 'large';
}

/** Objects of a class that is mapped to none of the model's are left out. */
export function truthsOf(labels: string[], { outputOf }: Pick<Target, 'outputOf'>): Objects[] {
  const outputs = new Map(outputOf);
  return labels.map((text) => {
    const { size, objects }: Annotation = JSON.parse(text);
    const known = objects.flatMap(({ name, box, area = pixelsOf(box, size), isCrowd }): TrueObject[] => {
      const label = outputs.get(name);
      return label === undefined ? [] : [{ box, label, area, ...(isCrowd && { leftOut: 'crowd' }) }];
    });
    return { size, objects: known };
  });
}

export function truthSchema(classes: number): z.ZodType {
  const [side, edge] = [z.number().positive(), z.number().min(0).max(1)];
  const object = z.strictObject({
    box: z.tuple([edge, edge, edge, edge]).refine(([left, top, right, bottom]) => left <= right && top <= bottom),
    // A detector without class names does not show how many it has.
    label: z
      .number()
      .int()
      .min(0)
      .lt(classes || Infinity),
    area: z.number().min(0),
    leftOut: z.literal('crowd').optional(),
  });
  return z.strictObject({ size: z.tuple([side, side]), objects: z.array(object) });
}

export const boxOf = (detection: Detection): Box => detection.slice(0, 4) as Box;

export function asTruth({ size, detections }: Detections, confidence: number): Objects {
  const confident = detections.filter((each) => each[SCORE] >= confidence);
  return {
    size,
    objects: confident.map((each) => ({ box: boxOf(each), label: each[LABEL], area: pixelsOf(each, size) })),
  };
}

/** With less of it in view, an object is no miss. */
const LEAST_VISIBLE = 0.5;

const FRAME: Point[] = [
  [0, 0],
  [0.5, 0],
  [1, 0],
  [1, 0.5],
  [1, 1],
  [0.5, 1],
  [0, 1],
  [0, 0.5],
];

export function move(truth: Objects, geometry: Geometry): Objects {
  const objects = truth.objects.map((object): TrueObject => {
    const { box, visible } = movedBox(object.box, geometry);
    const area = Math.round((object.area * areaOf(box)) / areaOf(object.box)) || 0;
    return { ...object, box, area, ...(visible < LEAST_VISIBLE && !object.leftOut && { leftOut: 'hidden' }) };
  });
  return {
    ...truth,
    objects,
    alarms: truth.alarms?.map((box) => movedBox(box, geometry).box),
    outline: FRAME.map((point) => geometry.forward(point)),
  };
}
