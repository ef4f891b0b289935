import type { OperatorSpec } from '../../core/operator.js';
import { withoutExcluded } from '../../core/recipe.js';
import type { RunRequest } from '../../core/run.js';
import type { Lab } from './lab.js';
import type { OpenedModel } from './opened-model.js';

export async function sharedOperators(lab: Lab, request: RunRequest, models: OpenedModel[]): Promise<OperatorSpec[]> {
  const sets = await Promise.all(models.map(({ base, views }) => lab.operators({ ...base, view: views[0] })));
  const known = [...new Map(sets.flatMap(({ specs }) => specs).map((spec) => [spec.name, spec])).values()];
  const allowed = withoutExcluded(known, request.config.search.exclude, sets[0].unusable);
  return allowed.filter(({ name }) => sets.every(({ specs }) => specs.some((spec) => spec.name === name)));
}
