export { mcNemar } from './binomial.js';
export { macroAuc, macroF1 } from './classification.js';
export { type Clusters, clusterTotals } from './clusters.js';
export { effectiveModes, jaccardDistance } from './diversity.js';
export { type ClassFragility, classFragility, type Fragility, fragilityIndex } from './fragility.js';
export {
  bootstrapMean,
  bootstrapRatio,
  bootstrapRatioDifference,
  clusteredRate,
  type Estimate,
  type Rate,
  type RatioSamples,
  rate,
  rateOf,
  shareOf,
} from './intervals.js';
export { kendallTau } from './kendall.js';
export { mean } from './values.js';
