import type { Image, ImageShape } from '../../image.js';
import { resample, type Span } from '../../preprocess/resize.js';

/** The donor, scaled to cover the shape and cropped about its centre. Both have the channels of one view. */
export function fitDonor(donor: Image, { width, height }: ImageShape): Image {
  const scale = Math.max(width / donor.width, height / donor.height);
  const middle = (side: number, kept: number): Span => {
    const resized = Math.round(side * scale);
    return { resized, kept, offset: (resized - kept) >> 1 };
  };
  return resample(donor, middle(donor.width, width), middle(donor.height, height), 'bilinear');
}
