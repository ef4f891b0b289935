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
}

export const BORDERS = ['mirror', 'edge', 'wrap', 'black', 'grey', 'white'] as const;
export type Border = (typeof BORDERS)[number];

/** How a picture of any size becomes a model's input pixels. */
export interface ImageView extends ImageShape {
  /**
   * The size before the centre crop: a number scales the shorter side to it, a pair is `[height, width]` whatever
   * the aspect ratio. A picture that already has the input's width and height is left as it is.
   */
  resize: number | [number, number];
  interpolation: 'nearest' | 'bilinear' | 'bicubic' | 'lanczos';
  /** What comes into view when the picture moves. Default: `mirror`. */
  border?: Border;
}
