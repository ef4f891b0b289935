import { withLimits } from '../core/recipes/conditions.js';
import { fitsOperators, type Recipe } from '../core/recipes/recipe.js';
import type { Geometry } from '../core/samples/geometry.js';
import type { SampleChange } from '../core/search/per-sample/oracle.js';
import { UserError } from '../core/util/errors.js';
import type { Engine } from './engine.js';
import { changeAgain } from './jobs/per-sample.js';
import type { LoadedBaseline } from './loaded/baselines.js';
import type { LoadedDataset } from './loaded/datasets.js';

/** A fidelity that a model measures can differ in its last digits between batches, and between processors. */
const FIDELITY_SLACK = 1e-3;

/** Whether a change that was made again is the one that the run scored, as far as its fidelity tells. */
export function isAsScored(fidelity: number, scored: number): boolean {
  return Math.abs(fidelity - scored) <= FIDELITY_SLACK;
}

function otherOperators(): UserError {
  return new UserError(
    'These examples cannot be made again, as the operators have changed. Use the aeb version and AEB_OPERATORS of the run.',
  );
}

export function checkReproducible(recipe: Recipe, { operators }: LoadedDataset): void {
  if (!fitsOperators(recipe, withLimits(operators.specs))) throw otherOperators();
}

/** Makes one change of one sample again, exactly as it was scored. */
export async function reproduceChange(
  engine: Engine<'datasets'>,
  { target, donorsOf }: LoadedBaseline,
  seed: number,
  { sample, change, fidelity }: { sample: number; change: SampleChange; fidelity: number },
): Promise<{ clean: unknown; changed: unknown; description: string; geometry?: Geometry }> {
  const source = await engine.datasets.open(target);
  if ('recipe' in change) checkReproducible(change.recipe, source);
  const [input] = await source.inputs([sample], seed, donorsOf);
  const changed = await changeAgain(source.operators, input, change);
  if (!changed || !isAsScored(changed.fidelity, fidelity)) throw otherOperators();
  return { clean: input.sample, changed: changed.sample, description: changed.description, geometry: changed.geometry };
}
