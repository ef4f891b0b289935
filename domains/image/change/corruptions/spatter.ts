import { cannyEdges, distanceToEdges } from './edges.js';
import { correlate, gaussian, stretchTo } from './filters.js';
import {
  type Colour,
  inChannelsOf,
  largest,
  layerOf,
  mapChannels,
  mapValues,
  type Raster,
  truncate,
} from './raster.js';
import { fromTable } from './setting.js';

const WATER: Colour = [175, 238, 238];
const MUD: Colour = [63, 42, 20];
const BOX = new Array<number>(9).fill(1 / 9);
const RELIEF = [-2, -1, 0, -1, 1, 1, 0, 1, 2];

export const spatter = fromTable(
  {
    small: [
      [0.62, 0.1, 0.7, 0.7, { water: 0.5 }],
      [0.65, 0.1, 0.8, 0.7, { water: 0.5 }],
      [0.65, 0.3, 1, 0.69, { water: 0.5 }],
      [0.65, 0.1, 0.7, 0.69, { mudSoftness: 0.6 }],
      [0.65, 0.1, 0.5, 0.68, { mudSoftness: 0.6 }],
    ],
    large: [
      [0.65, 0.3, 4, 0.69, { water: 0.6 }],
      [0.65, 0.3, 3, 0.68, { water: 0.6 }],
      [0.65, 0.3, 2, 0.68, { water: 0.5 }],
      [0.65, 0.3, 1, 0.65, { mudSoftness: 1.5 }],
      [0.67, 0.4, 1, 0.65, { mudSoftness: 1.5 }],
    ],
  },
  (picture, [mean, spread, dropSize, threshold, liquid], { canvas, random }) => {
    const noise = layerOf(canvas, () => mean + spread * random.normal());
    const drops = mapValues(gaussian(noise, dropSize), (value) => (value < threshold ? 0 : value));
    return 'mudSoftness' in liquid
      ? addMud(picture, drops, liquid.mudSoftness)
      : addWater(picture, drops, liquid.water);
  },
);

function addMud(picture: Raster, drops: Raster, softness: number): Raster {
  const softened = gaussian(mapValues(drops, Math.sign), softness);
  const splashes = mapValues(softened, (value) => (value < 0.8 ? 0 : value));
  const cover = stretchTo(splashes, picture).data;
  const colour = inChannelsOf(picture, MUD);
  return mapChannels(picture, (level, pixel, c) => level + cover[pixel] * (colour[c] - level));
}

function addWater(picture: Raster, drops: Raster, strength: number): Raster {
  const depth = mapValues(drops, (value) => truncate(255 * value));
  const distances = distanceToEdges(cannyEdges(depth, 50, 150), 20);
  const heights = equalised(mapValues(correlate(distances, BOX), truncate));
  const lit = correlate(mapValues(correlate(heights, RELIEF), truncate), BOX);
  const glints = mapValues(lit, (light, i) => Math.round(light) * depth.data[i]);
  const peak = largest(glints);
  if (peak === 0) return picture;
  const shine = stretchTo(glints, picture).data;
  const colour = inChannelsOf(picture, WATER);
  return mapChannels(picture, (level, pixel, c) => level + (shine[pixel] / peak) * strength * colour[c]);
}

/** Histogram equalisation of whole levels: the lowest becomes 0 and the highest 255. */
function equalised(layer: Raster): Raster {
  const atOrBelow = new Int32Array(256);
  for (const level of layer.data) atOrBelow[level]++;
  const atLowest = atOrBelow.find((count) => count > 0) ?? 0;
  const above = layer.data.length - atLowest;
  if (above === 0) return layer;
  for (let level = 1; level < 256; level++) atOrBelow[level] += atOrBelow[level - 1];
  return mapValues(layer, (level) => Math.round((255 * (atOrBelow[level] - atLowest)) / above));
}
