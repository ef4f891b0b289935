import type { Image, ImageView } from './image.js';

// Resizing is done here, not by sharp, to give the pixels that Pillow gives, and so the ones that most models were
// trained on: libvips shrinks by blocks first and enlarges with other kernels.

const sinc = (x: number): number => (x === 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x));

/** Weights at a distance `x`, from 0 up to the radius, in pixels of the smaller image. */
const KERNELS = {
  bilinear: { radius: 1, at: (x: number) => 1 - x },
  // Keys' cubic with a = -0.5.
  bicubic: { radius: 2, at: (x: number) => (x < 1 ? 1.5 * x ** 3 - 2.5 * x ** 2 + 1 : -0.5 * (x - 1) * (x - 2) ** 2) },
  lanczos: { radius: 3, at: (x: number) => sinc(x) * sinc(x / 3) },
};

/** The run of source pixels that one output pixel averages. */
interface Taps {
  first: number;
  weights: Float64Array;
}

/** Python's `round`, which places torchvision's centre crop. */
function roundHalfToEven(value: number): number {
  return Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

/** Taps along one axis for the central `kept` of `resized` pixels. Pixels beyond the picture get none: black. */
function axisTaps(source: number, resized: number, kept: number, interpolation: ImageView['interpolation']): Taps[] {
  const scale = source / resized;
  const offset = resized < kept ? Math.ceil((resized - kept) / 2) : roundHalfToEven((resized - kept) / 2);
  return Array.from({ length: kept }, (_, index) => {
    const centre = (index + offset + 0.5) * scale;
    if (centre < 0 || centre > source) return { first: centre < 0 ? 0 : source, weights: new Float64Array(0) };
    if (interpolation === 'nearest' || scale === 1) return { first: Math.floor(centre), weights: Float64Array.of(1) };
    const { radius, at } = KERNELS[interpolation];
    // Widening the kernel by the scale is what antialiases a reduction.
    const stretch = Math.max(scale, 1);
    const first = Math.max(0, Math.round(centre - radius * stretch));
    const weights = new Float64Array(Math.min(source, Math.round(centre + radius * stretch)) - first);
    let total = 0;
    for (let tap = 0; tap < weights.length; tap++) {
      weights[tap] = at(Math.abs(first + tap + 0.5 - centre) / stretch);
      total += weights[tap];
    }
    return { first, weights: weights.map((weight) => weight / total) };
  });
}

/** Resamples the middle axis of an array shaped [outer, length, inner]. */
function resampleAxis(data: Uint8Array, outer: number, length: number, inner: number, taps: Taps[]): Uint8Array {
  const result = new Uint8Array(outer * taps.length * inner);
  let target = 0;
  for (let line = 0; line < outer; line++) {
    for (const { first, weights } of taps) {
      const start = (line * length + first) * inner;
      for (let element = 0; element < inner; element++) {
        let sum = 0.5;
        for (let tap = 0, at = start + element; tap < weights.length; tap++, at += inner)
          sum += weights[tap] * data[at];
        result[target++] = Math.min(255, Math.max(0, sum));
      }
    }
  }
  return result;
}

function resizedSize({ width, height }: Image, { resize }: ImageView): [height: number, width: number] {
  if (typeof resize !== 'number') return resize;
  const longer = Math.floor((resize * Math.max(width, height)) / Math.min(width, height));
  return width <= height ? [longer, resize] : [resize, longer];
}

/** Resizes and centre-crops in one step, so that only the pixels that are kept are computed. */
export function resizeAndCrop(image: Image, view: ImageView): Image {
  if (image.width === view.width && image.height === view.height) return image;
  const { channels } = image;
  const [height, width] = resizedSize(image, view);
  const across = axisTaps(image.width, width, view.width, view.interpolation);
  const down = axisTaps(image.height, height, view.height, view.interpolation);
  const top = down[0].first;
  const bottom = Math.max(...down.map(({ first, weights }) => first + weights.length));
  const band = image.data.subarray(top * image.width * channels);
  const narrowed = resampleAxis(band, bottom - top, image.width, channels, across);
  const downInBand = down.map(({ first, weights }) => ({ first: first - top, weights }));
  const data = resampleAxis(narrowed, 1, bottom - top, view.width * channels, downInBand);
  return { width: view.width, height: view.height, channels, data };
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
