// Node 20 has no Float16Array, so half-precision tensors travel as their bits.

const HALF_NAN = 0x7e00;
const float = new Float32Array(1);
const bits = new Uint32Array(float.buffer);

function roundToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 === 1 ? rounded - 1 : rounded;
}

export function toHalf(value: number): number {
  if (Number.isNaN(value)) return HALF_NAN;
  float[0] = value;
  const sign = (bits[0] >>> 16) & 0x8000;
  const exponent = ((bits[0] >>> 23) & 0xff) - 127;
  if (exponent < -14) return sign | roundToEven(Math.abs(value) * 2 ** 24);
  return sign | Math.min(0x7c00, ((exponent + 15) << 10) + roundToEven((bits[0] & 0x7fffff) / 2 ** 13));
}

export function fromHalf(half: number): number {
  const [sign, exponent, fraction] = [half & 0x8000 ? -1 : 1, (half >> 10) & 0x1f, half & 0x3ff];
  if (exponent === 0x1f) return fraction ? Number.NaN : sign * Infinity;
  return exponent === 0 ? sign * fraction * 2 ** -24 : sign * (1 + fraction / 1024) * 2 ** (exponent - 15);
}
