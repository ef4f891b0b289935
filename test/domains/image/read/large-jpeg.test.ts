import sharp from 'sharp';
import { expect, test } from 'vitest';
import { mean } from '../../../../core/statistics/values.js';
import { sampleOf } from '../../../../domains/image/preprocess/working.js';
import { decodeImage, decodeStored } from '../../../../domains/image/read/codec.js';
import { loadedImage } from '../../../../domains/image/read/pictures.js';

const [width, height] = [2001, 1203];
const levelAt = (x, y, channel) => 128 + 100 * Math.sin(x / (40 + 20 * channel)) * Math.cos(y / 70 + channel);
const pixels = Uint8Array.from({ length: 3 * width * height }, (_, at) =>
  levelAt(Math.floor(at / 3) % width, Math.floor(at / 3 / width), at % 3),
);
const photo = (orientation) =>
  sharp(pixels, { raw: { width, height, channels: 3 } })
    .withMetadata({ orientation })
    .jpeg()
    .toBuffer();
const VIEW = { width: 64, height: 64, channels: 3, resize: 64, interpolation: 'bilinear', working: 128 };
const load = async (bytes, view) => loadedImage(await decodeStored(bytes, { view }), view);

test.each([1, 6])(
  'with the orientation %i, a large JPEG is decoded at the working size, and looks the same',
  async (turn) => {
    const bytes = await photo(turn);
    const full = await decodeImage(bytes);
    const expected = sampleOf(full, VIEW);
    const reduced = await decodeStored(bytes, { view: VIEW });
    const { image, original } = loadedImage(reduced, VIEW);
    expect([reduced.width, reduced.height]).toEqual([expected.width, expected.height]);
    expect(original).toEqual({ width: full.width, height: full.height });
    expect(mean(Array.from(image.data, (level, at) => Math.abs(level - expected.data[at])))).toBeLessThan(2.5);
  },
);

test('its split does not depend on the view, and a model that does not smooth gets every pixel', async () => {
  const bytes = await photo(1);
  const views = [VIEW, { ...VIEW, working: 448 }, { ...VIEW, interpolation: 'nearest' }, { ...VIEW, resize: 'none' }];
  const loaded = await Promise.all(views.map((view) => load(bytes, view)));
  expect(new Set(loaded.map(({ contentHash }) => contentHash)).size).toBe(1);
  const full = await decodeImage(bytes);
  for (const place of [2, 3])
    expect(Buffer.compare(loaded[place].image.data, sampleOf(full, views[place]).data)).toBe(0);
});
