import type { Box, Geometry, Point } from '../../core/samples/geometry.js';
import { clamp, range } from '../../core/util/arrays.js';

/** A list and no object, since a run stores a hundred of them for each picture and challenge. */
export type Detection = [...Box, score: number, label: number];
export const [SCORE, LABEL] = [4, 5] as const;

type Edges = readonly number[];

export const areaOf = (box: Edges): number => Math.max(0, box[2] - box[0]) * Math.max(0, box[3] - box[1]);

function sharedArea(a: Edges, b: Edges): number {
  const width = Math.min(a[2], b[2]) - Math.max(a[0], b[0]);
  const height = Math.min(a[3], b[3]) - Math.max(a[1], b[1]);
  return width > 0 && height > 0 ? width * height : 0;
}

export function iou(a: Edges, b: Edges): number {
  const shared = sharedArea(a, b);
  return shared === 0 ? 0 : shared / (areaOf(a) + areaOf(b) - shared);
}

/** The share of `box` that lies in `region`, by which COCO matches a crowd. */
export function shareInside(box: Edges, region: Edges): number {
  const shared = sharedArea(box, region);
  return shared === 0 ? 0 : shared / areaOf(box);
}

/** To a twentieth of a pixel in 4K. */
const EDGE_STEPS = 1e5;

/** Within the frame, and rounded as it is stored. */
export function clipped(box: Edges): Box {
  const edge = (place: number): number => Math.round(clamp(box[place], 0, 1) * EDGE_STEPS) / EDGE_STEPS;
  return [edge(0), edge(1), edge(2), edge(3)];
}

const OUTLINE_POINTS = 16;
const GRID = 8;

function hullOf(points: Point[]): Box {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/**
 * Where a box is after a change, and the share of it that is still in the frame and uncovered. The box around a turned
 * box is too large for anything but a rectangle, and that around its ellipse too small for one, so this takes their mean.
 */
export function movedBox([left, top, right, bottom]: Edges, geometry: Geometry): { box: Box; visible: number } {
  /** From -1 to 1 across the box. */
  const moved = (x: number, y: number): Point =>
    geometry.forward([(left + right + x * (right - left)) / 2, (top + bottom + y * (bottom - top)) / 2]);
  const directions = range(OUTLINE_POINTS).map((i) => {
    const angle = (2 * Math.PI * i) / OUTLINE_POINTS;
    return [Math.cos(angle), Math.sin(angle)];
  });
  const ellipse = hullOf(directions.map(([x, y]) => moved(x, y)));
  const rectangle = hullOf(
    directions.map(([x, y]) => {
      const reach = Math.max(Math.abs(x), Math.abs(y));
      return moved(x / reach, y / reach);
    }),
  );
  const box = ellipse.map((edge, i) => (edge + rectangle[i]) / 2);
  const inFrame = clipped(box);
  const { covers } = geometry;
  const along = (axis: number, step: number): number =>
    inFrame[axis] + ((inFrame[axis + 2] - inFrame[axis]) * (step + 0.5)) / GRID;
  const covered = covers
    ? range(GRID * GRID).filter((i) => covers([along(0, i % GRID), along(1, Math.floor(i / GRID))])).length
    : 0;
  return { box: inFrame, visible: shareInside(box, [0, 0, 1, 1]) * (1 - covered / (GRID * GRID)) };
}

/** By how often a ray from the box's centre crosses the outline. */
export function isCentredIn([left, top, right, bottom]: Edges, outline: Point[]): boolean {
  const [x, y] = [(left + right) / 2, (top + bottom) / 2];
  const crossings = outline.filter(([fromX, fromY], i) => {
    const [toX, toY] = outline[(i + 1) % outline.length];
    return fromY > y !== toY > y && x < fromX + ((y - fromY) * (toX - fromX)) / (toY - fromY);
  });
  return crossings.length % 2 === 1;
}
