import type { Random } from '../../../../../core/util/random.js';
import type { ImageShape } from '../../../image.js';
import { type Address, wasm } from '../../../wasm/loops.js';
import { floatsAt, reserveFloats } from '../../../wasm/workspace.js';

/** A stroke with rounded ends, that reaches (dx, dy) to either side of its centre (x, y). All in pixels. */
interface Stroke {
  x: number;
  y: number;
  dx: number;
  dy: number;
  thickness: number;
  opacity: number;
}

/** Gives a stroke, whose centre is drawn already, the rest of its values. Each call of `add` adds it as it then is. */
export type Style = (stroke: Stroke, random: Random, add: () => void) => void;

interface Scatter {
  /** How many places get strokes, for each square of the shorter side. */
  perSquare: number;
  /** The most strokes that the style adds at one place. */
  strokesEach?: number;
  /** They fade towards their edge, and reach half their thickness further. */
  soft?: boolean;
}

const STROKE_FLOATS = 6;

/** Adds strokes at random places to a mask. */
export function createScatter(
  { width, height }: ImageShape,
  { perSquare, strokesEach = 1, soft = false }: Scatter,
  style: Style,
): (mask: Address, random: Random) => void {
  const wanted = (perSquare * Math.max(width, height)) / Math.min(width, height);
  const places = Math.max(0, Math.ceil(wanted));
  const stroke: Stroke = { x: 0, y: 0, dx: 0, dy: 0, thickness: 0, opacity: 0 };
  return (mask, random) => {
    const strokes = reserveFloats(STROKE_FLOATS * places * strokesEach);
    const values = floatsAt(strokes, STROKE_FLOATS * places * strokesEach);
    let [at, fade] = [0, 1];
    const add = (): void => {
      values[at++] = stroke.x;
      values[at++] = stroke.y;
      values[at++] = stroke.dx;
      values[at++] = stroke.dy;
      values[at++] = stroke.thickness;
      values[at++] = stroke.opacity * fade;
    };
    for (let i = 0; i < places; i++) {
      stroke.x = random.next() * width;
      stroke.y = random.next() * height;
      // A fractional count fades the last place in.
      fade = Math.min(1, wanted - i);
      style(stroke, random, add);
    }
    const count = at / STROKE_FLOATS;
    if (soft) wasm().drawBlobs(mask, width, height, strokes, count);
    else wasm().drawStrokes(mask, width, height, strokes, count, reserveFloats(width * height));
  };
}
