// The one resampling of a recipe's geometry. A plan holds the column and the row that each pixel reads, as two 32-bit
// integers in 1/64 of a pixel, so that weights come from a table and sums stay in 32 bits.
import { multiplyAdd, storeIntegers } from './lanes';
import { weighPairs } from './warps';

const PHASE_BITS = 6;
const PHASES = 1 << PHASE_BITS;
const WEIGHT_BITS = 10;
const FRACTION_BITS = 32;

function fixedPoint(position: f64): i64 {
  return i64(nearest(position * f64(i64(1) << FRACTION_BITS)));
}

/** Plans positions that are linear in the pixel's own column and row. */
export function planAffine(
  plan: usize,
  width: i32,
  height: i32,
  firstX: f64,
  xPerColumn: f64,
  xPerRow: f64,
  firstY: f64,
  yPerColumn: f64,
  yPerRow: f64,
): void {
  const du = fixedPoint(xPerColumn);
  const dv = fixedPoint(yPerColumn);
  for (let y = 0; y < height; y++) {
    let u = fixedPoint(firstX + y * xPerRow + 0.5 / PHASES);
    let v = fixedPoint(firstY + y * yPerRow + 0.5 / PHASES);
    const end = plan + 8 * width;
    do {
      store<i32>(plan, i32(u >> (FRACTION_BITS - PHASE_BITS)));
      store<i32>(plan, i32(v >> (FRACTION_BITS - PHASE_BITS)), 4);
      u += du;
      v += dv;
      plan += 8;
    } while (plan < end);
  }
}

function projected(row: usize, x: v128, y: v128): v128 {
  return multiplyAdd(v128.load32_splat(row), x, multiplyAdd(v128.load32_splat(row, 4), y, v128.load32_splat(row, 8)));
}

/**
 * Plans positions through a lens and then a homography of 3×3 floats. The lens multiplies a place relative to the centre
 * by `1 + barrel * r²`, with r in half diagonals, and zooms in just enough to keep the frame filled.
 */
export function planProjective(plan: usize, width: i32, height: i32, barrel: f32, homography: usize): void {
  const fill = f32(1) / max<f32>(1, 1 + barrel);
  const bend = f32x4.splat((4 * barrel * fill) / (f32(width) * f32(width) + f32(height) * f32(height)));
  for (let row = 0; row < height; row++, plan += 8 * width) {
    const y = f32x4.splat(f32(row) - f32(height - 1) / 2);
    for (let column = 0; column < width; column += 4) {
      const x = f32x4.add(f32x4.splat(f32(column) - f32(width - 1) / 2), f32x4(0, 1, 2, 3));
      const factor = multiplyAdd(multiplyAdd(x, x, f32x4.mul(y, y)), bend, f32x4.splat(fill));
      const bentX = f32x4.mul(x, factor);
      const bentY = f32x4.mul(y, factor);
      const scale = f32x4.div(f32x4.splat(f32(PHASES)), projected(homography + 24, bentX, bentY));
      const u = i32x4.trunc_sat_f32x4_s(f32x4.nearest(f32x4.mul(projected(homography, bentX, bentY), scale)));
      const v = i32x4.trunc_sat_f32x4_s(f32x4.nearest(f32x4.mul(projected(homography + 12, bentX, bentY), scale)));
      v128.store(plan + 8 * column, i32x4.shuffle(u, v, 0, 4, 1, 5));
      v128.store(plan + 8 * column, i32x4.shuffle(u, v, 2, 6, 3, 7), 16);
    }
  }
}

const MIRROR = -1;
const EDGE = -2;
const WRAP = -3;

/** The index inside the picture that stands for any index, or -1 where the border is one level. */
function folded(index: i32, size: i32, border: i32): i32 {
  if (u32(index) < u32(size)) return index;
  if (border === MIRROR) {
    let near = index < 0 ? -1 - index : index;
    if (near >= 2 * size) near %= 2 * size;
    return near < size ? near : 2 * size - 1 - near;
  }
  if (border === EDGE) return index < 0 ? 0 : size - 1;
  return border === WRAP ? ((index % size) + size) % size : -1;
}

const FILL = memory.data(16, 16);

/** One tap alone. `line` is the address of its row, or 0 for a row of the fill. */
function tap(line: usize, offset: i32, weight: usize): v128 {
  const at = line === 0 || offset < 0 ? FILL : line + offset;
  return weighPairs(at, i32x4.splat(load<u16>(weight)));
}

/** The sum of 4×4 taps from (`left`, `top`) on, of which some lie outside the picture. */
function sumAtBorder(
  pairs: usize,
  width: i32,
  height: i32,
  step: i32,
  left: i32,
  top: i32,
  across: usize,
  down: usize,
  border: i32,
): v128 {
  const first = folded(left, width, border) * step;
  const second = folded(left + 1, width, border) * step;
  const third = folded(left + 2, width, border) * step;
  const fourth = folded(left + 3, width, border) * step;
  let sum = i32x4.splat(0);
  for (let i = 0; i < 4; i++) {
    const row = folded(top + i, height, border);
    const line: usize = row < 0 ? 0 : pairs + row * width * step;
    const near = i32x4.add(tap(line, first, across), tap(line, second, across + 2));
    const far = i32x4.add(tap(line, third, across + 4), tap(line, fourth, across + 6));
    sum = multiplyAddIntegers(i32x4.add(near, far), down + 4 * i, sum);
  }
  return sum;
}

function multiplyAddIntegers(values: v128, weight: usize, addend: v128): v128 {
  return i32x4.add(addend, i32x4.mul(values, v128.load32_splat(weight)));
}

function cubicRow(at: usize, gap: i32, across: usize): v128 {
  return i32x4.add(weighPairs(at, v128.load32_splat(across)), weighPairs(at + gap, v128.load32_splat(across, 4)));
}

/**
 * Reads `pairs` at the planned positions with 4×4 taps. `shortWeights` and `weights` hold the four weights of each phase,
 * as 16-bit and as 32-bit integers. `border` is a level to fill with, or `MIRROR`, `EDGE` or `WRAP`.
 */
export function resampleBicubic(
  pairs: usize,
  pixels: usize,
  width: i32,
  height: i32,
  channels: i32,
  plan: usize,
  shortWeights: usize,
  weights: usize,
  border: i32,
): void {
  v128.store(FILL, i8x16.splat(i8(border)));
  const step = 2 * channels;
  const stride = step * width;
  const insideX = u32(max(0, width - 3));
  const insideY = u32(max(0, height - 3));
  const half = i32x4.splat(1 << (2 * WEIGHT_BITS - 1));
  const end = pixels + width * height * channels;
  do {
    const u = load<i32>(plan);
    const v = load<i32>(plan, 4);
    const left = (u >> PHASE_BITS) - 1;
    const top = (v >> PHASE_BITS) - 1;
    const across = shortWeights + 8 * (u & (PHASES - 1));
    const down = weights + 16 * (v & (PHASES - 1));
    let sum = half;
    if (u32(left) < insideX && u32(top) < insideY) {
      const at = pairs + top * stride + left * step;
      sum = multiplyAddIntegers(cubicRow(at, 2 * step, across), down, sum);
      sum = multiplyAddIntegers(cubicRow(at + stride, 2 * step, across), down + 4, sum);
      sum = multiplyAddIntegers(cubicRow(at + 2 * stride, 2 * step, across), down + 8, sum);
      sum = multiplyAddIntegers(cubicRow(at + 3 * stride, 2 * step, across), down + 12, sum);
    } else sum = i32x4.add(sum, sumAtBorder(pairs, width, height, step, left, top, across, down, border));
    storeIntegers(pixels, i32x4.shr_s(sum, 2 * WEIGHT_BITS));
    pixels += channels;
    plan += 8;
  } while (pixels < end);
}
