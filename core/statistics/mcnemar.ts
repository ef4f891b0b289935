/** The exact two-sided p-value, where `b` and `c` count the samples that only one of two models gets right. */
export function mcNemar(b: number, c: number): number {
  const trials = b + c;
  // Binomial terms are built as logarithms: 2 ** -trials underflows past 1,074 trials.
  let logTerm = -trials * Math.LN2;
  let tail = 0;
  for (let k = 0; k <= Math.min(b, c); k++) {
    tail += Math.exp(logTerm);
    logTerm += Math.log((trials - k) / (k + 1));
  }
  return Math.min(1, 2 * tail);
}
