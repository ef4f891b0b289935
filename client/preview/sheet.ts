import type { OverlayOptions } from 'sharp';
import { loadSharp } from '../../domains/image/read/sharp.js';
import { html } from '../../report/html.js';
import { SHEET_SOFTWARE } from '../../system/output-kinds.js';
import type { Cell, Drawing } from './drawing.js';

const CELL = 224;
const GAP = 4;
const MARGIN = 20;
const WIDTH = 8 * (CELL + GAP) + 5 * MARGIN;
const LONGEST_CAPTION = 60;
const COLOURS = { ink: '#1c1f24', flip: '#c8401a' };

interface Piece {
  input: Buffer;
  height: number;
}

async function written(text: string, width: number, font = 'sans 14', colour = COLOURS.ink): Promise<Piece> {
  const markup = html`<span foreground="${colour}">${text.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, ' ')}</span>`.text;
  const { data, info } = await loadSharp()({ text: { text: markup, width, font, rgba: true, wrap: 'word-char' } })
    .png()
    .toBuffer({ resolveWithObject: true });
  return { input: data, height: info.height };
}

async function pictureOf({ shown }: Cell, side: number): Promise<Piece> {
  if (!('picture' in shown)) throw new Error('A sheet holds only pictures.');
  const picture = loadSharp()(Buffer.from(shown.picture.base64, 'base64'));
  const { width, height } = await picture.metadata();
  // A small picture shows its pixels, since smoothing would hide noise and blur.
  const kernel = Math.max(width, height) < CELL ? 'nearest' : 'lanczos3';
  const { data, info } = await picture
    .resize(side, side, { fit: 'inside', kernel })
    .png()
    .toBuffer({ resolveWithObject: true });
  return { input: data, height: info.height };
}

/** A PNG in which the strips flow from left to right, like words. */
export async function sheetOf({ title, lines, strips, isDrawnOn }: Drawing): Promise<Buffer> {
  const side = isDrawnOn ? 2 * CELL : CELL;
  const layers: OverlayOptions[] = [];
  /** Sets the pieces one below the other, and returns where they end. */
  const stack = (pieces: Piece[], left: number, top: number, gap = GAP): number =>
    pieces.reduce((y, { input, height }) => {
      layers.push({ input, left, top: y });
      return y + height + gap;
    }, top);
  const full = WIDTH - 2 * MARGIN;
  const header = [
    await written(title, full, 'sans bold 22'),
    ...(await Promise.all(lines.map((line) => written(line, full, 'sans 16')))),
  ];
  let bottom = stack(header, MARGIN, MARGIN, 2 * GAP);
  let [left, top] = [WIDTH, 0];
  for (const { heading, cells } of strips) {
    const width = cells.length * (side + GAP);
    if (left + width > WIDTH) [left, top] = [MARGIN, bottom + MARGIN];
    const below = stack(heading ? [await written(heading, width, 'sans bold 15')] : [], left, top);
    for (const [place, cell] of cells.entries()) {
      const caption =
        cell.caption.length > LONGEST_CAPTION ? `${cell.caption.slice(0, LONGEST_CAPTION)}…` : cell.caption;
      const pieces = [
        await pictureOf(cell, side),
        await written(caption, side, undefined, cell.isFlip ? COLOURS.flip : undefined),
      ];
      bottom = Math.max(bottom, stack(pieces, left + place * (side + GAP), below));
    }
    left += width + MARGIN;
  }
  return loadSharp()({ create: { width: WIDTH, height: bottom + MARGIN, channels: 3, background: 'white' } })
    .composite(layers)
    .removeAlpha()
    .withExif({ IFD0: { Software: SHEET_SOFTWARE } })
    .png()
    .toBuffer();
}
