// JavaScript leaves the last bits of these to the engine. Compiled in, they are the same everywhere.

export function sin(radians: f64): f64 {
  return NativeMath.sin(radians);
}

export function cos(radians: f64): f64 {
  return NativeMath.cos(radians);
}

export function exp(value: f64): f64 {
  return NativeMath.exp(value);
}

export function log(value: f64): f64 {
  return NativeMath.log(value);
}
