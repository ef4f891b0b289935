import type { Operators } from '../../domain.js';
import { plainSpec } from '../../operators.js';
import type { Image, ImageView } from '../image.js';
import { changeImages, changePixels, describeSteps } from './apply.js';
import { BUILT_IN, loadImageOperators } from './operators/index.js';
import { imagePresets } from './operators/presets.js';

/** The built-in operators and the user's own, as far as they apply to the view. */
export async function pixelOperators(
  { channels, border, located }: ImageView,
  modulePath?: string,
): Promise<Operators<Image>> {
  const operators = await loadImageOperators(modulePath);
  // A patch of another picture would bring objects that the truth does not have.
  const unusable = operators.filter(
    ({ borrows, needsColour }) => (needsColour && channels === 1) || (located && borrows),
  );
  const own = operators.filter((operator) => !BUILT_IN.includes(operator));
  // Any of the user's own may.
  const borrowing = new Set([...operators.filter(({ borrows }) => borrows), ...own].map(({ name }) => name));
  return {
    unusable: unusable.flatMap(({ name, family }) => [name, family]),
    specs: operators.filter((operator) => !unusable.includes(operator)).map(plainSpec),
    presets: imagePresets(own),
    borrows: ({ operator }) => borrowing.has(operator),
    change: (inputs, steps) => changeImages(inputs, steps, operators, border),
    apply: (inputs, steps) => changePixels(inputs, steps, operators, border),
    describe: (steps) => describeSteps(steps, operators, channels),
  };
}
