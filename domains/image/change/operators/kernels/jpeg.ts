import { clamp } from '../../../../../core/util/arrays.js';
import type { ImageShape } from '../../../image.js';
import { type Address, wasm } from '../../../wasm/loops.js';
import { place, reserve } from '../../../wasm/workspace.js';

/** The side of one JPEG block with 4:2:0 chroma. */
const BLOCK = 16;

/** The quantisation steps at quality 50 (ITU-T T.81, annex K). */
const LUMA_STEPS = [
  [16, 11, 10, 16, 24, 40, 51, 61],
  [12, 12, 14, 19, 26, 58, 60, 55],
  [14, 13, 16, 24, 40, 57, 69, 56],
  [14, 17, 22, 29, 51, 87, 80, 62],
  [18, 22, 37, 56, 68, 109, 103, 77],
  [24, 35, 55, 64, 81, 104, 113, 92],
  [49, 64, 78, 87, 103, 121, 120, 101],
  [72, 92, 95, 98, 112, 100, 103, 99],
].flat();
const CHROMA_STEPS = [
  [17, 18, 24, 47, 99, 99, 99, 99],
  [18, 21, 26, 66, 99, 99, 99, 99],
  [24, 26, 56, 99, 99, 99, 99, 99],
  [47, 66, 99, 99, 99, 99, 99, 99],
  new Array<number>(32).fill(99),
].flat();

/** What libjpeg's accurate integer transform comes to as a matrix: 8192 √2 times the cosines, give or take 1. */
const COSINES = [
  [8192, 8192, 8192, 8192, 8192, 8192, 8192, 8192],
  [11363, 9633, 6437, 2260, -2260, -6437, -9633, -11363],
  [10703, 4433, -4433, -10703, -10703, -4433, 4433, 10703],
  [9633, -2259, -11362, -6436, 6436, 11362, 2259, -9633],
  [8192, -8192, -8192, 8192, 8192, -8192, -8192, 8192],
  [6437, -11362, 2261, 9633, -9633, -2261, 11362, -6437],
  [4433, -10704, 10704, -4433, -4433, 10704, -10704, 4433],
  [2260, -6436, 9633, -11363, 11363, -9633, 6436, -2260],
];
const BASIS = Int16Array.from([COSINES, COSINES.map((_, column) => COSINES.map((row) => row[column]))].flat(2));

/** Sends an exact half away from zero, as libjpeg does, and is too small to move any other quotient past a half. */
const TIE_BREAK = 1 + 1 / (1 << 20);

function createCompression(table: number[], quality: number): (plane: Address, stride: number, rows: number) => void {
  const percent = quality < 50 ? Math.floor(5000 / quality) : 200 - 2 * quality;
  const scaled = table.map((step) => clamp(Math.round((step * percent) / 100), 1, 255));
  const [basis, steps] = [place(BASIS), place(new Int16Array(scaled))];
  const reciprocals = place(new Float32Array(scaled.map((step) => TIE_BREAK / (8 * step))));
  return (plane, stride, rows) => wasm().compressBlocks(plane, stride, rows, basis, steps, reciprocals);
}

/** The pixels that libjpeg gives after saving and opening the image. No file is made, since that part loses nothing. */
export function createJpeg({ width, height, channels }: ImageShape, quality: number): (pixels: Address) => void {
  const [stride, rows] = [width, height].map((size) => Math.ceil(size / BLOCK) * BLOCK);
  const [compressLuma, compressChroma] = [LUMA_STEPS, CHROMA_STEPS].map((table) => createCompression(table, quality));
  const halveAndCompress = (plane: Address): Address => {
    const halved = reserve((stride * rows) / 2);
    wasm().halveChroma(plane, halved, stride, rows, height);
    compressChroma(halved, stride / 2, rows / 2);
    return halved;
  };
  const reservePlane = (): Address => reserve(2 * stride * rows);
  return (pixels) => {
    const [luma, blue, red] = [reservePlane(), reservePlane(), reservePlane()];
    wasm().splitColours(pixels, width, height, channels, luma, blue, red, stride, rows);
    compressLuma(luma, stride, rows);
    if (channels === 1) wasm().mergeGrey(luma, stride, pixels, width, height);
    else {
      const scratch = reserve(6 * stride);
      wasm().mergeColours(luma, halveAndCompress(blue), halveAndCompress(red), stride, pixels, width, height, scratch);
    }
  };
}
