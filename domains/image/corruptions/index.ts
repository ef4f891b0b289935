export { isStandardSize } from './setting.js';
export { CORRUPTIONS, corruptImages, corruptionErrors, SEVERITIES } from './suite.js';
