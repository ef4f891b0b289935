import { chunks, range, sum } from '../../../../core/util/arrays.js';
import { UserError } from '../../../../core/util/errors.js';
import { Random } from '../../../../core/util/random.js';
import type { Image } from '../../image.js';
import { defocusBlur, gaussianBlur, glassBlur, motionBlur, zoomBlur } from './blur.js';
import { contrast, jpegCompression, pixelate, saturate, throughJpeg } from './digital.js';
import { elasticTransform } from './elastic.js';
import { frost } from './frost.js';
import { gaussianNoise, impulseNoise, shotNoise, speckleNoise } from './noise.js';
import { toImage, toRaster } from './raster.js';
import { type Corrupt, sizingOf } from './setting.js';
import { spatter } from './spatter.js';
import { brightness, fog, snow } from './weather.js';

/** The 15 main corruptions, each with AlexNet's mean error on it in ImageNet-C. */
const MAIN: { name: string; corrupt: Corrupt; alexNetError: number }[] = [
  { name: 'gaussian_noise', corrupt: gaussianNoise, alexNetError: 0.886428 },
  { name: 'shot_noise', corrupt: shotNoise, alexNetError: 0.894468 },
  { name: 'impulse_noise', corrupt: impulseNoise, alexNetError: 0.92264 },
  { name: 'defocus_blur', corrupt: defocusBlur, alexNetError: 0.81988 },
  { name: 'glass_blur', corrupt: glassBlur, alexNetError: 0.826268 },
  { name: 'motion_blur', corrupt: motionBlur, alexNetError: 0.785948 },
  { name: 'zoom_blur', corrupt: zoomBlur, alexNetError: 0.79836 },
  { name: 'snow', corrupt: snow, alexNetError: 0.866816 },
  { name: 'frost', corrupt: frost, alexNetError: 0.826572 },
  { name: 'fog', corrupt: fog, alexNetError: 0.819324 },
  { name: 'brightness', corrupt: brightness, alexNetError: 0.564592 },
  { name: 'contrast', corrupt: contrast, alexNetError: 0.853204 },
  { name: 'elastic_transform', corrupt: elasticTransform, alexNetError: 0.646056 },
  { name: 'pixelate', corrupt: pixelate, alexNetError: 0.71784 },
  { name: 'jpeg_compression', corrupt: jpegCompression, alexNetError: 0.6065 },
];
const ALEXNET_CLEAN_ERROR = 0.435;

const ALL = [
  ...MAIN,
  { name: 'speckle_noise', corrupt: speckleNoise },
  { name: 'gaussian_blur', corrupt: gaussianBlur },
  { name: 'spatter', corrupt: spatter },
  { name: 'saturate', corrupt: saturate },
];

export const CORRUPTIONS = ALL.map(({ name }, i) => ({ name, main: i < MAIN.length }));
export const SEVERITIES: readonly number[] = [1, 2, 3, 4, 5];

/** ImageNet-C is stored as JPEG, which is part of what its figures measure. */
const STORAGE_QUALITY = 85;
/** Enough to keep the JPEG threads busy, and few enough to bound memory. */
const IMAGES_AT_ONCE = 16;

/** Each result depends only on its own image and seed. */
export async function corruptImages(
  images: Image[],
  name: string,
  severity: number,
  seeds: number[],
): Promise<Image[]> {
  const corruption = ALL.find((entry) => entry.name === name);
  if (!corruption) {
    throw new UserError(`There is no corruption "${name}". Use one of: ${ALL.map((entry) => entry.name).join(', ')}.`);
  }

  const corruptOne = async (image: Image, seed: number): Promise<Image> => {
    const setting = { ...sizingOf(image), severity, random: new Random(seed, name, severity) };
    const result = toImage(await corruption.corrupt(toRaster(image), setting));
    return setting.tier === 'large' ? throughJpeg(result, STORAGE_QUALITY) : result;
  };
  const results: Image[] = [];
  for (const group of chunks(range(images.length), IMAGES_AT_ONCE)) {
    results.push(...(await Promise.all(group.map((i) => corruptOne(images[i], seeds[i])))));
  }
  return results;
}

/**
 * mCE and relative mCE in per cent, where AlexNet scores 100. They hold only for the 1,000 ImageNet classes at 224 px.
 * Errors are shares from 0 to 1, each the mean over the five severities; all 15 main corruptions are needed.
 */
export function corruptionErrors(
  errorByCorruption: Record<string, number>,
  cleanError: number,
): { mce: number; relativeMce: number } {
  const meanRatio = (base: number, alexNetBase: number): number =>
    (100 * sum(MAIN.map(({ name, alexNetError }) => (errorByCorruption[name] - base) / (alexNetError - alexNetBase)))) /
    MAIN.length;
  return { mce: meanRatio(0, 0), relativeMce: meanRatio(cleanError, ALEXNET_CLEAN_ERROR) };
}
