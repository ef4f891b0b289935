import { type ImageShape, valueCount } from '../../../image.js';
import { type Address, wasm } from '../../../wasm/loops.js';
import { reserve } from '../../../wasm/workspace.js';
import { addOuterProduct, evenField } from './fields.js';

/** Two fields: for each pixel, how far away it reads its colour, in pixels. */
interface Displacement {
  x: Address;
  y: Address;
}

export const noDisplacement = (shape: ImageShape): Displacement => ({ x: evenField(shape, 0), y: evenField(shape, 0) });

/** Each pixel's place relative to the centre. A positive scale reads from further out, a negative one from further in. */
export function radialDisplacement(shape: ImageShape): Displacement {
  const field = noDisplacement(shape);
  const one = (): number => 1;
  addOuterProduct(field.x, shape, (x) => x - (shape.width - 1) / 2, one);
  addOuterProduct(field.y, shape, one, (y) => y - (shape.height - 1) / 2);
  return field;
}

/** Writes `source`, displaced by `scale` times the field, to `target`: bilinear, with a clamped border. */
export function displace(
  source: Address,
  shape: ImageShape,
  field: Displacement,
  scale: number,
  target = source,
): void {
  const { width, height, channels } = shape;
  const pairs = reserve(2 * width * (height + 1) * channels);
  wasm().pairUp(source, pairs, valueCount(shape), channels);
  wasm().displace(pairs, target, width, height, channels, field.x, field.y, scale, reserve(12 * width));
}
