import { type Image, type Interpolation, valueCount } from '../image.js';
import { wasm } from '../wasm/loops.js';
import { place, read, reserve, withWorkspace, write } from '../wasm/workspace.js';

// Resizing is done here, not by sharp, to give the pixels that Pillow gives, and so the ones that most models were
// trained on: libvips shrinks by blocks first and enlarges with other kernels.

const sinc = (x: number): number => (x === 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x));

/** Weights at a distance `x`, from 0 up to the radius, in pixels of the smaller image. */
const KERNELS = {
  bilinear: { radius: 1, at: (x: number) => 1 - x },
  opencv: { radius: 1, at: (x: number) => 1 - x },
  // Keys' cubic with a = -0.5.
  bicubic: { radius: 2, at: (x: number) => (x < 1 ? (1.5 * x - 2.5) * x * x + 1 : -0.5 * (x - 1) * (x - 2) * (x - 2)) },
  lanczos: { radius: 3, at: (x: number) => sinc(x) * sinc(x / 3) },
};

/** A weight of 1 in assembly/resize.ts. */
const ONE = 1 << 22;
/** The workspace never shrinks, so a large photo passes through it in bands. */
const BAND_BYTES = 1 << 20;

/** One axis is resized to `resized` pixels, of which `kept` are kept from `offset` on. Those beyond it are black. */
export interface Span {
  resized: number;
  offset: number;
  kept: number;
}

/** The taps as assembly/resize.ts takes them, counted from `start`. They reach no source pixel from `end` on. */
interface Taps {
  table: Int32Array;
  start: number;
  end: number;
}

function axisTaps(source: number, { resized, offset, kept }: Span, interpolation: Interpolation): Taps {
  const scale = source / resized;
  const kernel = interpolation === 'nearest' || scale === 1 ? null : KERNELS[interpolation];
  // Widening the kernel by the scale is what antialiases a reduction.
  const stretch = interpolation === 'opencv' ? 1 : Math.max(scale, 1);
  const reach = (kernel?.radius ?? 0) * stretch;
  const weights = new Float64Array(2 * Math.ceil(reach) + 1);
  const table = new Int32Array(kept * (2 + weights.length));
  const start = Math.max(0, Math.floor((offset + 0.5) * scale - reach));
  let [at, end] = [0, start];
  for (let pixel = offset; pixel < offset + kept; pixel++) {
    if (pixel < 0 || pixel >= resized) {
      at += 2;
      continue;
    }
    const centre = (pixel + 0.5) * scale;
    const first = kernel ? Math.max(0, Math.round(centre - reach)) : Math.floor(centre);
    end = kernel ? Math.min(source, Math.round(centre + reach)) : first + 1;
    let total = 0;
    for (let tap = 0; tap < end - first; tap++) {
      weights[tap] = kernel ? kernel.at(Math.abs(first + tap + 0.5 - centre) / stretch) : 1;
      total += weights[tap];
    }
    table[at++] = first - start;
    table[at++] = end - first;
    for (let tap = 0; tap < end - first; tap++) table[at++] = Math.round((weights[tap] / total) * ONE);
  }
  return { table, start, end };
}

const isCropOf = (source: number, { resized, offset, kept }: Span): boolean =>
  resized === source && offset >= 0 && offset + kept <= source;

function cropped({ data, width, channels }: Image, across: Span, down: Span): Uint8Array {
  const rowLength = across.kept * channels;
  const result = new Uint8Array(down.kept * rowLength);
  for (let row = 0; row < down.kept; row++) {
    const from = ((down.offset + row) * width + across.offset) * channels;
    result.set(data.subarray(from, from + rowLength), row * rowLength);
  }
  return result;
}

/** Resizes and crops in one step, so that only the pixels that are kept are computed. */
export function resample(image: Image, across: Span, down: Span, interpolation: Interpolation): Image {
  const { width, height, channels } = image;
  const shape = { width: across.kept, height: down.kept, channels };
  if (isCropOf(width, across) && isCropOf(height, down)) {
    return shape.width === width && shape.height === height ? image : { ...shape, data: cropped(image, across, down) };
  }
  const [columns, rows] = [axisTaps(width, across, interpolation), axisTaps(height, down, interpolation)];
  const [sourceRow, targetRow] = [width * channels, shape.width * channels];
  const bandRows = Math.ceil(BAND_BYTES / sourceRow);
  return withWorkspace(() => {
    const [band, narrowed] = [reserve(bandRows * sourceRow), reserve((rows.end - rows.start) * targetRow)];
    const [left, columnTaps] = [band + columns.start * channels, place(columns.table)];
    for (let top = rows.start; top < rows.end; top += bandRows) {
      const count = Math.min(bandRows, rows.end - top);
      write(band, image.data.subarray(top * sourceRow, (top + count) * sourceRow));
      const target = narrowed + (top - rows.start) * targetRow;
      wasm().resizeAcross(left, target, sourceRow, count, channels, columnTaps, shape.width);
    }
    const pixels = reserve(valueCount(shape));
    wasm().resizeDown(narrowed, pixels, targetRow, place(rows.table), shape.height);
    return { ...shape, data: read(pixels, valueCount(shape)) };
  });
}

/** The whole picture at another size. */
export function resized(image: Image, width: number, height: number, interpolation: Interpolation): Image {
  const whole = (side: number): Span => ({ resized: side, offset: 0, kept: side });
  return resample(image, whole(width), whole(height), interpolation);
}
