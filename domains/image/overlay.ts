import type { Overlay } from '../../core/samples/shown.js';
import { escapedXml } from '../../files/xml.js';
import type { Image } from './image.js';
import { withChannels } from './preprocess/fit.js';
import { loadSharp } from './read/sharp.js';

type DrawnBox = NonNullable<Overlay['boxes']>[number];

/** They differ in their dashes too, for those who cannot tell the colours apart. */
const PENS: Record<DrawnBox['kind'], { colour: string; dashes: string }> = {
  found: { colour: '#1fbf4f', dashes: 'none' },
  lost: { colour: '#ff2d2d', dashes: '7 3' },
  'false alarm': { colour: '#ffb000', dashes: '2 2' },
  'left out': { colour: '#b8b8b8', dashes: '1 3' },
};
const FONT_SIZE = 12;
const REGION_OPACITY = 0.5;
/** In degrees. It keeps the hues of neighbouring classes far apart, however many there are. */
const GOLDEN_ANGLE = 137.5;

function colourOf(label: number): number[] {
  const hue = (label * GOLDEN_ANGLE) % 360;
  return [0, 120, 240].map((peak) => 127.5 * (1 + Math.cos(((hue - peak) * Math.PI) / 180)));
}

function withRegions(image: Image, regions: NonNullable<Overlay['regions']>): Image {
  const { width, height } = image;
  const data = Uint8Array.from(image.data);
  const colours: number[][] = [];
  const { classes, outlined } = regions;
  const placeOf = (x: number, y: number): number =>
    Math.floor(((Math.max(0, y) + 0.5) * regions.height) / height) * regions.width +
    Math.floor(((Math.max(0, x) + 0.5) * regions.width) / width);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const place = placeOf(x, y);
      if (outlined && [placeOf(x - 1, y), placeOf(x, y - 1)].some((other) => outlined[other] !== outlined[place])) {
        data.fill(255, 3 * (y * width + x), 3 * (y * width + x + 1));
        continue;
      }
      const label = classes[place];
      if (label === regions.blank) continue;
      colours[label] ??= colourOf(label);
      for (let c = 0, at = 3 * (y * width + x); c < 3; c++, at++)
        data[at] += (colours[label][c] - data[at]) * REGION_OPACITY;
    }
  }
  return { ...image, data };
}

function svgOf({ box, text, kind }: DrawnBox, { width, height }: Image): string {
  const [left, top, right, bottom] = box.map((share, i) => share * (i % 2 === 0 ? width : height));
  const { colour, dashes } = PENS[kind];
  const frame = `<rect x="${left}" y="${top}" width="${right - left}" height="${bottom - top}" fill="none"`;
  const caption = `<text x="${left + 2}" y="${Math.max(FONT_SIZE, top - 3)}" font-family="sans-serif" font-size="${FONT_SIZE}" font-weight="bold"`;
  return (
    `${frame} stroke="black" stroke-opacity="0.5" stroke-width="3"/>${frame} stroke="${colour}" stroke-width="2" stroke-dasharray="${dashes}"/>` +
    `${caption} stroke="black" stroke-width="3">${escapedXml(text)}</text>${caption} fill="${colour}">${escapedXml(text)}</text>`
  );
}

/** A PNG of the picture with a model's answer over it. */
export function pngWithOverlay(image: Image, { boxes = [], regions }: Overlay): Promise<Buffer> {
  const coloured = withChannels(image, 3);
  const { data, width, height } = regions ? withRegions(coloured, regions) : coloured;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">${boxes.map((box) => svgOf(box, image)).join('')}</svg>`;
  return loadSharp()(data, { raw: { width, height, channels: 3 } })
    .composite([{ input: Buffer.from(svg) }])
    .removeAlpha()
    .png()
    .toBuffer();
}
