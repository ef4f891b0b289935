import type { Placement, Size } from '../../../core/samples/geometry.js';
import type { Image, ImageShape, ImageView } from '../image.js';
import { resample, resized, type Span } from './resize.js';

type KeptRatio = NonNullable<ImageView['keepRatio']>;

/** Python's `round`, which places torchvision's centre crop. */
export function roundHalfToEven(value: number): number {
  return Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

function centred(resized: number, kept: number, { cropRounding }: ImageView): Span {
  const spare = (resized - kept) / 2;
  return { resized, kept, offset: spare < 0 || cropRounding ? Math.trunc(spare) : roundHalfToEven(spare) };
}

function resizedSize({ width, height }: ImageShape, view: ImageView): [height: number, width: number] {
  const { resize } = view;
  if (resize === 'none' || (width === view.width && height === view.height && !view.resizeAll)) return [height, width];
  if (typeof resize !== 'number') return resize;
  const longer = Math.floor((resize * Math.max(width, height)) / Math.min(width, height));
  return width <= height ? [longer, resize] : [resize, longer];
}

/** In the steps that Transformers takes, since a pixel more or less moves a model's position encodings. */
function wholeSpans({ width, height }: ImageShape, side: number, { longest, multiple }: KeptRatio): [Span, Span] {
  const [shorter, longer] = [Math.min(width, height), Math.max(width, height)];
  const exact = (longer / shorter) * side > longest ? (longest * shorter) / longer : side;
  const short = Math.max(1, roundHalfToEven(exact));
  const long = short === shorter ? longer : Math.floor((exact * longer) / shorter);
  const span = (length: number): Span => {
    const kept = Math.max(multiple, length - (length % multiple));
    return { resized: kept, kept, offset: 0 };
  };
  return width < height ? [span(short), span(long)] : [span(long), span(short)];
}

function spansOf(image: ImageShape, view: ImageView): [across: Span, down: Span] {
  if (view.keepRatio) return wholeSpans(image, view.width, view.keepRatio);
  if (!view.letterbox) {
    const [height, width] = resizedSize(image, view);
    return [centred(width, view.width, view), centred(height, view.height, view)];
  }
  const scale = Math.min(view.width / image.width, view.height / image.height);
  const isCentred = view.letterbox.place === 'centre';
  const span = (side: number, kept: number): Span => {
    // YOLOX truncates, and Ultralytics rounds.
    const resized = Math.max(1, Math.floor(side * scale + (isCentred ? 0.5 : 1e-9)));
    return { resized, kept, offset: isCentred ? 0 - ((kept - resized) >> 1) : 0 };
  };
  return [span(image.width, view.width), span(image.height, view.height)];
}

export function placementOf(image: Image, view: ImageView): Placement {
  const sample: Size = [image.width, image.height];
  if (view.whole) return { sample, input: sample, frame: [0, 0, ...sample], isResized: true };
  const [across, down] = spansOf(image, view);
  return {
    sample,
    input: [across.kept, down.kept],
    frame: [0 - across.offset, 0 - down.offset, across.resized, down.resized],
  };
}

function resizeAndCrop(image: Image, view: ImageView): Image {
  const [across, down] = spansOf(image, view);
  if (!view.letterbox) return resample(image, across, down, view.interpolation);
  const { width, height } = view;
  const { channels } = image;
  const inner = resized(image, across.resized, down.resized, view.interpolation).data;
  const data = new Uint8Array(width * height * channels).fill(view.letterbox.fill);
  const rowLength = across.resized * channels;
  for (let row = 0; row < down.resized; row++) {
    const to = ((row - down.offset) * width - across.offset) * channels;
    data.set(inner.subarray(row * rowLength, (row + 1) * rowLength), to);
  }
  return { width, height, channels, data };
}

/** Resizes, crops or pads, and converts the channels. An image that needs none of these is returned as it is. */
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
