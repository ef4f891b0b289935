import { pixelCount } from '../../image.js';
import { wasm } from '../../wasm/loops.js';
import { place, withWorkspace } from '../../wasm/workspace.js';
import { addSmoothNoise, evenField, normals } from './kernels/fields.js';
import { power, square } from './kernels/maths.js';
import { NOISES } from './noise.js';
import { strength } from './parameters.js';
import type { PixelDefinition } from './types.js';
import { figure } from './words.js';

/** Electrons in a pixel, as in the small sensor of a phone: at white in full light, and the deviation of reading them. */
const FULL_WELL = 4000;
const READ_NOISE = 1.5;
/** The share of the variance that differs between the channels. Demosaicing spreads it over neighbouring pixels. */
const COLOUR_SHARE = 0.4;
const COLOUR_CELL = 2;
/** The variance of smooth noise with cells of two pixels. */
const CELL_VARIANCE = 0.5625;
const TONES = 4096;

interface Srgb {
  light: Float32Array;
  /** The level for each even step of the light's square root. */
  tones: Uint8ClampedArray;
}

let srgb: Srgb | undefined;

/** The sRGB curve (IEC 61966-2-1) in both directions. */
function srgbTables(): Srgb {
  const decode = (value: number): number => (value <= 0.04045 ? value / 12.92 : power((value + 0.055) / 1.055, 2.4));
  const encode = (light: number): number =>
    light <= 0.0031308 ? 12.92 * light : 1.055 * power(light, 1 / 2.4) - 0.055;
  srgb ??= {
    light: new Float32Array(256).map((_, level) => decode(level / 255)),
    tones: new Uint8ClampedArray(TONES).map((_, i) => 255 * encode(square(i / (TONES - 1)))),
  };
  return srgb;
}

export const lowLight: PixelDefinition = {
  name: 'low_light',
  parameters: [
    strength('stops', 'stops less light', [0, 6], [0, 10]),
    { name: 'gain', unit: '% of those stops made up', min: 50, max: 100, limits: [0, 100] },
  ],
  resembles: [...NOISES, 'brightness', 'contrast'],
  describe: ({ stops, gain }) =>
    `shoot in ${figure(stops)} stops less light${gain < 5 ? '' : ` with ${figure((stops * gain) / 100)} stops more gain`}`,
  prepare({ stops, gain }, shape) {
    const { channels } = shape;
    const count = pixelCount(shape);
    const [light, tones] = [place(srgbTables().light), place(srgbTables().tones)];
    // The picture has the noise of full light already, so only the excess is added.
    const dimming = power(2, Math.max(0, stops));
    const variance = [square(READ_NOISE / FULL_WELL) * (square(dimming) - 1), (dimming - 1) / FULL_WELL] as const;
    const brightness = power(2, stops * (gain / 100 - 1));
    const colourShare = channels === 1 ? 0 : COLOUR_SHARE;
    return (pixels, { random }) => {
      const grain = normals(count, random);
      for (let channel = 0; channel < channels; channel++) {
        withWorkspace(() => {
          const [noise, linear] = [evenField(shape, 0), evenField(shape, 0)];
          wasm().addScaled(noise, grain, count, Math.sqrt(1 - colourShare));
          addSmoothNoise(noise, shape, COLOUR_CELL, Math.sqrt(colourShare / CELL_VARIANCE), random);
          wasm().lookUpFloats(pixels + channel, channels, linear, 1, count, light);
          wasm().sense(pixels + channel, channels, count, linear, noise, ...variance, brightness, tones, TONES);
        });
      }
    };
  },
};
