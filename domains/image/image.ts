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
}

export const BORDERS = ['mirror', 'edge', 'wrap', 'black', 'grey', 'white'] as const;
export type Border = (typeof BORDERS)[number];

export const INTERPOLATIONS = ['nearest', 'bilinear', 'bicubic', 'lanczos'] as const;
export type Interpolation = (typeof INTERPOLATIONS)[number];

/** How a picture of any size becomes a sample, and the sample a model's input pixels. */
export interface ImageView extends ImageShape {
  /**
   * Samples are whole pictures whose shorter side is at most this, and are resized and cropped after they are changed.
   * Without it, samples are the input pixels themselves.
   */
  working?: number;
  /**
   * The size before the centre crop: a number scales the shorter side to it, a pair is `[height, width]` whatever
   * the aspect ratio, and `none` crops the picture at its own size.
   */
  resize: number | [number, number] | 'none';
  /** Where a crop leaves an odd number of pixels: Hugging Face rounds its start down, and torchvision to even. */
  cropRounding?: 'down';
  /** Without it, a picture that has the input's width and height is taken to be cropped already. */
  resizeAll?: boolean;
  interpolation: Interpolation;
  /** A hash of what the model's own files said about its input, by which a replay tells a model that says otherwise. */
  ownSettings?: string;
  /** What comes into view when the picture moves. Default: `mirror`. */
  border?: Border;
}
