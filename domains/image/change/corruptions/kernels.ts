import { type Border, blank, clamp, mapValues, mirror, type Raster, truncate } from './raster.js';
import { bell } from './separable.js';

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
