// Strokes with rounded ends. Each is six floats: its centre (x, y), its reach to either side (dx, dy), its thickness and
// its opacity. Pixels on its edge get the share of them that it covers, so thin strokes come out fainter.
import { transpose } from './fields';
import { multiplyAdd } from './lanes';

const STROKE_BYTES = 24;

/** A stroke that runs more across than down, four columns at a time. */
function drawLevel(
  mask: usize,
  width: i32,
  height: i32,
  x: f32,
  y: f32,
  dx: f32,
  dy: f32,
  thickness: f32,
  opacity: f32,
): void {
  const reach = abs(dx);
  if (reach < 1e-6) return;
  const slope = dy / dx;
  const zero = f32x4.splat(0);
  const one = f32x4.splat(1);
  const from = f32x4.splat(x - reach);
  const to = f32x4.splat(min(x + reach, f32(width)));
  const perReach = f32x4.splat(1 / reach);
  const rise = abs(slope) * 2 + thickness / 2;
  const endColumn = min(width, i32(ceil(x + reach)));
  for (let column = max(0, i32(x - reach)); column < endColumn; column += 4) {
    const columns = f32x4.add(f32x4.splat(f32(column)), f32x4(0, 1, 2, 3));
    const left = f32x4.pmax(columns, from);
    const covered = f32x4.pmax(f32x4.sub(f32x4.pmin(f32x4.add(columns, one), to), left), zero);
    const along = f32x4.sub(multiplyAdd(covered, f32x4.splat(0.5), left), f32x4.splat(x));
    const share = f32x4.mul(along, perReach);
    const taper = f32x4.sqrt(f32x4.pmax(f32x4.sub(one, f32x4.mul(share, share)), zero));
    const half = f32x4.mul(taper, f32x4.splat(thickness / 2));
    const middle = multiplyAdd(along, f32x4.splat(slope), f32x4.splat(y));
    const top = f32x4.sub(middle, half);
    const bottom = f32x4.add(middle, half);
    const weight = f32x4.mul(covered, f32x4.splat(opacity));
    const centre = y + slope * (f32(column + 2) - x);
    const firstRow = max(0, i32(centre - rise));
    const endRow = min(height, i32(centre + rise) + 1);
    let rows = f32x4.splat(f32(firstRow));
    if (firstRow >= endRow) continue;
    let row = firstRow;
    do {
      const next = f32x4.add(rows, one);
      const inside = f32x4.pmax(f32x4.sub(f32x4.pmin(next, bottom), f32x4.pmax(rows, top)), zero);
      const at = mask + 4 * (row * width + column);
      v128.store(at, multiplyAdd(inside, weight, v128.load(at)));
      rows = next;
    } while (++row < endRow);
  }
}

/** Draws the level strokes, or with `turned` the steep ones on a transposed mask. Returns how many it drew. */
function drawSome(mask: usize, width: i32, height: i32, strokes: usize, count: i32, turned: bool): i32 {
  const across = turned ? 4 : 0;
  const down = 4 - across;
  let drawn = 0;
  for (let at = strokes; at < strokes + STROKE_BYTES * count; at += STROKE_BYTES) {
    const isSteep = abs(load<f32>(at, 12)) >= abs(load<f32>(at, 8));
    if (isSteep !== turned) continue;
    const x = load<f32>(at + across);
    const y = load<f32>(at + down);
    const dx = load<f32>(at + across, 8);
    const dy = load<f32>(at + down, 8);
    drawLevel(mask, width, height, x, y, dx, dy, load<f32>(at, 16), load<f32>(at, 20));
    drawn++;
  }
  return drawn;
}

/** Adds strokes to a mask. `scratch` is as large as the mask. */
export function drawStrokes(mask: usize, width: i32, height: i32, strokes: usize, count: i32, scratch: usize): void {
  if (drawSome(mask, width, height, strokes, count, false) === count) return;
  transpose(mask, scratch, height, width);
  drawSome(scratch, height, width, strokes, count, true);
  transpose(scratch, mask, width, height);
}
