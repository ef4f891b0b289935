import type { ParameterSpec, ParameterValues } from '../../../../core/recipes/operator.js';
import { type ImageShape, valueCount } from '../../image.js';
import { levelsAt } from '../../wasm/workspace.js';
import { evenField, fieldOf } from './kernels/fields.js';
import { coverage, direction } from './kernels/maths.js';
import { drawBox, paint } from './kernels/paint.js';
import { angle, LEVELS, OF_SIDE, POSITION, strength } from './parameters.js';
import type { PixelDefinition } from './types.js';
import { degrees, percent, place } from './words.js';

// SSIM does not know what a box hides. The areas are small enough that all four operators leave most of it in view.

const area = (max: number, limit: number): ParameterSpec => strength('area', '% of the image', [0, max], [0, limit]);
const SHADE: ParameterSpec = { name: 'shade', unit: LEVELS, min: 0, max: 255 };
const shadeName = (shade: number): string => (shade < 50 ? 'black' : shade > 205 ? 'white' : 'grey');

/** A box that always lies inside the frame: `x` and `y` share out the room around it. */
function placeBox(
  { area, x, y, aspect = 1 }: ParameterValues,
  { width, height }: ImageShape,
): [left: number, top: number, across: number, down: number] {
  const across = width * Math.sqrt((area / 100) * aspect);
  const down = height * Math.sqrt(area / 100 / aspect);
  return [((width - across) * x) / 100, ((height - down) * y) / 100, across, down];
}

const cutout: PixelDefinition = {
  name: 'cutout',
  parameters: [
    area(10, 25),
    ...POSITION,
    { name: 'aspect', unit: 'width to height', min: 0.25, max: 4, log: true },
    SHADE,
  ],
  resembles: ['spatter'],
  describe: ({ area, x, y, shade }) =>
    `hide ${percent(area)} of the image behind a ${shadeName(shade)} box at the ${place(x, y)}`,
  prepare(parameters, shape) {
    const mask = evenField(shape, 0);
    drawBox(mask, shape, ...placeBox(parameters, shape));
    const colour = [parameters.shade, parameters.shade, parameters.shade] as const;
    return (pixels) => paint(pixels, shape, mask, colour, 1);
  },
};

const samplePatch: PixelDefinition = {
  name: 'sample_patch',
  borrows: true,
  parameters: [area(10, 50), ...POSITION],
  resembles: ['spatter'],
  describe: ({ area, x, y }) => `paste a patch of another image over ${percent(area)} at the ${place(x, y)}`,
  prepare(parameters, shape) {
    const { width, height, channels } = shape;
    const [left, top, across, down] = placeBox(parameters, shape);
    // The patch comes from the donor's middle, where its subject usually is.
    const offset = (Math.round((height - down) / 2 - top) * width + Math.round((width - across) / 2 - left)) * channels;
    return (address, { donor }) => {
      const { data } = donor();
      const pixels = levelsAt(address, valueCount(shape));
      for (let y = Math.floor(top); y < Math.min(height, top + down); y++) {
        for (let x = Math.floor(left); x < Math.min(width, left + across); x++) {
          const share = coverage(y, top, top + down) * coverage(x, left, left + across);
          for (let at = (y * width + x) * channels, end = at + channels; at < end; at++) {
            pixels[at] += (data[at + offset] - pixels[at]) * share;
          }
        }
      }
    };
  },
};

const bars: PixelDefinition = {
  name: 'bars',
  parameters: [
    area(10, 50),
    { name: 'spacing', unit: OF_SIDE, min: 12, max: 50, log: true, limits: [2, 100] },
    angle(180),
    SHADE,
  ],
  resembles: ['spatter'],
  describe: ({ area, angle, shade }) =>
    `hide ${percent(area)} of the image behind ${shadeName(shade)} bars at ${degrees(angle)}`,
  prepare({ area, spacing, angle, shade }, shape) {
    const side = Math.min(shape.width, shape.height);
    const [cos, sin] = direction(angle);
    const period = (side * spacing) / 100;
    const thickness = (period * area) / 100;
    /** The width of bar passed on the way from the centre to `distance`. */
    const passed = (distance: number): number => {
      const periods = Math.floor(distance / period);
      return periods * thickness + Math.min(thickness, distance - periods * period);
    };
    const mask = fieldOf(shape, (x, y) => {
      const distance = (y * cos - x * sin) * side + period / 2;
      return passed(distance + 0.5) - passed(distance - 0.5);
    });
    const colour = [shade, shade, shade] as const;
    return (pixels) => paint(pixels, shape, mask, colour, 1);
  },
};

const BLOCKS = 12;

const scatteredBlocks: PixelDefinition = {
  name: 'scattered_blocks',
  parameters: [area(6, 50), SHADE],
  resembles: ['spatter', 'impulse_noise'],
  describe: ({ area, shade }) => `hide ${percent(area)} of the image behind small ${shadeName(shade)} blocks`,
  prepare({ area, shade }, shape) {
    const { width, height } = shape;
    const side = Math.sqrt((width * height * area) / 100 / BLOCKS);
    const colour = [shade, shade, shade] as const;
    return (pixels, { random }) => {
      const mask = evenField(shape, 0);
      for (let block = 0; block < BLOCKS; block++) {
        drawBox(mask, shape, random.next() * width - side / 2, random.next() * height - side / 2, side, side);
      }
      paint(pixels, shape, mask, colour, 1);
    };
  },
};

export const occlusionOperators = [cutout, samplePatch, bars, scatteredBlocks];
