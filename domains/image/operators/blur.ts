import { createConvolution, discKernel, echoKernel, lineKernel } from './kernels/convolve.js';
import { displace, noDisplacement, radialDisplacement } from './kernels/displace.js';
import { fillNormal } from './kernels/fields.js';
import { createGaussian, inPlace } from './kernels/separable.js';
import { angle, OF_SIDE, strength, toPixels, toRadians } from './parameters.js';
import type { CorruptionName, PixelOperator } from './types.js';
import { figure, ofSide, percent } from './words.js';

/** Training on one blur helps with the others. */
export const BLURS: CorruptionName[] = ['gaussian_blur', 'defocus_blur', 'glass_blur', 'motion_blur', 'zoom_blur'];

const gaussianBlur: PixelOperator = {
  name: 'gaussian_blur',
  family: 'blur',
  parameters: [strength('sigma', OF_SIDE, 4.5)],
  resembles: BLURS,
  describe: ({ sigma }) => `blur by ${ofSide(sigma)}`,
  prepare: ({ sigma }, shape) => inPlace(createGaussian(shape, toPixels(sigma, shape))),
};

const defocusBlur: PixelOperator = {
  name: 'defocus_blur',
  family: 'blur',
  parameters: [strength('radius', OF_SIDE, 8)],
  resembles: BLURS,
  describe: ({ radius }) => `defocus with a radius of ${ofSide(radius)}`,
  prepare: ({ radius }, shape) => createConvolution(discKernel(toPixels(radius, shape)), shape),
};

const motionBlur: PixelOperator = {
  name: 'motion_blur',
  family: 'blur',
  parameters: [strength('length', OF_SIDE, 25), angle(180)],
  resembles: BLURS,
  describe: ({ length, angle }) => `add motion blur of ${ofSide(length)} at ${figure(angle)}°`,
  prepare: ({ length, angle }, shape) =>
    createConvolution(lineKernel(toPixels(length, shape), toRadians(angle)), shape),
};

function average(pixels: Uint8ClampedArray, other: Uint8ClampedArray, roundUp: number): void {
  for (let i = 0; i < pixels.length; i++) pixels[i] = (pixels[i] + other[i] + roundUp) >> 1;
}

const zoomBlur: PixelOperator = {
  name: 'zoom_blur',
  family: 'blur',
  parameters: [strength('zoom', '%', 36)],
  resembles: BLURS,
  describe: ({ zoom }) => `blur by zooming in ${percent(zoom)} during the shot`,
  prepare({ zoom }, shape) {
    // Each pass doubles the number of copies; there are enough for them to lie about a pixel apart at the edge.
    const passes = Math.max(2, Math.ceil(Math.log2(Math.max(shape.width, shape.height) / 8)));
    const field = radialDisplacement(shape, 1);
    const zoomed = new Uint8ClampedArray(shape.width * shape.height * shape.channels);
    return (pixels) => {
      for (let pass = 0; pass < passes; pass++) {
        displace(pixels, zoomed, shape, field, (1 + zoom / 100) ** -(2 ** pass / (2 ** passes - 1)) - 1);
        // Halves round up and down in turn, or the passes would brighten the image.
        average(pixels, zoomed, pass & 1);
      }
    };
  },
};

const glassBlur: PixelOperator = {
  name: 'glass_blur',
  family: 'blur',
  parameters: [strength('scatter', OF_SIDE, 4)],
  resembles: [...BLURS, 'elastic_transform', 'pixelate'],
  describe: ({ scatter }) => `look through frosted glass that scatters by ${ofSide(scatter)}`,
  prepare({ scatter }, shape) {
    const field = noDisplacement(shape);
    const source = new Uint8ClampedArray(shape.width * shape.height * shape.channels);
    return (pixels, { random }) => {
      fillNormal(field.x, random);
      fillNormal(field.y, random);
      source.set(pixels);
      displace(source, pixels, shape, field, toPixels(scatter, shape));
    };
  },
};

const doubleImage: PixelOperator = {
  name: 'double_image',
  family: 'blur',
  parameters: [strength('distance', OF_SIDE, 14), angle(360)],
  resembles: BLURS,
  describe: ({ distance, angle }) => `add a ghost image ${ofSide(distance)} away at ${figure(angle)}°`,
  prepare({ distance, angle }, shape) {
    const [pixels, radians] = [toPixels(distance, shape), toRadians(angle)];
    return createConvolution(echoKernel(pixels * Math.cos(radians), pixels * Math.sin(radians), 0.45), shape);
  },
};

export const blurOperators = [gaussianBlur, defocusBlur, motionBlur, zoomBlur, glassBlur, doubleImage];
