export { openPublishedCorruptions } from './published.js';
export type { CleanSample, PublishedCorruptions, PublishedImage } from './published-files.js';
export { isStandardSize } from './setting.js';
export { CORRUPTIONS, corruptImages, corruptionErrors, SEVERITIES } from './suite.js';
