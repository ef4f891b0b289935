import type { Image, ImageView } from '../image.js';
import { resample, type Span } from './resize.js';

/** Python's `round`, which places torchvision's centre crop. */
export function roundHalfToEven(value: number): number {
  return Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

function centred(resized: number, kept: number, { cropRounding }: ImageView): Span {
  const spare = (resized - kept) / 2;
  return { resized, kept, offset: spare < 0 || cropRounding ? Math.trunc(spare) : roundHalfToEven(spare) };
}

function resizedSize({ width, height }: Image, { resize }: ImageView): [height: number, width: number] {
  if (resize === 'none') return [height, width];
  if (typeof resize !== 'number') return resize;
  const longer = Math.floor((resize * Math.max(width, height)) / Math.min(width, height));
  return width <= height ? [longer, resize] : [resize, longer];
}

function resizeAndCrop(image: Image, view: ImageView): Image {
  if (image.width === view.width && image.height === view.height && !view.resizeAll) return image;
  const [height, width] = resizedSize(image, view);
  return resample(image, centred(width, view.width, view), centred(height, view.height, view), view.interpolation);
}

/** Resizes, crops and converts the channels. An image that needs none of these is returned as it is. */
export function fitToView(image: Image, view: ImageView): Image {
  const fewestChannels = view.channels === 1 ? withChannels(image, 1) : image;
  return withChannels(resizeAndCrop(fewestChannels, view), view.channels);
}

/** Colour becomes grey by the ITU-R 601 weights. */
export function withChannels(image: Image, channels: 1 | 3): Image {
  if (image.channels === channels) return image;
  const pixels = image.width * image.height;
  const source = image.data;
  const data = new Uint8Array(pixels * channels);
  for (let pixel = 0, at = 0; pixel < pixels; pixel++, at += 3) {
    if (channels === 1) data[pixel] = 0.299 * source[at] + 0.587 * source[at + 1] + 0.114 * source[at + 2] + 0.5;
    else data[at] = data[at + 1] = data[at + 2] = source[pixel];
  }
  return { width: image.width, height: image.height, channels, data };
}
