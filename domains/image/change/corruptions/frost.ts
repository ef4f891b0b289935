import { sum } from '../../../../core/util/arrays.js';
import { memoize } from '../../../../core/util/memoize.js';
import { Random } from '../../../../core/util/random.js';
import { gaussian, stretchTo } from './filters.js';
import {
  blank,
  type Colour,
  inChannelsOf,
  layerOf,
  mapChannels,
  mapValues,
  type Raster,
  type Size,
  symmetric,
} from './raster.js';
import { fromTable, type Table } from './setting.js';

interface Photograph extends Size {
  mean: Colour;
  /** Within a channel, at the reduced size. */
  deviation: number;
}

/** Levels above and below a photograph's mean colour, at the size that each tier crops from. */
type Texture = Record<keyof Table<unknown>, Raster>;

// The benchmark overlays photographs of frost that we do not ship. Each is stood in for by a drawn texture with its
// size, mean colour and deviation. One photograph occurs twice there.
const PALE: Photograph = { width: 560, height: 315, mean: [201, 205, 214], deviation: 22 };
const PHOTOGRAPHS: Photograph[] = [
  { width: 900, height: 600, mean: [78, 149, 166], deviation: 20 },
  PALE,
  PALE,
  { width: 527, height: 350, mean: [138, 153, 165], deviation: 29 },
  { width: 660, height: 495, mean: [112, 123, 135], deviation: 43 },
];
const SMALL_REDUCTION = 5;
const PIXELS_PER_CRYSTAL = 900;

export const frost = fromTable(
  // biome-ignore format: a table
  {
    small: [[1, 0.2], [1, 0.3], [0.9, 0.4], [0.85, 0.4], [0.75, 0.45]],
    large: [[1, 0.4], [0.8, 0.6], [0.7, 0.7], [0.65, 0.7], [0.6, 0.75]],
  },
  (picture, [kept, added], { tier, canvas, random }) => {
    const photograph = random.pick(PHOTOGRAPHS);
    const { width, height, data } = textureFor(photograph)[tier];
    const left = random.int(Math.max(0, width - canvas.width));
    const top = random.int(Math.max(0, height - canvas.height));
    const crop = layerOf(canvas, (x, y) => data[symmetric(top + y, height) * width + symmetric(left + x, width)]);
    const ice = stretchTo(crop, picture).data;
    const tint = inChannelsOf(picture, photograph.mean);
    return mapChannels(
      picture,
      (level, pixel, c) => kept * level + added * Math.max(0, Math.min(255, tint[c] + ice[pixel])),
    );
  },
);

const textureFor = memoize(drawTexture);

/** Haze and crystals, in equal shares of the variance. */
function drawTexture(photograph: Photograph): Texture {
  const { width, height, deviation } = photograph;
  const random = new Random('frost', width, height);
  const [mist, ice] = [haze, crystals].map((draw) => {
    const layer = draw(photograph, random);
    return standardised(layer, layer, 1);
  });
  const full = mapValues(mist, (value, i) => value + ice.data[i]);
  const reduced = stretchTo(full, {
    width: Math.round(width / SMALL_REDUCTION),
    height: Math.round(height / SMALL_REDUCTION),
  });
  return { small: standardised(reduced, reduced, deviation), large: standardised(full, reduced, deviation) };
}

/** Shifts and scales `layer` as it would take to give `measured` a mean of 0 and this deviation. */
function standardised(layer: Raster, { data: measured }: Raster, deviation: number): Raster {
  const mean = sum(measured) / measured.length;
  const spread = Math.sqrt(measured.reduce((total, value) => total + (value - mean) ** 2, 0) / measured.length);
  return mapValues(layer, (value) => ((value - mean) * deviation) / spread);
}

/** Noise with the same power in every octave, as natural pictures have. */
function haze(size: Size, random: Random): Raster {
  let layer = blank({ width: 1, height: 1 });
  for (let cell = 256; cell >= 1; cell /= 2) {
    const finer = stretchTo(layer, { width: Math.ceil(size.width / cell), height: Math.ceil(size.height / cell) });
    layer = mapValues(finer, (value) => value + random.normal());
  }
  return layer;
}

/** Needles with side branches at 60°, the angle at which ice grows. */
function crystals(size: Size, random: Random): Raster {
  const { width, height } = size;
  const layer = blank(size);
  const grow = (startX: number, startY: number, angle: number, length: number, shine: number): void => {
    for (let along = 0; along < length; along++) {
      const x = Math.round(startX + along * Math.cos(angle));
      const y = Math.round(startY + along * Math.sin(angle));
      if (x < 0 || x >= width || y < 0 || y >= height) return;
      layer.data[y * width + x] = Math.max(layer.data[y * width + x], shine);
      if (length > 8 && random.chance(0.3)) {
        grow(
          x,
          y,
          angle + (random.pick([-1, 1]) * Math.PI) / 3,
          (length - along) * random.between(0.1, 0.4),
          0.8 * shine,
        );
      }
    }
  };
  for (let n = 0; n < (width * height) / PIXELS_PER_CRYSTAL; n++) {
    grow(
      random.int(width),
      random.int(height),
      random.between(0, 2 * Math.PI),
      random.between(15, 90),
      random.between(0.3, 1),
    );
  }
  return gaussian(layer, 0.8);
}
