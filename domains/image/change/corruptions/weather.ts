import type { Random } from '../../../../core/util/random.js';
import { streak, stretchTo, zoom } from './filters.js';
import { blank, largest, layerOf, luma, mapChannels, mapValues, type Raster, truncate } from './raster.js';
import { fromTable } from './setting.js';

export const snow = fromTable(
  // biome-ignore format: a table
  {
    small: [
      [0.1, 0.2, 1, 0.6, 8, 3, 0.95],
      [0.1, 0.2, 1, 0.5, 10, 4, 0.9],
      [0.15, 0.3, 1.75, 0.55, 10, 4, 0.9],
      [0.25, 0.3, 2.25, 0.6, 12, 6, 0.85],
      [0.3, 0.3, 1.25, 0.65, 14, 12, 0.8],
    ],
    large: [
      [0.1, 0.3, 3, 0.5, 10, 4, 0.8],
      [0.2, 0.3, 2, 0.5, 12, 4, 0.7],
      [0.55, 0.3, 4, 0.9, 12, 8, 0.7],
      [0.55, 0.3, 4.5, 0.85, 12, 8, 0.65],
      [0.55, 0.3, 2.5, 0.85, 12, 12, 0.55],
    ],
  },
  (picture, [mean, spread, flakeSize, threshold, radius, deviation, kept], { canvas, random }) => {
    const noise = layerOf(canvas, () => mean + spread * random.normal());
    const flakes = mapValues(zoom(noise, flakeSize), (value) => (value < threshold ? 0 : truncate(255 * value)));
    const falling = stretchTo(streak(flakes, radius, deviation, random.between(-135, -45)), picture).data;
    const { channels, data } = picture;
    return mapChannels(picture, (level, pixel) => {
      const grey = channels === 1 ? level : luma(data[3 * pixel], data[3 * pixel + 1], data[3 * pixel + 2]);
      const whitened = kept * level + (1 - kept) * Math.max(level, 1.5 * grey + 127.5);
      return whitened + falling[pixel] + falling[falling.length - 1 - pixel];
    });
  },
);

const CLOUD_SIDE = { small: 32, large: 256 };

export const fog = fromTable(
  // biome-ignore format: a table
  {
    small: [[0.2, 3], [0.5, 3], [0.75, 2.5], [1, 2], [1.5, 1.75]],
    large: [[1.5, 2], [2, 2], [2.5, 1.7], [2.5, 1.5], [3, 1.4]],
  },
  (picture, [thickness, decay], { tier, canvas, random }) => {
    const side = CLOUD_SIDE[tier];
    const tile = cloudTile(side, decay, random).data;
    const tiled = layerOf(canvas, (x, y) => tile[(y % side) * side + (x % side)]);
    const cloud = stretchTo(tiled, picture).data;
    const brightest = largest(picture);
    const veil = 255 * thickness;
    return mapChannels(picture, (level, pixel) => ((level + veil * cloud[pixel]) * brightest) / (brightest + veil));
  },
);

/** A diamond-square fractal that wraps round and spans 0 to 1. `side` is a power of two. */
function cloudTile(side: number, decay: number, random: Random): Raster {
  const tile = blank({ width: side, height: side });
  const at = (x: number, y: number): number => tile.data[(y & (side - 1)) * side + (x & (side - 1))];
  for (let half = side / 2, roughness = 1; half >= 1; half /= 2, roughness /= decay ** 2) {
    // The four neighbours are the offset (u, v) turned by quarter turns.
    const fill = (left: number, top: number, u: number, v: number): void => {
      for (let y = top; y < side; y += 2 * half) {
        for (let x = left; x < side; x += 2 * half) {
          const around = at(x + u, y + v) + at(x - v, y + u) + at(x - u, y - v) + at(x + v, y - u);
          tile.data[y * side + x] = around / 4 + random.between(-roughness, roughness);
        }
      }
    };
    fill(half, half, half, half);
    fill(half, 0, half, 0);
    fill(0, half, half, 0);
  }
  const lowest = tile.data.reduce((a, b) => Math.min(a, b));
  const span = largest(tile) - lowest;
  return mapValues(tile, (value) => (value - lowest) / span);
}

/** Raises V in HSV, which scales a pixel's channels alike. Black turns grey. */
export const brightness = fromTable(
  { small: [0.05, 0.1, 0.15, 0.2, 0.3], large: [0.1, 0.2, 0.3, 0.4, 0.5] },
  (picture, lift) => {
    const { channels, data } = picture;
    return mapChannels(picture, (level, pixel) => {
      const value = channels === 1 ? level : Math.max(data[3 * pixel], data[3 * pixel + 1], data[3 * pixel + 2]);
      const raised = Math.min(255, value + 255 * lift);
      return value === 0 ? raised : (level * raised) / value;
    });
  },
);
