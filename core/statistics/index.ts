export { macroAuc, macroF1 } from './classification.js';
export { effectiveModes, jaccardDistance } from './diversity.js';
export { type ClassFragility, classFragility, type Fragility, fragilityIndex } from './fragility.js';
export {
  bootstrapMean,
  bootstrapRatio,
  bootstrapRatioDifference,
  type Estimate,
  type Rate,
  type RatioSamples,
  rate,
} from './intervals.js';
export { kendallTau } from './kendall.js';
export { mcNemar } from './mcnemar.js';
export { mean } from './values.js';
