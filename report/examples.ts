import type { Recipe } from '../core/recipes/recipe.js';
import { flipsOf, type Outcomes } from '../core/samples/outcomes.js';
import type { Part } from '../core/samples/parts.js';
import { canFlip, cleanParts } from '../core/samples/target.js';
import type { Flip } from '../core/search/per-sample/oracle.js';
import { ranked } from '../core/util/arrays.js';
import { Random } from '../core/util/random.js';
import type { Engine } from '../engine/engine.js';
import type { LoadedBaseline } from '../engine/loaded/baselines.js';
import { reproduceChange } from '../engine/reproduce.js';
import { showChange } from '../engine/show-change.js';
import { taskOf } from '../tasks/index.js';
import { truthAfter } from '../tasks/judge.js';
import { describeParts } from '../tasks/parts.js';
import type { Example } from './content.js';
import type { RunRecord } from './record.js';

/** A valid change of a sample that its target gets right when clean. */
export interface ScoredChange extends Flip {
  /** A place among the baselines. */
  target: number;
  sample: number;
  flipped: boolean;
  parts?: Part[] | null;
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
    const { hits } = flipsOf(each, baselines[target]);
    return each.samples.flatMap((sample, i) => {
      const [prediction, fidelity] = [each.predictions[i], each.fidelities[i]];
      if (!canFlip(baselines[target], sample) || prediction === null || fidelity === null) return [];
      return [
        { target, sample, change: { recipe }, prediction, fidelity, flipped: hits[i] > 0, parts: each.parts?.[i] },
      ];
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
    const baseline = baselines[scored.target];
    const { target, labels, predictions } = baseline;
    const task = taskOf(target);
    const { sample, prediction } = scored;
    const { clean, changed, description, geometry } = await reproduceChange(engine, baseline, seed, scored);
    const shown = await showChange(
      engine,
      target,
      { sample: clean, truth: labels[sample], prediction: predictions[sample] },
      { sample: changed, truth: truthAfter(task, baseline, sample, geometry), prediction },
    );
    bytes += JSON.stringify(shown).length;
    const captions = task.parts
      ? describeParts(cleanParts(baseline, sample), scored.parts ?? [], target.classNames)
      : [labels[sample], prediction].map((value) => task.describe(value, target));
    examples.push({
      ...shown,
      description,
      label: captions[0],
      prediction: captions[1],
      ...(task.parts && { hasParts: true }),
      flipped: scored.flipped,
      fidelity: scored.fidelity,
      target: baselines.length > 1 ? target.name : null,
    });
  }
  return examples;
}
