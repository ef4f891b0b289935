import { basename } from 'node:path';
import type { DataConfig, RunConfig } from '../../core/config/schema.js';
import type { Target } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { skippingWithheld } from '../../domains/withheld.js';
import { type LabelMapping, WITHHELD } from '../../tasks/labels.js';
import type { Engine } from '../engine.js';
import { ingest } from './ingest.js';
import type { OpenedModel } from './opened-model.js';

/** An outside set is read with its labels, and need not have the columns that group data.test. */
const outsideData = (data: DataConfig): DataConfig => ({
  ...data,
  groups: [],
  labelled: undefined,
  cluster: data.cluster === false ? false : undefined,
});

/** The model's class for each label of an outside set, which may spell them otherwise than data.test does. */
export async function outsideLabels(
  model: OpenedModel,
  { data }: RunConfig,
  path: string,
  own: LabelMapping,
): Promise<LabelMapping> {
  const { labels, classNames, classIds, emptyClasses } = await model.domain.read.open(
    path,
    outsideData(data),
    'test',
    model.views[0],
  );
  if (labels.every((label) => label === WITHHELD)) {
    throw new UserError(`${path} has no labels, and evaluation.outside measures accuracy. Name a labelled set.`);
  }
  const isAlike = labels.every((label) => label in own.outputOf || (label === WITHHELD && own.hasWithheld));
  return isAlike ? own : model.mapLabels({ labels, dataClassNames: classNames, dataClassIds: classIds, emptyClasses });
}

/** Ingests the sets of `evaluation.outside`. */
export async function readOutsideSets(
  engine: Engine<'store'>,
  model: OpenedModel,
  config: RunConfig,
  { view, mapping }: { view: unknown; mapping: LabelMapping },
): Promise<NonNullable<Target['outside']>> {
  const paths = config.evaluation?.outside ?? [];
  const sets: NonNullable<Target['outside']> = [];
  for (const path of new Set(paths)) {
    const own = await outsideLabels(model, config, path, mapping);
    const spec = {
      reader: skippingWithheld(model.domain.read, own),
      paths: [path],
      data: outsideData(config.data),
      view,
    };
    const isShared = paths.some((other) => other !== path && basename(other) === basename(path));
    sets.push({
      name: isShared ? path : basename(path),
      dataset: (await ingest(engine.store, spec, () => {})).hash,
      outputOf: Object.entries(own.outputOf),
    });
  }
  return sets;
}
