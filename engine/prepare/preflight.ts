import type { RunRequest } from '../../core/run/run.js';
import { UserError } from '../../core/util/errors.js';
import { hashOf } from '../../core/util/hash.js';
import type { Engine } from '../engine.js';
import { labelsOf } from './data-labels.js';
import { checkEarlyScores, checkEarlyTarget } from './early-scores.js';
import { type OpenedModel, openModel } from './opened-model.js';
import { outsideLabels } from './outside-sets.js';
import { sharedOperators } from './run-operators.js';

/** Finds, in a second or two and with no service running, the mistakes that show without reading all the data. */
export async function preflight(
  engine: Engine<'resources' | 'models' | 'datasets'>,
  request: RunRequest,
): Promise<void> {
  const { config } = request;
  const models: OpenedModel[] = [];
  for (const place of request.models.keys()) models.push(await openModel(engine, request, place));
  for (const [place, model] of models.entries()) await checkEarlyScores(engine, request, model, config.models[place]);
  await sharedOperators(engine, request, models);
  const [{ domain, views }] = models;
  if (config.evaluation?.corruptions) await domain.change.outsideSuite?.(views[0], config.evaluation, engine.resources);

  const labels = await labelsOf(models[0], config);
  for (const path of config.evaluation?.outside ?? []) {
    await outsideLabels(models[0], config, path, models[0].mapLabels(labels));
  }
  const mappings = models.map((model) => model.mapLabels(labels));
  for (const [place, { classNames }] of mappings.entries()) {
    checkEarlyTarget(models[place], { classNames, unlabelled: labels.labels.length === 0 }, config.models[place]);
  }
  if (new Set(mappings.map(({ hasWithheld }) => hasWithheld)).size > 1) {
    throw new UserError(
      'The label -1 is a class for some of the models and not for others. Give each a run of its own.',
    );
  }
  const orders = new Set(
    mappings.map(({ outputOf, classNames }) => hashOf(labels.labels.length > 0 ? outputOf : classNames)),
  );
  if (!models[0].task.classes && config.search.select.includes('class')) {
    throw new UserError(`In ${models[0].task.name} a sample has no one class. Take "class" out of search.select.`);
  }
  // A recipe names its class by output number.
  if (orders.size > 1 && config.search.select.includes('class')) {
    throw new UserError(
      'The models number their classes differently, so one recipe would select another class for each. ' +
        'Take "class" out of search.select, or give each model a run of its own.',
    );
  }
}
