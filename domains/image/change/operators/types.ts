import type { OperatorSpec, ParameterValues } from '../../../../core/recipes/operator.js';
import type { Random } from '../../../../core/util/random.js';
import type { Image, ImageShape } from '../../image.js';
import type { Address } from '../../wasm/loops.js';
import type { Motion } from './kernels/move.js';

/** The common corruptions of Hendrycks and Dietterich (2019), which `resembles` refers to. */
export const CORRUPTION_NAMES = [
  'gaussian_noise',
  'shot_noise',
  'impulse_noise',
  'speckle_noise',
  'defocus_blur',
  'glass_blur',
  'motion_blur',
  'zoom_blur',
  'gaussian_blur',
  'snow',
  'frost',
  'fog',
  'brightness',
  'spatter',
  'contrast',
  'elastic_transform',
  'pixelate',
  'jpeg_compression',
  'saturate',
] as const;

export type CorruptionName = (typeof CORRUPTION_NAMES)[number];

export interface SampleContext {
  /** Seeded by the sample and the operator's name. Draw in an order that no parameter alters. */
  random: Random;
  /** Another sample, in the shape of this one. */
  donor: () => Image;
}

/** Changes one image of the workspace in place. What it reserves is freed when it returns. */
export type PixelChange = (pixels: Address, sample: SampleContext) => void;

/** What an operator's own file says of it. Its family is given by the list in index.ts. */
interface Definition extends Omit<OperatorSpec, 'family'> {
  resembles: CorruptionName[];
  /** A phrase in the imperative and in lower case, such as "rotate 8° clockwise". */
  describe(parameters: ParameterValues, view: Pick<ImageShape, 'channels'>): string;
  /** It has no meaning on a grey image, and leaves one as it is. */
  needsColour?: boolean;
  /** It may ask for a donor. */
  borrows?: boolean;
}

export interface PixelDefinition extends Definition {
  /** Called for each shape in a batch, so often for each picture. What it reserves lasts for that shape's pictures. */
  prepare(parameters: ParameterValues, shape: ImageShape): PixelChange;
}

export interface GeometryDefinition extends Definition {
  /** The part of the motion that this operator alone sets. */
  motion(parameters: ParameterValues): Partial<Motion>;
}

export type ImageOperator = (PixelDefinition | GeometryDefinition) & OperatorSpec;
