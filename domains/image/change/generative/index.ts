import type { MeasureValues } from '../../../../core/result/measures.js';
import { range } from '../../../../core/util/arrays.js';
import { percent } from '../../../../core/util/format.js';
import { Random } from '../../../../core/util/random.js';
import { isTopClass } from '../../../../tasks/classification/index.js';
import type { Operators, Predictor, Resources } from '../../../domain.js';
import type { Image } from '../../image.js';
import { LatentEditor } from './editor.js';
import { lengthOf } from './latent-space.js';
import { LatentMoves } from './moves.js';
import type { GenerativeSetup } from './setup.js';

function lazyEditor(setup: GenerativeSetup, resources: Resources): () => Promise<LatentEditor> {
  let editor: LatentEditor | undefined;
  return async () => {
    editor ??= await LatentEditor.open(setup, resources);
    return editor;
  };
}

/** Recipes that move a sample's latent code. They take the place of the pixel operators. */
export function latentOperators(setup: GenerativeSetup, resources: Resources): Operators<Image> {
  const moves = new LatentMoves(setup);
  const editor = lazyEditor(setup, resources);
  const change: Operators<Image>['change'] = async (inputs, steps) => {
    const changed = [];
    for (const input of inputs) {
      changed.push(await (await editor()).redraw(input, (from) => moves.total(steps, from), moves.boundaryMove(steps)));
    }
    return changed;
  };
  return {
    specs: moves.specs,
    unusable: [],
    change,
    // Training must not learn a label for a picture in which the oracle sees another class.
    apply: async (inputs, steps) =>
      (await change(inputs, steps)).map(({ sample, fidelity }, i) => (fidelity > 0 ? sample : inputs[i].sample)),
    describe: (steps) => moves.describe(steps),
  };
}

/** What the generator flips with no search at all, which a challenge has to beat. */
export function baseRates(setup: GenerativeSetup, resources: Resources): NonNullable<Predictor<Image>['measure']> {
  const editor = lazyEditor(setup, resources);
  const randomMove = (seed: number): number[] => {
    const random = new Random('random direction', seed);
    const vector = range(setup.axes).map(() => random.normal());
    return vector.map((value) => (value * setup.radius) / lengthOf(vector));
  };
  const controls: [string, (seed: number) => number[]][] = [['Flip rate of random directions', randomMove]];
  if (!setup.keepDetail) {
    controls.unshift([
      `Flip rate of ${setup.encoder ? 'reconstructions' : 'random latents'}`,
      () => range(setup.axes).map(() => 0),
    ]);
  }
  return async (samples, probabilities) => {
    if (samples.some(({ changed }) => changed)) return [];
    const cleanRows = await probabilities(samples.map(({ clean }) => clean));
    const measures: MeasureValues[] = [];
    for (const [name, moveOf] of controls) {
      const drawn = [];
      for (const { clean, dataLabel, seed } of samples) {
        drawn.push(await (await editor()).redraw({ sample: clean, label: dataLabel, seed }, () => moveOf(seed)));
      }
      const rows = await probabilities(drawn.map(({ sample }) => sample));
      const values = drawn.map(({ fidelity }, i) => {
        const { label } = samples[i];
        return isTopClass(cleanRows[i], label)
          ? Number(fidelity >= setup.minFidelity && !isTopClass(rows[i], label))
          : null;
      });
      measures.push({ name, unit: 'share', values });
    }
    return measures;
  };
}

export function describeGenerative({ axes, radius, bound, encoder, referee }: GenerativeSetup): string {
  return (
    `redrawn from ${encoder ? 'its own code' : 'a random code'}, moved by up to ${radius} standard deviations along ${axes} latent ` +
    `${axes === 1 ? 'axis' : 'axes'}, within ${bound} of the mean; the referee gets ${percent(referee.accuracy)} of a clean draw right`
  );
}
