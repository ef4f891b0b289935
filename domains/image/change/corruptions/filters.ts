import { sum } from '../../../../core/util/arrays.js';
import { roundHalfToEven } from '../../preprocess/fit.js';
import { type Border, blank, clamp, mapValues, mirror, type Raster, type Size, truncate } from './raster.js';

/** A linear map along one axis: output `i` is a weighted sum of the `taps` inputs listed from `i * taps` on. */
interface AxisFilter {
  length: number;
  taps: number;
  sources: Int32Array;
  weights: Float64Array;
}

function emptyFilter(length: number, taps: number): AxisFilter {
  return { length, taps, sources: new Int32Array(length * taps), weights: new Float64Array(length * taps) };
}

function filterAcross(raster: Raster, { length, taps, sources, weights }: AxisFilter): Raster {
  const { width, height, channels, data } = raster;
  const result = blank({ width: length, height }, channels);
  const output = result.data;
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0; x < length; x++) {
      for (let c = 0; c < channels; c++) {
        const row = y * width * channels + c;
        let total = 0;
        for (let t = x * taps; t < (x + 1) * taps; t++) total += weights[t] * data[row + sources[t] * channels];
        output[to++] = total;
      }
    }
  }
  return result;
}

function filterDown(raster: Raster, { length, taps, sources, weights }: AxisFilter): Raster {
  const { width, channels, data } = raster;
  const result = blank({ width, height: length }, channels);
  const stride = width * channels;
  const totals = new Float64Array(stride);
  for (let y = 0; y < length; y++) {
    totals.fill(0);
    for (let t = y * taps; t < (y + 1) * taps; t++) {
      const weight = weights[t];
      const row = sources[t] * stride;
      for (let i = 0; i < stride; i++) totals[i] += weight * data[row + i];
    }
    result.data.set(totals, y * stride);
  }
  return result;
}

function separable(raster: Raster, filterFor: (length: number, axis: keyof Size) => AxisFilter): Raster {
  return filterDown(filterAcross(raster, filterFor(raster.width, 'width')), filterFor(raster.height, 'height'));
}

/** Bell-shaped weights for the offsets `first` to `last`, summing to 1. */
function bell(deviation: number, first: number, last: number): number[] {
  const weights: number[] = [];
  for (let offset = first; offset <= last; offset++) weights.push(Math.exp(-(offset ** 2) / (2 * deviation ** 2)));
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

export function gaussian(
  raster: Raster,
  deviation: number,
  border: Border = clamp,
  radius = Math.floor(4 * deviation + 0.5),
): Raster {
  if (radius === 0) return raster;
  const kernel = bell(deviation, -radius, radius);
  return separable(raster, (length) => {
    // A kernel longer than the axis meets each input several times, so those taps are merged.
    const merged = kernel.length > length;
    const filter = emptyFilter(length, merged ? length : kernel.length);
    for (let i = 0; i < length; i++) {
      for (let t = 0; t < kernel.length; t++) {
        const source = border(i + t - radius, length);
        const slot = i * filter.taps + (merged ? source : t);
        filter.sources[slot] = source;
        filter.weights[slot] += kernel[t];
      }
    }
    return filter;
  });
}

/** Correlates each channel with a square kernel of odd side, listed row by row. */
export function correlate(raster: Raster, kernel: ArrayLike<number>, border: Border = mirror): Raster {
  const { width, height, channels, data } = raster;
  const side = Math.sqrt(kernel.length);
  const radius = (side - 1) / 2;
  // On running sums of each row, a stretch of equal weights costs two taps however long it is: a disc is mostly that.
  const sumStride = (width + side) * channels;
  const sums = new Float64Array(height * sumStride);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width + side - 1; x++) {
      const from = (y * width + border(x - radius, width)) * channels;
      const to = y * sumStride + x * channels;
      for (let c = 0; c < channels; c++) sums[to + channels + c] = sums[to + c] + data[from + c];
    }
  }
  const taps: { down: number; offset: number; weight: number }[] = [];
  for (let v = 0; v < side; v++) {
    for (let u = 0; u <= side; u++) {
      const weight = (u > 0 ? kernel[v * side + u - 1] : 0) - (u < side ? kernel[v * side + u] : 0);
      if (weight !== 0) taps.push({ down: v - radius, offset: u * channels, weight });
    }
  }
  const result = blank(raster, channels);
  const totals = new Float64Array(width * channels);
  for (let y = 0; y < height; y++) {
    totals.fill(0);
    for (const { down, offset, weight } of taps) {
      const start = border(y + down, height) * sumStride + offset;
      for (let i = 0; i < totals.length; i++) totals[i] += weight * sums[start + i];
    }
    result.data.set(totals, y * totals.length);
  }
  return result;
}

/** A one-sided motion blur over whole pixels, as ImageMagick does it. Levels are truncated afterwards. */
export function streak(raster: Raster, radius: number, deviation: number, degrees: number): Raster {
  const { width, height, channels, data } = raster;
  const angle = (degrees * Math.PI) / 180;
  const stride = width * channels;
  const totals = new Float64Array(data.length);
  const columns = new Int32Array(stride);
  bell(deviation, 0, 2 * radius).forEach((weight, tap) => {
    const right = Math.ceil(tap * Math.cos(angle) - 0.5);
    const down = Math.ceil(tap * Math.sin(angle) - 0.5);
    for (let x = 0; x < width; x++) {
      for (let c = 0; c < channels; c++) columns[x * channels + c] = clamp(x + right, width) * channels + c;
    }
    for (let y = 0; y < height; y++) {
      const row = clamp(y + down, height) * stride;
      for (let i = 0, to = y * stride; i < stride; i++) totals[to++] += weight * data[row + columns[i]];
    }
  });
  return mapValues({ ...raster, data: new Float32Array(totals) }, truncate);
}

/** Output `i` reads the input at `start + i * step`. */
function linearFilter(length: number, sourceLength: number, start: number, step: number): AxisFilter {
  const filter = emptyFilter(length, 2);
  for (let i = 0; i < length; i++) {
    const position = start + i * step;
    const before = Math.floor(position);
    filter.sources[2 * i] = clamp(before, sourceLength);
    filter.sources[2 * i + 1] = clamp(before + 1, sourceLength);
    filter.weights[2 * i] = 1 - (position - before);
    filter.weights[2 * i + 1] = position - before;
  }
  return filter;
}

/** Bilinear, without antialiasing. */
export function stretchTo(raster: Raster, size: Size): Raster {
  if (raster.width === size.width && raster.height === size.height) return raster;
  return separable(raster, (length, axis) => {
    const step = length / size[axis];
    return linearFilter(size[axis], length, (step - 1) / 2, step);
  });
}

/** Enlarges the centre with its corners aligned, and keeps the size. */
export function zoom(raster: Raster, factor: number): Raster {
  if (factor === 1) return raster;
  return separable(raster, (length) => {
    const cut = Math.ceil(length / factor);
    const enlarged = roundHalfToEven(cut * factor);
    const step = (cut - 1) / Math.max(1, enlarged - 1);
    const start = Math.floor((length - cut) / 2) + Math.floor((enlarged - length) / 2) * step;
    return linearFilter(length, length, start, step);
  });
}

/** Each output is the plain mean of the inputs whose centres it covers, or the nearest input when enlarging. */
export function boxResize(raster: Raster, size: Size): Raster {
  return separable(raster, (length, axis) => {
    const step = length / size[axis];
    const reach = Math.max(1, step) / 2;
    const filter = emptyFilter(size[axis], Math.ceil(2 * reach));
    for (let i = 0; i < filter.length; i++) {
      const first = Math.floor((i + 0.5) * step - reach + 0.5);
      const end = Math.floor((i + 0.5) * step + reach + 0.5);
      const count = Math.max(1, Math.min(filter.taps, end - first));
      for (let t = 0; t < count; t++) {
        filter.sources[i * filter.taps + t] = clamp(first + t, length);
        filter.weights[i * filter.taps + t] = 1 / count;
      }
    }
    return filter;
  });
}
