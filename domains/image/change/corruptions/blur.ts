import { sum } from '../../../../core/util/arrays.js';
import { correlate, gaussian, streak, zoom } from './filters.js';
import { layerOf, mapValues, mirror, truncate } from './raster.js';
import { fromTable } from './setting.js';

export const gaussianBlur = fromTable(
  { small: [0.4, 0.6, 0.7, 0.8, 1], large: [1, 2, 3, 4, 6] },
  (picture, deviation, { scale }) => gaussian(picture, deviation * scale),
);

export const defocusBlur = fromTable(
  // biome-ignore format: a table
  {
    small: [[0.3, 0.4], [0.4, 0.5], [0.5, 0.6], [1, 0.2], [1.5, 0.1]],
    large: [[3, 0.1], [4, 0.5], [6, 0.5], [8, 0.5], [10, 0.5]],
  },
  (picture, [radius, softness], { scale }) => correlate(picture, softDisc(radius * scale, softness * scale)),
);

/** A disc that touches the edge of its grid sums to a little over 1 once softened, as it does in the benchmark. */
function softDisc(radius: number, softness: number): Float32Array {
  const half = radius > 8 ? Math.ceil(radius) : Math.min(8, Math.floor(radius) + 2);
  const side = 2 * half + 1;
  const disc = layerOf({ width: side, height: side }, (x, y) =>
    Number((x - half) ** 2 + (y - half) ** 2 <= radius ** 2),
  );
  const cells = sum(disc.data);
  return gaussian(disc, softness, mirror, radius > 8 ? 2 : 1).data.map((weight) => weight / cells);
}

export const glassBlur = fromTable(
  // biome-ignore format: a table
  {
    small: [[0.05, 1, 1], [0.25, 1, 1], [0.4, 1, 1], [0.25, 1, 2], [0.4, 1, 2]],
    large: [[0.7, 1, 2], [0.9, 2, 1], [1, 2, 3], [1.1, 3, 2], [1.5, 4, 2]],
  },
  (picture, [deviation, distance, passes], { scale, random }) => {
    const scrambled = mapValues(gaussian(picture, deviation * scale), truncate);
    const { width, height, channels, data } = scrambled;
    const reach = Math.max(1, Math.round(distance * scale));
    for (let pass = 0; pass < passes; pass++) {
      for (let y = height - reach; y > reach; y--) {
        for (let x = width - reach; x > reach; x--) {
          // The benchmark copies one way, and its offsets stop one short of +reach.
          const right = random.int(2 * reach) - reach;
          const down = random.int(2 * reach) - reach;
          const from = ((y + down) * width + x + right) * channels;
          for (let c = 0; c < channels; c++) data[(y * width + x) * channels + c] = data[from + c];
        }
      }
    }
    return gaussian(scrambled, deviation * scale);
  },
);

export const motionBlur = fromTable(
  // biome-ignore format: a table
  {
    small: [[6, 1], [6, 1.5], [6, 2], [8, 2], [9, 2.5]],
    large: [[10, 3], [15, 5], [15, 8], [15, 12], [20, 15]],
  },
  (picture, [radius, deviation], { scale, random }) =>
    streak(picture, Math.round(radius * scale), deviation * scale, random.between(-45, 45)),
);

export const zoomBlur = fromTable(
  // biome-ignore format: a table
  {
    small: [[0.01, 7], [0.01, 12], [0.01, 16], [0.01, 21], [0.01, 26]],
    large: [[0.01, 12], [0.01, 16], [0.02, 11], [0.02, 13], [0.03, 11]],
  },
  (picture, [step, zooms]) => {
    const totals = new Float64Array(picture.data);
    // The benchmark's factors carry this rounding error, which decides a tie in the enlarged size at 1.25.
    const roundedStep = 1 + step - 1;
    for (let n = 0; n < zooms; n++) {
      const { data } = zoom(picture, 1 + n * roundedStep);
      for (let i = 0; i < totals.length; i++) totals[i] += data[i];
    }
    return mapValues(picture, (_, i) => totals[i] / (zooms + 1));
  },
);
