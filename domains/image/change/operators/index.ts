import { blurOperators } from './blur.js';
import { colourOperators } from './colour.js';
import { loadCustomOperators } from './custom.js';
import { digitalOperators } from './digital.js';
import { geometryOperators } from './geometry.js';
import { lowLight } from './low-light.js';
import { noiseOperators } from './noise.js';
import { occlusionOperators } from './occlusion.js';
import { patternOperators } from './pattern.js';
import { photometricOperators } from './photometric.js';
import type { ImageOperator } from './types.js';
import { weatherOperators } from './weather.js';

export const BUILT_IN: ImageOperator[] = [
  geometryOperators.map((each) => ({ ...each, family: 'geometry', ungated: true })),
  photometricOperators.map((each) => ({ ...each, family: 'photometric' })),
  colourOperators.map((each) => ({ ...each, family: 'colour', needsColour: true })),
  blurOperators.map((each) => ({ ...each, family: 'blur' })),
  [...noiseOperators, lowLight].map((each) => ({ ...each, family: 'noise' })),
  weatherOperators.map((each) => ({ ...each, family: 'weather' })),
  occlusionOperators.map((each) => ({ ...each, family: 'occlusion', synthetic: true })),
  digitalOperators.map((each) => ({ ...each, family: 'digital' })),
  patternOperators.map((each) => ({ ...each, family: 'pattern', synthetic: true })),
].flat();

/** The built-in operators, followed by those of the user's ES module if one is named. */
export async function loadImageOperators(modulePath?: string): Promise<ImageOperator[]> {
  return [...BUILT_IN, ...(modulePath ? await loadCustomOperators(modulePath, BUILT_IN) : [])];
}
