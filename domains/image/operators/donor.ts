import { type Image, type ImageShape, valueCount } from '../image.js';

/** For each of `size` pixels, the nearest of the donor's, about the centres of both. */
function nearest(size: number, donorSize: number, step: number): Int32Array {
  return new Int32Array(size).map((_, i) => Math.floor(donorSize / 2 + (i + 0.5 - size / 2) * step));
}

/** The donor, scaled to cover the shape and cropped about its centre. Both have the channels of one view. */
export function fitDonor(donor: Image, shape: ImageShape): Image {
  const { width, height, channels } = shape;
  if (donor.width === width && donor.height === height) return donor;
  const step = Math.min(donor.width / width, donor.height / height);
  const columns = nearest(width, donor.width, step);
  const data = new Uint8Array(valueCount(shape));
  let at = 0;
  for (const row of nearest(height, donor.height, step)) {
    for (let x = 0; x < width; x++) {
      const from = (row * donor.width + columns[x]) * channels;
      for (let channel = 0; channel < channels; channel++) data[at++] = donor.data[from + channel];
    }
  }
  return { width, height, channels, data };
}
