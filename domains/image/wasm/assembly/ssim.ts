// Window sums are exact integers, and only the last step is in floating point, at double precision.
import { zipHigh, zipLow } from './lanes';

const WINDOW = 7;
const AREA = WINDOW * WINDOW;
// The usual constants, scaled so that the formula takes window sums and not means and sample variances.
const C1: f64 = 2.55 * 2.55 * AREA * AREA;
const C2: f64 = 7.65 * 7.65 * AREA * (AREA - 1);

function increase(at: usize, low: v128, high: v128): void {
  v128.store(at, i32x4.add(v128.load(at), low));
  v128.store(at, i32x4.add(v128.load(at, 16), high), 16);
}

/**
 * Moves the column sums down a row: the levels x and y enter the window, and u and v leave it. `sums` is three arrays
 * that lie `gap` bytes apart: x + 2¹⁶y, x² + y², and 2xy.
 */
function slideDown(sums: usize, gap: i32, length: i32, xs: usize, ys: usize, us: usize, vs: usize): void {
  for (let i = 0; i < length; i += 8, sums += 32) {
    const x = v128.load8x8_u(xs + i);
    const y = v128.load8x8_u(ys + i);
    const u = v128.load8x8_u(us + i);
    const v = v128.load8x8_u(vs + i);
    const low = zipLow(i16x8.sub(x, u), i16x8.sub(y, v));
    const high = zipHigh(i16x8.sub(x, u), i16x8.sub(y, v));
    const xu = i16x8.add(x, u);
    const yv = i16x8.add(y, v);
    v128.store(sums, i16x8.add(v128.load(sums), low));
    v128.store(sums, i16x8.add(v128.load(sums, 16), high), 16);
    // (x − u)(x + u) + (y − v)(y + v) is the change of x² + y², and with the sums swapped it is that of 2xy.
    increase(sums + gap, i32x4.dot_i16x8_s(low, zipLow(xu, yv)), i32x4.dot_i16x8_s(high, zipHigh(xu, yv)));
    increase(sums + 2 * gap, i32x4.dot_i16x8_s(low, zipLow(yv, xu)), i32x4.dot_i16x8_s(high, zipHigh(yv, xu)));
  }
}

function sumOfFour(a: v128, b: v128, c: v128, d: v128): v128 {
  return i32x4.add(i32x4.add(a, b), i32x4.add(c, d));
}

/** Seven columns of one channel. Constant offsets cost no instructions, hence the two cases. */
function sumOfSeven(at: usize, channels: i32): v128 {
  if (channels === 1) {
    const four = sumOfFour(v128.load(at), v128.load(at, 4), v128.load(at, 8), v128.load(at, 12));
    return sumOfFour(four, v128.load(at, 16), v128.load(at, 20), v128.load(at, 24));
  }
  const four = sumOfFour(v128.load(at), v128.load(at, 12), v128.load(at, 24), v128.load(at, 36));
  return sumOfFour(four, v128.load(at, 48), v128.load(at, 60), v128.load(at, 72));
}

/** (mean term + C1)(spread term + C2), for the first two lanes. */
function product(means: v128, spreads: v128): v128 {
  return f64x2.mul(
    f64x2.add(f64x2.convert_low_i32x4_s(means), f64x2.splat(C1)),
    f64x2.add(f64x2.convert_low_i32x4_s(spreads), f64x2.splat(C2)),
  );
}

function upper(lanes: v128): v128 {
  return i32x4.shuffle(lanes, lanes, 2, 3, 2, 3);
}

/** The summed similarity of `count` windows along a row. */
function sumWindows(sums: usize, gap: i32, channels: i32, count: i32): f64 {
  let total = f64x2.splat(0);
  do {
    const packed = sumOfSeven(sums, channels);
    const own = i32x4.dot_i16x8_s(packed, packed);
    const cross = i32x4.shl(i32x4.dot_i16x8_s(packed, i32x4.shr_u(packed, 16)), 1);
    const variances = i32x4.sub(i32x4.mul(sumOfSeven(sums + gap, channels), i32x4.splat(AREA)), own);
    const covariance = i32x4.sub(i32x4.mul(sumOfSeven(sums + 2 * gap, channels), i32x4.splat(AREA)), cross);
    let first = f64x2.div(product(cross, covariance), product(own, variances));
    let second = f64x2.div(product(upper(cross), upper(covariance)), product(upper(own), upper(variances)));
    if (count < 4) {
      first = v128.and(first, i32x4.lt_s(i32x4(0, 0, 1, 1), i32x4.splat(count)));
      second = v128.and(second, i32x4.lt_s(i32x4(2, 2, 3, 3), i32x4.splat(count)));
    }
    total = f64x2.add(total, f64x2.add(first, second));
    count -= 4;
    sums += 16;
  } while (count > 0);
  return f64x2.extract_lane(total, 0) + f64x2.extract_lane(total, 1);
}

/** The mean over all channels and windows. `scratch` holds four arrays of `width * channels + 8` 32-bit integers. */
export function ssim(a: usize, b: usize, width: i32, height: i32, channels: i32, scratch: usize): f64 {
  const length = width * channels;
  const gap = 4 * ((length + 7) & ~7);
  const zeros = scratch + 3 * gap;
  memory.fill(scratch, 0, 4 * gap);
  const windows = (width - WINDOW + 1) * channels;
  let total: f64 = 0;
  for (let row = 0; row < height; row++, a += length, b += length) {
    if (row < WINDOW) slideDown(scratch, gap, length, a, b, zeros, zeros);
    else slideDown(scratch, gap, length, a, b, a - WINDOW * length, b - WINDOW * length);
    if (row >= WINDOW - 1) total += sumWindows(scratch, gap, channels, windows);
  }
  return total / f64(windows * (height - WINDOW + 1));
}
