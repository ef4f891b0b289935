import type { Recipe } from '../core/recipes/recipe.js';
import { flipsOf, type Outcomes } from '../core/samples/outcomes.js';
import type { Flip } from '../core/search/per-sample/oracle.js';
import { ranked } from '../core/util/arrays.js';
import { Random } from '../core/util/random.js';
import type { Engine } from '../engine/engine.js';
import type { LoadedBaseline } from '../engine/loaded/baselines.js';
import { reproduceChange } from '../engine/reproduce.js';
import { showChange } from '../engine/show-change.js';
import { taskOf } from '../tasks/index.js';
import type { Example } from './content.js';
import type { RunRecord } from './record.js';

/** A valid change of a sample that its target gets right when clean. */
export interface ScoredChange extends Flip {
  /** A place among the baselines. */
  target: number;
  sample: number;
  flipped: boolean;
}

export type ExampleEngine = Engine<'resources' | 'models' | 'datasets' | 'baselines'>;

const LEAST_EXAMPLES = 2;

/** Flips first, and otherwise in a seeded random order, so that any first few are a fair draw and not the most striking. */
export function recipeChanges(
  { recipe, outcomes }: { recipe: Recipe; outcomes: Outcomes[] },
  baselines: LoadedBaseline[],
  random: Random,
): ScoredChange[] {
  const changes = outcomes.flatMap((each, target) => {
    const { eligible, hits } = flipsOf(each, baselines[target]);
    return each.samples.flatMap((sample, i) => {
      const [prediction, fidelity] = [each.predictions[i], each.fidelities[i]];
      if (!eligible[i] || prediction === null || fidelity === null) return [];
      return [{ target, sample, change: { recipe }, prediction, fidelity, flipped: hits[i] === 1 }];
    });
  });
  return ranked(random.shuffled(changes), ({ flipped }) => Number(flipped));
}

/** What a per-sample search found, against the run's original models. */
export function perSampleFlips({ perSample }: RunRecord): (ScoredChange & { queries: number })[] {
  return (perSample?.byTarget ?? []).flatMap((results, target) =>
    results.flatMap(({ flip, ...rest }) => (flip ? [{ ...flip, ...rest, target, flipped: true }] : [])),
  );
}

export function exampleOrder(seed: number, challenge: string): Random {
  return new Random(seed, 'examples', challenge);
}

/** Makes these changes again and shows them, until they take `maxBytes`. */
export async function examplesOf(
  engine: Engine<'resources' | 'models' | 'datasets'>,
  { baselines, seed }: { baselines: LoadedBaseline[]; seed: number },
  changes: ScoredChange[],
  maxBytes = Infinity,
): Promise<Example[]> {
  const examples: Example[] = [];
  let bytes = 0;
  for (const scored of changes) {
    if (examples.length >= LEAST_EXAMPLES && bytes > maxBytes) break;
    const { target, labels } = baselines[scored.target];
    const { clean, changed, description } = await reproduceChange(engine, baselines[scored.target], seed, scored);
    const shown = await showChange(engine, target, clean, changed);
    bytes += JSON.stringify(shown).length;
    examples.push({
      ...shown,
      description,
      label: taskOf(target).describe(labels[scored.sample], target),
      prediction: taskOf(target).describe(scored.prediction, target),
      flipped: scored.flipped,
      fidelity: scored.fidelity,
      target: baselines.length > 1 ? target.name : null,
    });
  }
  return examples;
}
