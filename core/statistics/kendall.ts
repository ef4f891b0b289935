import { assertPaired } from './values.js';

/** Kendall's tau-b; null if either list is constant. */
export function kendallTau(x: ArrayLike<number>, y: ArrayLike<number>): number | null {
  assertPaired(x, y);
  let [balance, orderedX, orderedY] = [0, 0, 0];
  for (let i = 0; i < x.length; i++) {
    for (let k = 0; k < i; k++) {
      const signX = Math.sign(x[i] - x[k]);
      const signY = Math.sign(y[i] - y[k]);
      balance += signX * signY;
      orderedX += signX * signX;
      orderedY += signY * signY;
    }
  }
  return orderedX > 0 && orderedY > 0 ? balance / Math.sqrt(orderedX * orderedY) : null;
}
