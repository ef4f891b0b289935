import { resolveConditions } from '../../core/recipes/conditions.js';
import type { OperatorSpec } from '../../core/recipes/operator.js';
import type { RunRequest } from '../../core/run/run.js';
import { UserError } from '../../core/util/errors.js';
import type { Engine } from '../engine.js';
import type { OpenedModel } from './opened-model.js';

/** The operators of the run's conditions that every model can take, with their ranges. */
export async function sharedOperators(
  engine: Engine<'datasets'>,
  request: RunRequest,
  models: OpenedModel[],
): Promise<OperatorSpec[]> {
  const { config } = request;
  if (typeof config.conditions === 'object' && 'border' in config.conditions && config.domain !== 'image')
    throw new UserError('conditions.border is for images. Leave it out.');
  const sets = await Promise.all(
    models.map(({ base, views }) => engine.datasets.operators({ ...base, view: views[0] })),
  );
  const known = new Map(sets.flatMap(({ specs }) => specs).map((spec) => [spec.name, spec]));
  const specs = [...known.values()].filter(({ name }) =>
    sets.every((set) => set.specs.some((spec) => spec.name === name)),
  );
  const unusable = [...sets.flatMap((set) => set.unusable), ...known.keys()];
  return resolveConditions(config, { specs, presets: sets[0].presets, unusable });
}
