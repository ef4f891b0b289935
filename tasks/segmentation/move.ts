import type { Geometry } from '../../core/samples/geometry.js';
import { range } from '../../core/util/arrays.js';
import { areasOf, IGNORED, type Mask, packMask, unpackMask } from './mask.js';
import { classesOf, type Regions } from './truth.js';

/** `Geometry.backward` is costly, so it is asked at the corners of so many cells a side, and interpolated between. */
const CELLS = 20;
/** With less of it in view, a region is no miss. */
const LEAST_VISIBLE = 0.5;

/** The mask after a change. `visible` has, for each value, how many of its original pixels are still in view. */
export function movedMask(mask: Mask, geometry: Geometry): { moved: Mask; visible: Float64Array } {
  const { width, height, classes: source } = mask;
  const corners = range(CELLS + 1).map((row) =>
    range(CELLS + 1).map((column) => geometry.backward([column / CELLS, row / CELLS])),
  );
  const firstPixel = (cell: number, side: number): number => Math.ceil((cell * side) / CELLS - 0.5);
  const classes = new Uint8Array(width * height).fill(IGNORED);
  const visible = new Float64Array(256);
  const { covers } = geometry;
  for (let row = 0; row < CELLS; row++) {
    for (let column = 0; column < CELLS; column++) {
      const [[ax, ay], [bx, by]] = [corners[row][column], corners[row][column + 1]];
      const [[cx, cy], [dx, dy]] = [corners[row + 1][column], corners[row + 1][column + 1]];
      // What a zoom enlarges has no more of itself in view.
      const pixelArea = (Math.abs((dx - ax) * (cy - by) - (dy - ay) * (cx - bx)) * CELLS * CELLS) / 2;
      const [left, right] = [firstPixel(column, width), firstPixel(column + 1, width)];
      for (let y = firstPixel(row, height), bottom = firstPixel(row + 1, height); y < bottom; y++) {
        const down = ((y + 0.5) * CELLS) / height - row;
        const startX = ax + (cx - ax) * down;
        const startY = ay + (cy - ay) * down;
        const spanX = bx + (dx - bx) * down - startX;
        const spanY = by + (dy - by) * down - startY;
        const across = ((left + 0.5) * CELLS) / width - column;
        const stepX = spanX * CELLS;
        const stepY = (spanY * CELLS * height) / width;
        let fromX = (startX + spanX * across) * width;
        let fromY = (startY + spanY * across) * height;
        for (let x = left; x < right; x++, fromX += stepX, fromY += stepY) {
          if (!(fromX >= 0 && fromX < width && fromY >= 0 && fromY < height)) continue;
          if (covers?.([(x + 0.5) / width, (y + 0.5) / height])) continue;
          const value = source[(fromY | 0) * width + (fromX | 0)];
          classes[y * width + x] = value;
          visible[value] += pixelArea;
        }
      }
    }
  }
  return { moved: { width, height, classes }, visible };
}

export function move(truth: Regions, geometry: Geometry): Regions {
  const stored = unpackMask(truth);
  const { moved, visible } = movedMask(stored, geometry);
  const areas = areasOf(stored);
  const pixelsOf = (label: number, counts: ArrayLike<number>): number =>
    truth.labels.reduce((total, each, value) => total + (each === label ? counts[value] : 0), 0);
  const leftOut = classesOf(truth).filter(
    (label) => truth.leftOut?.includes(label) || pixelsOf(label, visible) < LEAST_VISIBLE * pixelsOf(label, areas),
  );
  return { ...truth, ...packMask(moved), leftOut };
}
