import type { ImageShape } from '../../image.js';

/** For each pixel, how far away it reads its colour, in pixels. */
export interface Displacement {
  x: Float64Array;
  y: Float64Array;
}

export function noDisplacement({ width, height }: ImageShape): Displacement {
  return { x: new Float64Array(width * height), y: new Float64Array(width * height) };
}

/** Reads from further out (positive) or further in (negative), by a share of the distance to the centre. */
export function radialDisplacement(shape: ImageShape, share: number): Displacement {
  const { width, height } = shape;
  const field = noDisplacement(shape);
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at++) {
      field.x[at] = (x - (width - 1) / 2) * share;
      field.y[at] = (y - (height - 1) / 2) * share;
    }
  }
  return field;
}

/**
 * Writes `source`, displaced by `scale` times the field, to `target`: bilinear in steps of 1/256 pixel, with a clamped
 * border. Only the channels from `firstChannel` up to `endChannel` are written.
 */
export function displace(
  source: Uint8ClampedArray,
  target: Uint8ClampedArray,
  { width, height, channels }: ImageShape,
  { x: fieldX, y: fieldY }: Displacement,
  scale: number,
  firstChannel = 0,
  endChannel: number = channels,
): void {
  const { imul, min, max } = Math;
  const rowLength = width * channels;
  const fine = scale * 256;
  // Stopping just short of the last pixel keeps its missing neighbour from being read.
  const lastX = ((width - 1) << 8) - 1;
  const lastY = ((height - 1) << 8) - 1;
  for (let y = 0, pixel = 0; y < height; y++) {
    for (let x = 0; x < width; x++, pixel++) {
      const u = min(lastX, max(0, ((x << 8) + ((fieldX[pixel] * fine) | 0)) | 0));
      const v = min(lastY, max(0, ((y << 8) + ((fieldY[pixel] * fine) | 0)) | 0));
      const right = u === lastX ? 256 : u & 255;
      const below = v === lastY ? 256 : v & 255;
      const corner = (imul(v >> 8, rowLength) + imul(u >> 8, channels)) | 0;
      const out = imul(pixel, channels);
      for (let channel = firstChannel; channel < endChannel; channel++) {
        const at = (corner + channel) | 0;
        const under = (at + rowLength) | 0;
        const a = source[at];
        const b = source[under];
        const top = (a << 8) + imul(right, source[(at + channels) | 0] - a);
        const bottom = (b << 8) + imul(right, source[(under + channels) | 0] - b);
        target[(out + channel) | 0] = ((top << 8) + imul(below, bottom - top) + 0x8000) >> 16;
      }
    }
  }
}
