import type { ParameterSpec, ParameterValues } from '../../../../core/recipes/operator.js';
import { Random } from '../../../../core/util/random.js';
import type { ImageShape } from '../../image.js';
import type { Address } from '../../wasm/loops.js';
import { addOuterProduct, evenField, fieldOf } from './kernels/fields.js';
import { cos, direction, hypot, type Rgb, sin, toRadians } from './kernels/maths.js';
import { addField } from './kernels/paint.js';
import { NOISES } from './noise.js';
import { angle, LEVELS, POSITION, strength } from './parameters.js';
import type { PixelChange, PixelDefinition } from './types.js';
import { degrees, figure, place } from './words.js';

// A pattern is the same on every image. Its period is in pixels, unlike other lengths: what it upsets is a network's
// first filters, which are a few pixels wide at any image size.

const AMPLITUDE = strength('amplitude', LEVELS, [0, 16], [0, 128]);
const PERIOD: ParameterSpec = { name: 'period', unit: 'pixels', min: 2, max: 16, log: true, limits: [2, 256] };
const PHASE: ParameterSpec = { name: 'phase', unit: 'degrees', min: 0, max: 360 };
const COLOUR: ParameterSpec[] = [
  { name: 'hue', unit: 'degrees', min: 0, max: 360 },
  { name: 'colourfulness', unit: '%', min: 0, max: 100 },
];

/** The swing of each channel, from equal (grey) to opposed (pure colour). The largest is the amplitude. */
function channelSwings({ amplitude, hue, colourfulness }: ParameterValues, { channels }: ImageShape): Rgb {
  const tilt = channels === 1 ? 0 : toRadians(0.9 * colourfulness);
  const mix = [0, 120, 240].map((offset) => cos(tilt) + Math.SQRT2 * sin(tilt) * cos(toRadians(hue - offset)));
  const scale = amplitude / Math.max(...mix.map(Math.abs));
  return [mix[0] * scale, mix[1] * scale, mix[2] * scale];
}

/** Adds a field, cut off at ±1, in the colour and with the amplitude of the parameters. */
function addPattern(field: Address, parameters: ParameterValues, shape: ImageShape): PixelChange {
  const swings = channelSwings(parameters, shape);
  return (pixels) => addField(pixels, shape, field, swings, 1);
}

interface Wave {
  period: number;
  /** The direction of the stripes, and the phase at the top left pixel; both in degrees. */
  angle: number;
  phase: number;
}

/** The sum of plane waves of one height. Each splits into a row and a column term, which spares a cosine per pixel. */
function sumWaves(shape: ImageShape, waves: Wave[], waveHeight: number): Address {
  const field = evenField(shape, 0);
  for (const { period, angle, phase } of waves) {
    const [perRow, perColumn] = direction(angle).map((step) => (2 * Math.PI * step) / period);
    // cos(a − b) = cos a cos b + sin a sin b
    for (const wave of [cos, sin]) {
      addOuterProduct(
        field,
        shape,
        (x) => waveHeight * wave(perColumn * x),
        (y) => wave(perRow * y + toRadians(phase)),
      );
    }
  }
  return field;
}

function phrase(
  kind: string,
  { amplitude, period, hue, colourfulness }: ParameterValues,
  { channels }: Pick<ImageShape, 'channels'>,
  detail: string,
): string {
  const pair = ['red-cyan', 'blue-yellow', 'green-magenta'][Math.round(hue / 60) % 3];
  const colour = channels === 1 || colourfulness < 40 ? '' : `${pair} `;
  return `overlay ${amplitude > AMPLITUDE.max ? '' : 'faint '}${colour}${kind} (±${figure(amplitude)} levels, period ${figure(period)} px, ${detail})`;
}

const grating: PixelDefinition = {
  name: 'grating',
  parameters: [AMPLITUDE, PERIOD, angle(180), PHASE, ...COLOUR],
  resembles: NOISES,
  describe: (parameters, view) => phrase('stripes', parameters, view, `at ${degrees(parameters.angle)}`),
  prepare(parameters, shape) {
    const { period, angle, phase } = parameters;
    return addPattern(sumWaves(shape, [{ period, angle, phase }], 1), parameters, shape);
  },
};

const plaid: PixelDefinition = {
  name: 'plaid',
  parameters: [
    AMPLITUDE,
    PERIOD,
    angle(180),
    { name: 'crossing', unit: 'degrees', min: 20, max: 90 },
    PHASE,
    ...COLOUR,
  ],
  resembles: [...NOISES, 'jpeg_compression'],
  describe: (parameters, view) => phrase('crossed stripes', parameters, view, `at ${degrees(parameters.angle)}`),
  prepare(parameters, shape) {
    const { period, angle, crossing, phase } = parameters;
    const waves = [angle, angle + crossing].map((direction) => ({ period, angle: direction, phase }));
    return addPattern(sumWaves(shape, waves, Math.SQRT1_2), parameters, shape);
  },
};

const checker: PixelDefinition = {
  name: 'checker',
  parameters: [AMPLITUDE, PERIOD, angle(90), ...COLOUR],
  resembles: [...NOISES, 'pixelate', 'jpeg_compression'],
  describe: (parameters, view) => phrase('checks', parameters, view, `at ${degrees(parameters.angle)}`),
  prepare(parameters, shape) {
    // Two diagonal waves make a checkerboard, and cutting off their peaks squares its cells.
    const waves = [45, 135].map((turn) => ({
      period: parameters.period / Math.SQRT2,
      angle: parameters.angle + turn,
      phase: 0,
    }));
    return addPattern(sumWaves(shape, waves, 1.5), parameters, shape);
  },
};

const rings: PixelDefinition = {
  name: 'rings',
  parameters: [AMPLITUDE, PERIOD, ...POSITION, ...COLOUR],
  resembles: NOISES,
  describe: (parameters, view) => phrase('rings', parameters, view, `around the ${place(parameters.x, parameters.y)}`),
  prepare(parameters, shape) {
    const { period, x, y } = parameters;
    const side = Math.min(shape.width, shape.height);
    const [centreX, centreY] = [((x / 100 - 0.5) * shape.width) / side, ((y / 100 - 0.5) * shape.height) / side];
    const frequency = (2 * Math.PI * side) / period;
    const field = fieldOf(shape, (u, v) => cos(frequency * hypot(u - centreX, v - centreY)));
    return addPattern(field, parameters, shape);
  },
};

const WAVES = 16;

/** Noise in a narrow band of periods and directions: the spectrum of Gabor noise. */
const bandNoise: PixelDefinition = {
  name: 'band_noise',
  parameters: [
    AMPLITUDE,
    PERIOD,
    angle(180),
    { name: 'spread', unit: 'degrees either way', min: 0, max: 90 },
    { name: 'variant', unit: 'pattern number', min: 0, max: 255, integer: true },
    ...COLOUR,
  ],
  resembles: NOISES,
  describe: (parameters, view) =>
    phrase('ripples', parameters, view, `at ${degrees(parameters.angle)} ± ${figure(parameters.spread)}°`),
  prepare(parameters, shape) {
    const { period, angle, spread, variant } = parameters;
    const random = new Random('band_noise', Math.round(variant));
    const waves = Array.from({ length: WAVES }, (_, i) => ({
      period: period * random.between(0.88, 1.12),
      angle: angle + spread * ((2 * (i + random.next())) / WAVES - 1),
      phase: random.between(0, 360),
    }));
    return addPattern(sumWaves(shape, waves, Math.sqrt(2 / WAVES)), parameters, shape);
  },
};

export const patternOperators = [grating, plaid, checker, rings, bandNoise];
