import type { Random } from '../../../../core/util/random.js';
import { gaussian, stretchTo } from './filters.js';
import { type Border, blank, layerOf, mirror, type Raster, symmetric } from './raster.js';
import { fromTable } from './setting.js';

type Coordinate = (x: number, y: number) => number;

export const elasticTransform = fromTable(
  // biome-ignore format: a table
  {
    small: [[0, 0, 2.56], [1.6, 6.4, 2.24], [2.56, 1.92, 1.92], [3.2, 1.28, 1.6], [3.2, 0.96, 0.96]],
    large: [[488, 170.8, 24.4], [488, 19.52, 48.8], [12.2, 2.44, 4.88], [17.08, 2.44, 4.88], [29.28, 2.44, 4.88]],
  },
  (picture, [strength, smoothness, jitter], { scale, canvas, random }) => {
    const skewed = skew(picture, jitter * scale, random);
    const drawShift = (): Coordinate => {
      const noise = layerOf(canvas, () => strength * scale * random.between(-1, 1));
      const { data } = stretchTo(gaussian(noise, smoothness, symmetric, Math.floor(3 * smoothness + 0.5)), picture);
      return (x, y) => data[y * picture.width + x];
    };
    const right = drawShift();
    const down = drawShift();
    return resample(
      skewed,
      symmetric,
      (x, y) => x + right(x, y),
      (x, y) => y + down(x, y),
    );
  },
);

/** The affine warp that moves three corners of a central square by up to `jitter` each way. */
function skew(picture: Raster, jitter: number, random: Random): Raster {
  const half = Math.max(1, Math.floor(Math.min(picture.width, picture.height) / 3));
  const right = Math.floor(picture.width / 2) + half;
  const top = Math.floor(picture.height / 2) - half;
  const side = 2 * half;
  const moved = (position: number): number => position + random.between(-jitter, jitter);
  // The top right corner and the two sides that leave it, after the move.
  const corner = { x: moved(right), y: moved(top) };
  const leftward = { x: moved(right - side) - corner.x, y: moved(top) - corner.y };
  const downward = { x: moved(right) - corner.x, y: moved(top + side) - corner.y };
  const area = leftward.x * downward.y - leftward.y * downward.x;
  return resample(
    picture,
    mirror,
    (x, y) => right - (side * ((x - corner.x) * downward.y - (y - corner.y) * downward.x)) / area,
    (x, y) => top + (side * (leftward.x * (y - corner.y) - leftward.y * (x - corner.x))) / area,
  );
}

/** Each pixel reads the picture, bilinearly, at the column and row given for it. */
export function resample(picture: Raster, border: Border, columnAt: Coordinate, rowAt: Coordinate): Raster {
  const { width, height, channels, data } = picture;
  const result = blank(picture, channels);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const column = columnAt(x, y);
      const row = rowAt(x, y);
      const across = column - Math.floor(column);
      const down = row - Math.floor(row);
      const left = border(Math.floor(column), width) * channels;
      const right = border(Math.floor(column) + 1, width) * channels;
      const top = border(Math.floor(row), height) * width * channels;
      const bottom = border(Math.floor(row) + 1, height) * width * channels;
      for (let c = 0; c < channels; c++) {
        const upper = data[top + left + c] * (1 - across) + data[top + right + c] * across;
        const lower = data[bottom + left + c] * (1 - across) + data[bottom + right + c] * across;
        result.data[to++] = upper * (1 - down) + lower * down;
      }
    }
  }
  return result;
}
