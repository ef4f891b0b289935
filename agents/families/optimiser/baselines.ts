/** The baselines are programs like an agent's, and run in the same sandbox on the same functions. */

export const RANDOM_SEARCH = `function createOptimiser({ dimensions, low, high }) {
  return {
    ask: () => Array.from({ length: dimensions }, () => low + (high - low) * Math.random()),
    tell() {},
  };
}`;

/** The (1+1) evolution strategy with the one-fifth success rule. */
export const EVOLUTION_STRATEGY = `function createOptimiser({ dimensions, low, high }) {
  const normal = () => Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
  let best = Array(dimensions).fill((low + high) / 2);
  let bestValue = Infinity;
  let step = (high - low) / 5;
  return {
    ask: () => best.map((x) => x + step * normal()),
    tell(point, value) {
      const improved = value <= bestValue;
      step *= Math.exp(((improved ? 1 : 0) - 0.2) / Math.sqrt(dimensions + 1) * 1.5);
      if (improved) [best, bestValue] = [point, value];
    },
  };
}`;
