import type { Image } from '../../image.js';
import { loadSharp } from '../../read/sharp.js';
import { boxResize } from './filters.js';
import { mapChannels, mapValues, toImage, toRaster } from './raster.js';
import { fromTable } from './setting.js';

export const contrast = fromTable(
  { small: [0.75, 0.5, 0.4, 0.3, 0.15], large: [0.4, 0.3, 0.2, 0.1, 0.05] },
  (picture, factor) => {
    const { width, height, channels, data } = picture;
    const means = new Float64Array(channels);
    for (let i = 0; i < data.length; i++) means[i % channels] += data[i] / (width * height);
    return mapChannels(picture, (level, _, c) => means[c] + (level - means[c]) * factor);
  },
);

export const pixelate = fromTable(
  { small: [0.95, 0.9, 0.85, 0.75, 0.65], large: [0.6, 0.5, 0.4, 0.3, 0.25] },
  (picture, share, { scale }) => {
    // Blocks grow with the picture. They do not shrink with it, since one of a single pixel would change nothing.
    const reduced = (side: number): number => Math.max(1, Math.floor((side * share) / Math.max(1, scale)));
    const blocks = boxResize(picture, { width: reduced(picture.width), height: reduced(picture.height) });
    return boxResize(mapValues(blocks, Math.round), picture);
  },
);

export const jpegCompression = fromTable(
  { small: [80, 65, 58, 50, 40], large: [25, 18, 15, 10, 7] },
  async (picture, quality) => toRaster(await throughJpeg(toImage(picture), quality)),
);

/** Saves as libjpeg does by default, and reads the result back. */
export async function throughJpeg({ width, height, channels, data }: Image, quality: number): Promise<Image> {
  const space = channels === 1 ? 'b-w' : 'srgb';
  const sharp = loadSharp();
  const file = await sharp(data, { raw: { width, height, channels } })
    .toColourspace(space)
    .jpeg({ quality, chromaSubsampling: '4:2:0', optimiseCoding: false })
    .toBuffer();
  return { width, height, channels, data: new Uint8Array(await sharp(file).toColourspace(space).raw().toBuffer()) };
}

/** Changes S in HSV. A grey pixel has the hue of red. */
export const saturate = fromTable(
  // biome-ignore format: a table
  {
    small: [[0.3, 0], [0.1, 0], [1.5, 0], [2, 0.1], [2.5, 0.2]],
    large: [[0.3, 0], [0.1, 0], [2, 0], [5, 0.1], [20, 0.2]],
  },
  (picture, [factor, lift]) => {
    const { channels, data } = picture;
    if (channels === 1) return picture;
    return mapChannels(picture, (level, pixel, c) => {
      const value = Math.max(data[3 * pixel], data[3 * pixel + 1], data[3 * pixel + 2]);
      const chroma = value - Math.min(data[3 * pixel], data[3 * pixel + 1], data[3 * pixel + 2]);
      const shortfall = chroma === 0 ? Math.sign(c) : (value - level) / chroma;
      return value - shortfall * Math.min(value, factor * chroma + lift * value);
    });
  },
);
