import { displace, radialDisplacement } from './kernels/displace.js';
import { LUMA } from './kernels/maths.js';
import { createGaussian } from './kernels/separable.js';
import { OF_SIDE, signedStrength, strength, toPixels, toRadians } from './parameters.js';
import type { PixelChange, PixelOperator } from './types.js';
import { bySign, figure, ofSide, percent } from './words.js';

// SSIM hardly sees colour, so the ranges stop where things still have about their own colour.

function multiplyColours(pixels: Uint8ClampedArray, matrix: Int32Array): void {
  const { imul } = Math;
  const [rr, rg, rb, gr, gg, gb, br, bg, bb] = matrix;
  for (let at = 0; at < pixels.length; at += 3) {
    const red = pixels[at];
    const green = pixels[at + 1];
    const blue = pixels[at + 2];
    pixels[at] = (imul(rr, red) + imul(rg, green) + imul(rb, blue) + 0x8000) >> 16;
    pixels[at + 1] = (imul(gr, red) + imul(gg, green) + imul(gb, blue) + 0x8000) >> 16;
    pixels[at + 2] = (imul(br, red) + imul(bg, green) + imul(bb, blue) + 0x8000) >> 16;
  }
}

/** `weight` says how much of the channel `from` goes into the channel `to`. */
function mixChannels(weight: (to: number, from: number) => number): PixelChange {
  const matrix = new Int32Array(9).map((_, i) => Math.round(weight(Math.floor(i / 3), i % 3) * 0x10000));
  return (pixels) => multiplyColours(pixels, matrix);
}

const saturation: PixelOperator = {
  name: 'saturation',
  family: 'colour',
  needsColour: true,
  parameters: [strength('change', '%', 120, -90)],
  resembles: ['saturate'],
  describe: ({ change }) => `${bySign(change, 'lower', 'raise')} the saturation by ${percent(change)}`,
  prepare: ({ change }) =>
    mixChannels((to, from) => (to === from ? 1 + change / 100 : 0) - (change / 100) * LUMA[from]),
};

const hue: PixelOperator = {
  name: 'hue',
  family: 'colour',
  needsColour: true,
  parameters: [signedStrength('turn', 'degrees', 20)],
  resembles: ['saturate'],
  describe: ({ turn }) => `turn the hue ${figure(turn)}° (red towards ${bySign(turn, 'magenta', 'yellow')})`,
  // A rotation about the grey axis.
  prepare: ({ turn }) => mixChannels((to, from) => (1 + 2 * Math.cos(toRadians(turn - 120 * (to - from)))) / 3),
};

const colourCast: PixelOperator = {
  name: 'colour_cast',
  family: 'colour',
  needsColour: true,
  parameters: [signedStrength('warmth', '% more red and less blue', 12), signedStrength('tint', '% more green', 7)],
  resembles: ['saturate', 'frost'],
  describe: ({ warmth, tint }) =>
    `make the light ${percent(warmth)} ${bySign(warmth, 'cooler', 'warmer')} and ${percent(tint)} ${bySign(tint, 'pinker', 'greener')}`,
  prepare({ warmth, tint }) {
    const gains = [warmth, tint, -warmth];
    return mixChannels((to, from) => (to === from ? 1 + gains[to] / 100 : 0));
  },
};

const colourFringes: PixelOperator = {
  name: 'colour_fringes',
  family: 'colour',
  needsColour: true,
  parameters: [signedStrength('shift', `${OF_SIDE} at the edge`, 5)],
  resembles: ['zoom_blur'],
  describe: ({ shift }) => `add the colour fringes of a cheap lens (${ofSide(shift)})`,
  prepare({ shift }, shape) {
    const field = radialDisplacement(shape, shift / 50);
    const source = new Uint8ClampedArray(shape.width * shape.height * 3);
    return (pixels) => {
      source.set(pixels);
      displace(source, pixels, shape, field, 1, 0, 1);
      displace(source, pixels, shape, field, -1, 2, 3);
    };
  },
};

/** Gives the pixels the colours of `blurred` at their own brightness. */
function takeColours(pixels: Uint8ClampedArray, blurred: Float64Array): void {
  const [r, g, b] = LUMA;
  for (let at = 0; at < pixels.length; at += 3) {
    const detail =
      r * (pixels[at] - blurred[at]) + g * (pixels[at + 1] - blurred[at + 1]) + b * (pixels[at + 2] - blurred[at + 2]);
    for (let i = at; i < at + 3; i++) pixels[i] = (blurred[i] + detail + 0.5) | 0;
  }
}

const colourBleed: PixelOperator = {
  name: 'colour_bleed',
  family: 'colour',
  needsColour: true,
  parameters: [strength('sigma', OF_SIDE, 8)],
  resembles: ['jpeg_compression', 'saturate'],
  describe: ({ sigma }) => `let the colours bleed by ${ofSide(sigma)}`,
  prepare({ sigma }, shape) {
    const blur = createGaussian(shape, toPixels(sigma, shape));
    return (pixels) => takeColours(pixels, blur(pixels));
  },
};

export const colourOperators = [saturation, hue, colourCast, colourFringes, colourBleed];
