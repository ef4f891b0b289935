import { pixelCount, valueCount } from '../../image.js';
import { wasm } from '../../wasm/loops.js';
import { reserve, withWorkspace } from '../../wasm/workspace.js';
import { createConvolution, discKernel, echoKernel, lineKernel } from './kernels/convolve.js';
import { displace, radialDisplacement } from './kernels/displace.js';
import { normals } from './kernels/fields.js';
import { power } from './kernels/maths.js';
import { filterInPlace, gaussianChain } from './kernels/separable.js';
import { angle, OF_SIDE, strength, toPixels } from './parameters.js';
import type { CorruptionName, PixelDefinition } from './types.js';
import { degrees, ofSide, percent } from './words.js';

/** Training on one blur helps with the others. */
export const BLURS: CorruptionName[] = ['gaussian_blur', 'defocus_blur', 'glass_blur', 'motion_blur', 'zoom_blur'];

const gaussianBlur: PixelDefinition = {
  name: 'gaussian_blur',
  parameters: [strength('sigma', OF_SIDE, [0, 4.5], [0, 25])],
  resembles: BLURS,
  describe: ({ sigma }) => `blur by ${ofSide(sigma)}`,
  prepare: ({ sigma }, shape) => filterInPlace(shape, (size) => gaussianChain(size, toPixels(sigma, shape))),
};

const defocusBlur: PixelDefinition = {
  name: 'defocus_blur',
  parameters: [strength('radius', OF_SIDE, [0, 8], [0, 20])],
  resembles: BLURS,
  describe: ({ radius }) => `defocus with a radius of ${ofSide(radius)}`,
  prepare: ({ radius }, shape) => createConvolution(discKernel(toPixels(radius, shape)), shape),
};

const motionBlur: PixelDefinition = {
  name: 'motion_blur',
  parameters: [strength('length', OF_SIDE, [0, 25], [0, 60]), angle(180)],
  resembles: BLURS,
  describe: ({ length, angle }) => `add motion blur of ${ofSide(length)} at ${degrees(angle)}`,
  prepare: ({ length, angle }, shape) => createConvolution(lineKernel(toPixels(length, shape), angle), shape),
};

const zoomBlur: PixelDefinition = {
  name: 'zoom_blur',
  parameters: [strength('zoom', '%', [0, 36], [0, 100])],
  resembles: BLURS,
  describe: ({ zoom }) => `blur by zooming in ${percent(zoom)} during the shot`,
  prepare({ zoom }, shape) {
    // Each pass doubles the number of copies; there are enough for them to lie about a pixel apart at the edge.
    let passes = 2;
    while (8 << passes < Math.max(shape.width, shape.height)) passes++;
    const field = radialDisplacement(shape);
    return (pixels) => {
      const zoomed = reserve(valueCount(shape));
      for (let pass = 0; pass < passes; pass++) {
        const scale = power(1 + zoom / 100, -(1 << pass) / ((1 << passes) - 1)) - 1;
        withWorkspace(() => displace(pixels, shape, field, scale, zoomed));
        // Halves round up and down in turn, or the passes would brighten the image.
        wasm().average(pixels, zoomed, valueCount(shape), pass & 1);
      }
    };
  },
};

const glassBlur: PixelDefinition = {
  name: 'glass_blur',
  synthetic: true,
  parameters: [strength('scatter', OF_SIDE, [0, 4], [0, 10])],
  resembles: [...BLURS, 'elastic_transform', 'pixelate'],
  describe: ({ scatter }) => `look through frosted glass that scatters by ${ofSide(scatter)}`,
  prepare:
    ({ scatter }, shape) =>
    (pixels, { random }) => {
      const field = { x: normals(pixelCount(shape), random), y: normals(pixelCount(shape), random) };
      displace(pixels, shape, field, toPixels(scatter, shape));
    },
};

const doubleImage: PixelDefinition = {
  name: 'double_image',
  parameters: [strength('distance', OF_SIDE, [0, 14], [0, 50]), angle(360)],
  resembles: BLURS,
  describe: ({ distance, angle }) => `add a ghost image ${ofSide(distance)} away at ${degrees(angle)}`,
  prepare: ({ distance, angle }, shape) => createConvolution(echoKernel(toPixels(distance, shape), angle, 0.45), shape),
};

export const blurOperators = [gaussianBlur, defocusBlur, motionBlur, zoomBlur, glassBlur, doubleImage];
