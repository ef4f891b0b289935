// The picture that recipes change: the whole of it, before a model's own resize and crop.

import type { Image, ImageView } from '../image.js';
import { SIDE } from '../image.js';
import { fitToView, withChannels } from './fit.js';
import { resample, resized, type Span } from './resize.js';

/** A picture may have the area of so many squares of the working size. A longer one gets a smaller shorter side. */
const MOST_SQUARES = 8;
/** Two 32-bit numbers before a stored picture's pixels: its width and its height. */
const HEADER_BYTES = 8;

type Size = Pick<Image, 'width' | 'height'>;

/** Twice the input leaves usual photos as they are, and makes the model's resize of a larger one a real reduction. */
export function workingSide({ width, height, resize }: ImageView): number {
  return Math.max(2 * width, 2 * height, ...(resize === 'none' ? [] : [resize].flat()));
}

/** A model that resizes without smoothing would lose its aliasing to a smooth first step. */
const firstInterpolation = ({ interpolation }: ImageView): 'nearest' | 'lanczos' =>
  interpolation === 'nearest' ? 'nearest' : 'lanczos';

/** The middle of a picture. As many pixels go on either side, so that the model's crop falls where it would. */
function middleOf(image: Image, working: number): Image {
  const span = (side: number): Span => {
    const offset = Math.max(0, Math.floor((side - working) / 2));
    return { resized: side, offset, kept: side - 2 * offset };
  };
  return resample(image, span(image.width), span(image.height), 'nearest');
}

function workingSizeOf({ width, height }: Size, working: number): Size {
  const [shorter, area] = [Math.min(width, height), MOST_SQUARES * working ** 2];
  const scale = Math.max(SIDE.min / shorter, Math.min(1, working / shorter, Math.sqrt(area / (width * height))));
  const scaled = (side: number): number => Math.floor(Math.min(side * scale + 1e-9, area / SIDE.min));
  return { width: scaled(width), height: scaled(height) };
}

function withinWorkingSize(image: Image, working: number, view: ImageView): Image {
  // A model that does not resize has to see the pixels at their own size.
  if (view.resize === 'none' && Math.min(image.width, image.height) >= SIDE.min) return middleOf(image, working);
  const { width, height } = workingSizeOf(image, working);
  return resized(image, width, height, firstInterpolation(view));
}

/** The size to which a decoder may reduce a picture by itself. Null where the view needs every pixel. */
export function reducedSize(size: Size, view: ImageView): Size | null {
  if (view.working === undefined || view.resize === 'none' || firstInterpolation(view) === 'nearest') return null;
  return workingSizeOf(size, view.working);
}

/** A picture from the user's data as a sample of the view. */
export function sampleOf(image: Image, view: ImageView): Image {
  if (view.working === undefined) return fitToView(image, view);
  const fewestChannels = view.channels === 1 ? withChannels(image, 1) : image;
  return withChannels(withinWorkingSize(fewestChannels, view.working, view), view.channels);
}

/** What `sampleOf` depends on. */
export function ingestKey(view: ImageView): unknown {
  const { working, channels } = view;
  return working === undefined || view.resize === 'none'
    ? view
    : { working, channels, interpolation: firstInterpolation(view) };
}

/** A picture that was a sample once, such as a collection's, as a sample of the view. It is not cropped twice. */
export function refit(image: Image, view: ImageView): Image {
  return sampleOf(image, { ...view, resizeAll: false });
}

/** The pixels that the model gets for a sample. */
export function inputOf(sample: Image, view: ImageView): Image {
  return view.working === undefined || view.whole || sample.isInput ? sample : fitToView(sample, view);
}

export const asInput = (image: Image): Image => ({ ...image, isInput: true });

export function storedBytes({ width, height, data }: Image, view: ImageView): Uint8Array {
  if (view.working === undefined) return data;
  const bytes = Buffer.allocUnsafe(HEADER_BYTES + data.length);
  bytes.writeUInt32LE(width, 0);
  bytes.writeUInt32LE(height, 4);
  bytes.set(data, HEADER_BYTES);
  return bytes;
}

export function storedSample(bytes: Uint8Array, { width, height, channels, working }: ImageView): Image {
  if (working === undefined) return { width, height, channels, data: bytes };
  // No side reaches 2²⁴.
  const sideAt = (at: number): number => bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16);
  const data = new Uint8Array(bytes.buffer, bytes.byteOffset + HEADER_BYTES, bytes.length - HEADER_BYTES);
  return { width: sideAt(0), height: sideAt(4), channels, data };
}
