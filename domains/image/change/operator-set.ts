import type { ChangeInput, Operators } from '../../domain.js';
import type { Image, ImageView } from '../image.js';
import { changeImages, changePixels, describeSteps, type ImageInput } from './apply.js';
import { BUILT_IN, loadImageOperators } from './operators/index.js';
import { imagePresets } from './operators/presets.js';

function imageInputs(inputs: ChangeInput<Image>[]): ImageInput[] {
  return inputs.map(({ sample, seed, donor }) => ({ image: sample, seed, donor }));
}

/** The built-in operators and the user's own, as far as they apply to the view. */
export async function pixelOperators({ channels, border }: ImageView, modulePath?: string): Promise<Operators<Image>> {
  const operators = await loadImageOperators(modulePath);
  const unusable = operators.filter(({ needsColour }) => needsColour && channels === 1);
  return {
    unusable: unusable.flatMap(({ name, family }) => [name, family]),
    specs: operators
      .filter((operator) => !unusable.includes(operator))
      .map(({ name, family, parameters, resembles, ungated, synthetic }) => ({
        name,
        family,
        parameters,
        resembles,
        ungated,
        synthetic,
      })),
    presets: imagePresets(operators.filter((operator) => !BUILT_IN.includes(operator))),
    async change(inputs, steps) {
      const changed = await changeImages(imageInputs(inputs), steps, operators, border);
      return changed.map(({ image, fidelity }) => ({ sample: image, fidelity }));
    },
    apply: (inputs, steps) => changePixels(imageInputs(inputs), steps, operators, border),
    describe: (steps) => describeSteps(steps, operators, channels),
  };
}
