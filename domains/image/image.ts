import { z } from 'zod';
import { LIMITS } from '../../core/config/limits.js';
import type { Placement } from '../../core/samples/geometry.js';

export interface ImageShape {
  width: number;
  height: number;
  /** Grey or RGB. Alpha is flattened when an image is read. */
  channels: 1 | 3;
}

export const pixelCount = ({ width, height }: ImageShape): number => width * height;

export const valueCount = ({ width, height, channels }: ImageShape): number => width * height * channels;

/** 8-bit pixels, row by row, channels interleaved. */
export interface Image extends ImageShape {
  data: Uint8Array;
  /** These are a model's input pixels already, so its resize and crop are left out. */
  isInput?: true;
  /** Where the sample lies in such input pixels. */
  placement?: Placement;
}

export const BORDERS = ['mirror', 'edge', 'wrap', 'black', 'grey', 'white'] as const;
export type Border = (typeof BORDERS)[number];

/** All but `opencv` are Pillow's. That one is INTER_LINEAR, which does not smooth a reduction. */
export const INTERPOLATIONS = ['nearest', 'bilinear', 'bicubic', 'lanczos', 'opencv'] as const;
export type Interpolation = (typeof INTERPOLATIONS)[number];

export const LETTERBOX_PLACES = ['top-left', 'centre'] as const;

/** SSIM needs a whole 7 x 7 window. */
export const SIDE = { min: 7, max: LIMITS.inputSide };

const sideUpTo = (most: number) => z.number().int().min(SIDE.min).max(most);
export const side = sideUpTo(SIDE.max);
const resized = sideUpTo(2 * SIDE.max);

export const keepRatioSchema = z.object({ longest: resized, multiple: z.number().int().positive() });

/** How a picture of any size becomes a sample, and the sample a model's input pixels. */
export const viewSchema = z.object({
  width: side,
  height: side,
  channels: z.literal([1, 3]),
  /**
   * Samples are whole pictures whose shorter side is at most this, and are resized and cropped after they are changed.
   * Without it, samples are the input pixels themselves.
   */
  working: resized.optional(),
  /**
   * The size before the centre crop: a number scales the shorter side to it, a pair is `[height, width]` whatever
   * the aspect ratio, and `none` crops the picture at its own size.
   */
  resize: z.union([resized, z.tuple([resized, resized]), z.literal('none')]),
  /** In place of that: the whole picture is scaled to fit, and the rest of the input is filled with one level. */
  letterbox: z.object({ place: z.enum(LETTERBOX_PLACES), fill: z.number().int().min(0).max(255) }).optional(),
  /** The model does its own resizing, and gets each sample at the size that it has. */
  whole: z.literal(true).optional(),
  /**
   * The input's size follows the picture, as DETR's does: its shorter side goes to `width`, or to less where the longer
   * would pass `longest`, and each side is rounded down to a `multiple`.
   */
  keepRatio: keepRatioSchema.optional(),
  /** The truth has places in the picture, so a change has to say what it moves and covers. */
  located: z.literal(true).optional(),
  /** Where a crop leaves an odd number of pixels: Hugging Face rounds its start down, and torchvision to even. */
  cropRounding: z.literal('down').optional(),
  /** Without it, a picture that has the input's width and height is taken to be cropped already. */
  resizeAll: z.boolean().optional(),
  interpolation: z.enum(INTERPOLATIONS),
  /** A hash of what the model's own files said about its input, by which a replay tells a model that says otherwise. */
  ownSettings: z.string().optional(),
  /** What comes into view when the picture moves. Default: `mirror`. */
  border: z.enum(BORDERS).optional(),
});

export type ImageView = z.output<typeof viewSchema>;
