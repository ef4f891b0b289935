import { withLimits } from '../../core/recipes/conditions.js';
import { fitsOperators, type Recipe } from '../../core/recipes/recipe.js';
import { flipsOf, type Outcomes } from '../../core/samples/outcomes.js';
import { predictionName } from '../../core/samples/scores.js';
import { Random } from '../../core/util/random.js';
import type { Engine } from '../../engine/engine.js';
import type { LoadedBaseline } from '../../engine/loaded/baselines.js';
import { isAsScored, otherOperators } from '../../engine/reproduce.js';
import { showChange } from '../../engine/show-change.js';
import type { Example } from '../../report/content.js';

/** A valid change of a sample that its target gets right when clean. */
export interface Scored {
  target: number;
  sample: number;
  prediction: number;
  fidelity: number;
  flipped: boolean;
}

/** In a seeded random order, so that any first few are a fair draw and not the most striking ones. */
export function shuffledChanges(outcomes: Outcomes[], baselines: LoadedBaseline[], random: Random): Scored[] {
  const changes = outcomes.flatMap((each, target) => {
    const { eligible, hits } = flipsOf(each, baselines[target]);
    return each.samples.flatMap((sample, i) => {
      const [prediction, fidelity] = [each.predictions[i], each.fidelities[i]];
      if (!eligible[i] || prediction === null || fidelity === null) return [];
      return [{ target, sample, prediction, fidelity, flipped: hits[i] === 1 }];
    });
  });
  return random.shuffled(changes);
}

export function exampleOrder(seed: number, challenge: string): Random {
  return new Random(seed, 'examples', challenge);
}

/** Makes one change again, exactly as it was scored. */
export async function remake(
  engine: Engine<'resources' | 'models' | 'datasets'>,
  { baselines, recipe, seed }: { baselines: LoadedBaseline[]; recipe: Recipe; seed: number },
  { target: place, sample, prediction, fidelity, flipped }: Scored,
): Promise<Example> {
  const { target, labels, donorsOf } = baselines[place];
  const source = await engine.datasets.open(target);
  if (!fitsOperators(recipe, withLimits(source.operators.specs))) throw otherOperators();
  const inputs = source.inputs([sample], seed, donorsOf);
  const [changed] = await source.operators.change(inputs, recipe.steps);
  if (!isAsScored(changed.fidelity, fidelity)) throw otherOperators();
  return {
    ...(await showChange(engine, target, inputs[0].sample, changed.sample)),
    label: target.classNames[labels[sample]],
    prediction: predictionName(target.classNames, prediction),
    flipped,
    fidelity,
    target: baselines.length > 1 ? target.name : null,
  };
}
