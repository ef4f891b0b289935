import { correlate } from './filters.js';
import { clamp, layerOf, mapValues, type Raster } from './raster.js';

const SOBEL_ACROSS = [-1, 0, 1, -2, 0, 2, -1, 0, 1];
const SOBEL_DOWN = [-1, -2, -1, 0, 0, 0, 1, 2, 1];
const TAN_22_5 = Math.tan(Math.PI / 8);

/** Canny's edges of a one-channel raster: 1 on an edge, 0 elsewhere. */
export function cannyEdges(layer: Raster, weak: number, strong: number): Raster {
  const { width, height } = layer;
  const across = correlate(layer, SOBEL_ACROSS, clamp).data;
  const down = correlate(layer, SOBEL_DOWN, clamp).data;
  const inside = (x: number, y: number): boolean => x >= 0 && x < width && y >= 0 && y < height;
  const strengthAt = (x: number, y: number): number =>
    inside(x, y) ? Math.abs(across[y * width + x]) + Math.abs(down[y * width + x]) : 0;

  const ridges = layerOf(layer, (x, y) => {
    const strength = strengthAt(x, y);
    if (strength <= weak) return 0;
    const gx = across[y * width + x];
    const gy = down[y * width + x];
    const v = Math.abs(gy) < TAN_22_5 * Math.abs(gx) ? 0 : 1;
    const u = v === 0 ? 1 : Math.abs(gx) < TAN_22_5 * Math.abs(gy) ? 0 : Math.sign(gx * gy);
    // Of two equal neighbours along a row or a column, the first is the ridge.
    const ahead = strengthAt(x + u, y + v);
    const beatsAhead = u * v === 0 ? strength >= ahead : strength > ahead;
    return beatsAhead && strength > strengthAt(x - u, y - v) ? strength : 0;
  });

  const pending: number[] = [];
  const edges = mapValues(ridges, (strength, i) => {
    if (strength > strong) pending.push(i);
    return Number(strength > strong);
  });
  for (const pixel of pending) {
    const column = pixel % width;
    const row = (pixel - column) / width;
    for (let y = row - 1; y <= row + 1; y++) {
      for (let x = column - 1; x <= column + 1; x++) {
        const i = y * width + x;
        if (!inside(x, y) || ridges.data[i] === 0 || edges.data[i] === 1) continue;
        edges.data[i] = 1;
        pending.push(i);
      }
    }
  }
  return edges;
}

/** The half of a 5 × 5 chamfer mask that a scan has already passed. */
const CHAMFER = [
  { u: -1, v: 0, cost: 1 },
  { u: 0, v: -1, cost: 1 },
  ...[-1, 1].flatMap((side) => [
    { u: side, v: -1, cost: 1.4 },
    { u: side, v: -2, cost: 2.1969 },
    { u: 2 * side, v: -1, cost: 2.1969 },
  ]),
];

/** Each pixel's approximate distance to the nearest edge, up to `cap`. */
export function distanceToEdges(edges: Raster, cap: number): Raster {
  const distances = mapValues(edges, (edge) => (edge ? 0 : cap));
  const { width, height, data } = distances;
  // Turning the raster by 180° makes the second scan the backward one, and the second turn restores it.
  for (let scan = 0; scan < 2; scan++) {
    for (let y = 0, i = 0; y < height; y++) {
      for (let x = 0; x < width; x++, i++) {
        for (const { u, v, cost } of CHAMFER) {
          if (y + v >= 0 && x + u >= 0 && x + u < width) data[i] = Math.min(data[i], data[i + v * width + u] + cost);
        }
      }
    }
    data.reverse();
  }
  return distances;
}
