import { type ImageShape, pixelCount, valueCount } from '../../image.js';
import { wasm } from '../../wasm/loops.js';
import { reserve } from '../../wasm/workspace.js';
import { displace, radialDisplacement } from './kernels/displace.js';
import { floatsOf } from './kernels/fields.js';
import { cos, LUMA, toRadians } from './kernels/maths.js';
import { createGaussian } from './kernels/separable.js';
import { OF_SIDE, strength, toPixels } from './parameters.js';
import type { PixelChange, PixelDefinition } from './types.js';
import { bySign, figure, ofSide, percent } from './words.js';

// SSIM hardly sees colour, so the ranges stop where things still have about their own colour.

/** `weight` says how much of the channel `from` goes into the channel `to`. */
function mixChannels(shape: ImageShape, weight: (to: number, from: number) => number): PixelChange {
  const matrix = floatsOf(9, (i) => weight(Math.floor(i / 3), i % 3));
  return (pixels) => wasm().mixColours(pixels, pixelCount(shape), matrix);
}

const saturation: PixelDefinition = {
  name: 'saturation',
  parameters: [strength('change', '%', [-90, 120], [-100, 400])],
  resembles: ['saturate'],
  describe: ({ change }) => `${bySign(change, 'lower', 'raise')} the saturation by ${percent(change)}`,
  prepare: ({ change }, shape) =>
    mixChannels(shape, (to, from) => (to === from ? 1 + change / 100 : 0) - (change / 100) * LUMA[from]),
};

const hue: PixelDefinition = {
  name: 'hue',
  parameters: [strength('turn', 'degrees', [-20, 20], [-180, 180])],
  resembles: ['saturate'],
  describe: ({ turn }) => `turn the hue ${figure(turn)}° (red towards ${bySign(turn, 'magenta', 'yellow')})`,
  // A rotation about the grey axis.
  prepare: ({ turn }, shape) =>
    mixChannels(shape, (to, from) => (1 + 2 * cos(toRadians(turn - 120 * (to - from)))) / 3),
};

const colourCast: PixelDefinition = {
  name: 'colour_cast',
  parameters: [
    strength('warmth', '% more red and less blue', [-12, 12], [-60, 60]),
    strength('tint', '% more green', [-7, 7], [-60, 60]),
  ],
  resembles: ['saturate', 'frost'],
  describe: ({ warmth, tint }) =>
    `make the light ${percent(warmth)} ${bySign(warmth, 'cooler', 'warmer')} and ${percent(tint)} ${bySign(tint, 'pinker', 'greener')}`,
  prepare({ warmth, tint }, shape) {
    const gains = [warmth, tint, -warmth];
    return mixChannels(shape, (to, from) => (to === from ? 1 + gains[to] / 100 : 0));
  },
};

const colourFringes: PixelDefinition = {
  name: 'colour_fringes',
  parameters: [strength('shift', `${OF_SIDE} at the edge`, [-5, 5], [-10, 10])],
  resembles: ['zoom_blur'],
  describe: ({ shift }) => `add the colour fringes of a cheap lens (${ofSide(shift)})`,
  prepare({ shift }, shape) {
    const field = radialDisplacement(shape);
    return (pixels) => {
      const zoomed = reserve(valueCount(shape));
      // Red and blue move in opposite directions, and green stays.
      for (const channel of [0, 2]) {
        displace(pixels, shape, field, ((1 - channel) * shift) / 50, zoomed);
        wasm().copyChannel(zoomed, pixels, pixelCount(shape), channel);
      }
    };
  },
};

const colourBleed: PixelDefinition = {
  name: 'colour_bleed',
  parameters: [strength('sigma', OF_SIDE, [0, 8], [0, 25])],
  resembles: ['jpeg_compression', 'saturate'],
  describe: ({ sigma }) => `let the colours bleed by ${ofSide(sigma)}`,
  prepare({ sigma }, shape) {
    const blur = createGaussian(shape, toPixels(sigma, shape));
    const luma = floatsOf(3, (channel) => LUMA[channel]);
    return (pixels) => wasm().takeColours(pixels, blur(pixels), pixelCount(shape), luma);
  },
};

export const colourOperators = [saturation, hue, colourCast, colourFringes, colourBleed];
