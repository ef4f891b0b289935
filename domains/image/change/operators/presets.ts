// docs/reference/presets.md gives the reason for each range. A single step is not gated, so each must leave a picture labelable.
import type { OperatorSpec, Preset } from '../../../../core/recipes/operator.js';

type Ranges = Preset['operators'];

const everyday: Ranges = {
  scale: { change: [0, 25] },
  rotate: { angle: [-10, 10] },
  shift: { right: [-6, 6], down: [-6, 6] },
  perspective: { yaw: [-15, 15], pitch: [-15, 15] },
  exposure: { change: [-1.5, 1] },
  contrast: { change: [-35, 25] },
  shadow: { darkening: [0, 45], softness: [8, 80] },
  saturation: { change: [-40, 30] },
  colour_cast: { warmth: [-12, 12], tint: [-4, 4] },
  defocus_blur: { radius: [0, 1.2] },
  motion_blur: { length: [0, 3.5] },
  low_light: { stops: [0, 4], gain: [60, 100] },
  fog: { density: [0, 35], patchiness: [5, 20] },
  glare: { intensity: [0, 60], radius: [20, 40] },
  jpeg: { quality: [30, 100] },
  resample: { resolution: [60, 100], antialiasing: [50, 100] },
};

const camera: Ranges = {
  rotate: { angle: [-5, 5] },
  shift: { right: [-5, 5], down: [-5, 5] },
  perspective: { yaw: [-10, 10], pitch: [-10, 10] },
  lens_distortion: { barrel: [-5, 20] },
  exposure: { change: [-1.5, 1] },
  gamma: { gamma: [0.8, 1.25] },
  vignette: { darkening: [0, 50] },
  colour_cast: { warmth: [-12, 12], tint: [-5, 5] },
  colour_fringes: { shift: [-0.4, 0.4] },
  gaussian_blur: { sigma: [0, 0.5] },
  defocus_blur: { radius: [0, 1.2] },
  motion_blur: { length: [0, 3.5] },
  row_noise: { sigma: [0, 3] },
  low_light: { stops: [0, 5], gain: [70, 100] },
  jpeg: { quality: [40, 100] },
  sharpen: { amount: [0, 120], radius: [0.3, 0.8] },
};

const outdoor: Ranges = {
  rotate: { angle: [-5, 5] },
  exposure: { change: [-1.5, 1] },
  shadow: { darkening: [0, 55] },
  colour_cast: { warmth: [-12, 12], tint: [-3, 3] },
  defocus_blur: { radius: [0, 1.2] },
  motion_blur: { length: [0, 5] },
  low_light: { stops: [0, 5], gain: [70, 100] },
  fog: { density: [0, 55], patchiness: [5, 25] },
  snow: { flakes: [0, 100], size: [1, 2.2], depth: [3, 6] },
  rain: { streaks: [0, 140], depth: [3, 6] },
  frost: { density: [0, 40], branches: [12, 20] },
  spatter: { drops: [0, 25], defocus: [1, 4] },
  glare: { intensity: [0, 80], radius: [20, 40] },
  jpeg: { quality: [40, 100] },
};

const document: Ranges = {
  scale: { change: [-10, 5] },
  rotate: { angle: [-5, 5] },
  shift: { right: [-4, 4], down: [-4, 4] },
  perspective: { yaw: [-12, 12], pitch: [-20, 20] },
  exposure: { change: [-1.5, 0.5] },
  gamma: { gamma: [0.7, 1.4] },
  contrast: { change: [-45, 40] },
  shadow: { darkening: [0, 45] },
  colour_cast: { warmth: [-6, 12], tint: [-3, 3] },
  gaussian_blur: { sigma: [0, 0.3] },
  motion_blur: { length: [0, 1] },
  low_light: { stops: [0, 3], gain: [60, 100] },
  glare: { intensity: [0, 45] },
  jpeg: { quality: [30, 100] },
  resample: { resolution: [60, 100], antialiasing: [50, 100] },
};

const upload: Ranges = {
  zoom: { width: [0, 10], height: [0, 10] },
  scale: { change: [0, 30] },
  brightness: { change: [-20, 25] },
  contrast: { change: [-25, 30] },
  vignette: { darkening: [0, 45] },
  saturation: { change: [-90, 50] },
  colour_cast: { warmth: [-8, 8], tint: [-3, 3] },
  jpeg: { quality: [25, 100] },
  pixelate: { resolution: [60, 100] },
  resample: { resolution: [50, 100] },
  quantise: { step: [1, 16] },
  dither: { step: [1, 32] },
  sharpen: { amount: [0, 150], radius: [0.3, 1] },
};

const atOwnRanges = (names: string[]): Ranges => Object.fromEntries(names.map((name) => [name, {}]));

/** Stored runs and schedules search this space, so no operator may join or leave it. */
const all = atOwnRanges(
  [
    'zoom rotate shift',
    'brightness exposure gamma contrast vignette shadow',
    'saturation hue colour_cast colour_fringes colour_bleed',
    'gaussian_blur defocus_blur motion_blur zoom_blur glass_blur double_image',
    'gaussian_noise shot_noise speckle_noise impulse_noise film_grain row_noise',
    'fog snow rain frost spatter glare',
    'cutout sample_patch bars scattered_blocks',
    'jpeg pixelate resample quantise dither sharpen elastic interlace',
    'grating plaid checker rings band_noise',
  ].flatMap((family) => family.split(' ')),
);

const PRESETS: Record<string, Preset> = {
  everyday: { summary: 'ordinary photos, taken by hand and shared', operators: everyday },
  camera: { summary: 'a mounted camera, with the faults of its lens, sensor and encoder', operators: camera },
  outdoor: { summary: 'a camera in the open, in any weather and at any hour', operators: outdoor },
  document: { summary: 'pages that are scanned or photographed', operators: document },
  upload: { summary: 'pictures that are edited, resized and compressed on their way', operators: upload },
  all: { summary: 'a stress test with wide ranges and synthetic patterns', operators: all },
};

/** The user's own operators join each preset. */
export function imagePresets(own: OperatorSpec[]): Record<string, Preset> {
  const added = atOwnRanges(own.map(({ name }) => name));
  return Object.fromEntries(
    Object.entries(PRESETS).map(([name, { summary, operators }]) => [
      name,
      { summary, operators: { ...operators, ...added } },
    ]),
  );
}
