import type { ParameterValues, Step } from '../core/recipes/operator.js';

const chain = (steps: Record<string, ParameterValues>): Step[] =>
  Object.entries(steps).map(([operator, parameters]) => ({ operator, parameters }));

/** Recipes of 2 to 4 operators from every family but patterns, which albumentations lacks. */
export const CHAINS: Step[][] = [
  chain({ brightness: { change: 25 }, contrast: { change: -30 }, gamma: { gamma: 1.25 } }),
  chain({
    rotate: { angle: 9 },
    shift: { right: 5, down: -4 },
    gaussian_blur: { sigma: 1.5 },
    gaussian_noise: { sigma: 8 },
  }),
  chain({ zoom: { width: 8, height: 8 }, hue: { turn: 12 }, jpeg: { quality: 45 } }),
  chain({ defocus_blur: { radius: 3 }, brightness: { change: -20 } }),
  chain({ motion_blur: { length: 10, angle: 30 }, colour_cast: { warmth: 8, tint: -3 } }),
  chain({ zoom_blur: { zoom: 12 }, impulse_noise: { share: 1 } }),
  chain({ rain: { streaks: 50, length: 18, angle: 100 }, contrast: { change: -20 } }),
  chain({ spatter: { drops: 30, size: 5, muddiness: 100 }, gaussian_noise: { sigma: 5 } }),
  chain({ cutout: { area: 6, x: 30, y: 60, aspect: 1, shade: 0 }, quantise: { step: 16 } }),
  chain({ resample: { resolution: 60, antialiasing: 0 }, sharpen: { amount: 100, radius: 1 }, jpeg: { quality: 70 } }),
  chain({ pixelate: { resolution: 70 }, saturation: { change: -40 } }),
  chain({ elastic: { shift: 1, size: 20 }, colour_fringes: { shift: 1.5 } }),
];
