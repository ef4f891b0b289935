import type { RunRequest } from '../../core/run/run.js';
import { keepingSplits } from '../../core/samples/clusters.js';
import type { Hash, Target } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { hashOf } from '../../core/util/hash.js';
import type { DatasetIndex } from '../../db/dataset.js';
import type { Prepared } from '../../db/kinds.js';
import { skippingWithheld } from '../../domains/withheld.js';
import type { ReportProgress } from '../../system/processes/protocol.js';
import type { Engine } from '../engine.js';
import { checkSameAnswers } from '../loaded/first-answers.js';
import { type Ingested, withClustersOf } from './clusters.js';
import { labelsOf } from './data-labels.js';
import { checkSameSamples, countsOf, type DataNote, dataNotes } from './data-summary.js';
import { drawFrom } from './draw.js';
import { type DataSpec, ingest } from './ingest.js';
import { openModel } from './opened-model.js';

export type PreparingEngine = Engine<'store' | 'resources' | 'models' | 'datasets'>;

export interface Preparation {
  prepared: Prepared;
  notes: DataNote[];
}

/** A model that is known by its answers to the first samples has other first samples now. */
async function withDataset({ models }: PreparingEngine, target: Target, dataset: Hash): Promise<Target> {
  const moved = { ...target, dataset };
  if (!target.firstAnswers) return moved;
  checkSameAnswers(target.name, target.firstAnswers, await models.firstAnswers(target));
  return { ...moved, firstAnswers: await models.firstAnswers(moved) };
}

/** Gives the targets all of a draw, of which they have the first part. Files may have come or gone since that was read. */
export async function readRest(
  engine: PreparingEngine,
  { request, prepared: { unread, ...prepared } }: { request: RunRequest; prepared: Prepared },
  report: ReportProgress,
): Promise<Preparation> {
  const [{ store }, { config }, { targets }] = [engine, request, prepared];
  const { data } = config;
  const model = await openModel(engine, request, 0);
  const labels = await labelsOf(model, config);
  if (hashOf(labels) !== unread?.labels) {
    throw new UserError(
      'The classes of data.test have changed since the run began. Put them back and retry the run, or start a new one.',
    );
  }
  const reader = skippingWithheld(model.domain.read, model.mapLabels(labels));
  const spec: DataSpec = { reader, paths: data.test, data, view: model.views[0], role: 'test' };
  const draw = await drawFrom(spec, config, model.domain.budget(spec.view));
  const read: Ingested[] = [];
  for (const { view } of targets) read.push(await ingest(store, { ...spec, view, draw }, report));
  checkSameSamples(read.map(({ index }) => index));

  const clusters = keepingSplits(read[0].index, await store.getJson<DatasetIndex>(targets[0].dataset), data.splitSeed);
  const tests = await Promise.all(read.map((each) => withClustersOf(store, each, { clusters })));
  const [{ index }] = tests;
  const whole: Target[] = [];
  for (const [place, target] of targets.entries()) whole.push(await withDataset(engine, target, tests[place].hash));
  return {
    prepared: { ...prepared, targets: whole, firstPart: targets, data: countsOf(index, undefined, data) },
    notes: dataNotes(index, undefined, data),
  };
}
