import { arch, cpus, platform } from 'node:os';
import type { Note, RunRequest } from '../../core/run/run.js';
import { samplesOf, type Target } from '../../core/samples/target.js';
import { sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import { hashOf } from '../../core/util/hash.js';
import type { DatasetIndex } from '../../db/dataset.js';
import type { Prepared } from '../../db/kinds.js';
import type { Role } from '../../domains/domain.js';
import { skippingWithheld } from '../../domains/withheld.js';
import type { Model } from '../../models/model.js';
import { VERSION } from '../../system/package.js';
import type { ReportProgress } from '../../system/processes/protocol.js';
import { checkAccuracy } from './clean-checks.js';
import { apartFromTest, type Ingested, splitOf, withClustersOf } from './clusters.js';
import { labelsOf } from './data-labels.js';
import { checkSameSamples, countsOf, dataNotes } from './data-summary.js';
import { checkGuess, type Detected, detectPreprocessing, type Probe } from './detect-preprocessing.js';
import { type Drawn, drawFrom, ingestDraw } from './draw.js';
import { type DataSpec, ingest } from './ingest.js';
import { type DataLabels, type OpenedModel, openModel } from './opened-model.js';
import { readOutsideSets } from './outside-sets.js';
import { type Preparation, type PreparingEngine, readRest } from './read-rest.js';
import { sharedOperators } from './run-operators.js';

interface PreparedTarget {
  target: Target;
  detected: Detected;
  test: DatasetIndex;
  drawn: Pick<Drawn, 'draw' | 'unread' | 'hasFrames'>;
  train: Ingested | null;
  dataLabels: DataLabels;
  notes: Note[];
}

async function prepareTarget(
  engine: PreparingEngine,
  request: RunRequest,
  model: OpenedModel,
  place: number,
  report: ReportProgress,
  earlier?: PreparedTarget,
): Promise<PreparedTarget> {
  const { data, harden, models } = request.config;
  const { domain, task, facts, base, views } = model;
  const dataLabels = await labelsOf(model, request.config);
  const unlabelled = dataLabels.labels.length === 0;
  const usual = model.mapLabels(dataLabels);
  const mappings = [usual, ...(usual.others ?? [])];
  const reader = skippingWithheld(domain.read, usual);
  const specOf = (role: Role, view: unknown): DataSpec => ({ reader, paths: data[role], data, view, role });
  const readLike = async (view: unknown, like: DatasetIndex, drawn: PreparedTarget['drawn']): Promise<Drawn> => {
    const read = await ingest(engine.store, { ...specOf('test', view), draw: drawn.draw }, report);
    return { ...drawn, ...(await withClustersOf(engine.store, read, like)) };
  };
  const testSpec = specOf('test', views[0]);
  const first = earlier
    ? await readLike(views[0], earlier.test, earlier.drawn)
    : await ingestDraw(
        engine.store,
        { ...testSpec, draw: await drawFrom(testSpec, request.config, domain.budget(views[0])) },
        report,
      );
  const { keys, labels, positions, clusters } = first.index;
  const ungrouped = data.groups.filter((column) => first.index.groups?.[column]?.length !== keys.length);
  if (ungrouped.length > 0) {
    throw new UserError(
      `data.groups names ${shortList(ungrouped)}, but data.test has no such column. Use a table that has, such as a CSV manifest.`,
    );
  }

  const heldOut = splitOf(first.index, data);
  report(`trying ${base.name} on clean samples`);
  const chosen = samplesOf({ keys, heldOut, clusters }, 'search', 0).slice(0, domain.budget(views[0]).probeSamples);
  const setting = { view: views[0], config: request.config, resources: engine.resources };
  const hasChoice = views.length * model.encodings.length > 1;
  const probe: Probe = {
    samples: await (await engine.datasets.open({ ...base, view: views[0], dataset: first.hash })).read(chosen),
    labellings: unlabelled
      ? undefined
      : mappings.map(({ outputOf }) =>
          task.truthsOf(
            chosen.map((sample) => labels[sample]),
            { outputOf: Object.entries(outputOf) },
          ),
        ),
    perturb: unlabelled && hasChoice ? (await domain.change.augmentations(setting)).light : undefined,
    positions: chosen.map((sample) => positions[sample]),
  };
  const detected = await detectPreprocessing(engine, model, probe, { data, scores: models[place].scores });
  const { view, encoding, scores } = detected;
  const mapping = mappings[detected.labelling];
  const test = view === views[0] ? first : await readLike(view, first.index, first);
  const probed: Target = {
    ...base,
    scores,
    classNames: mapping.classNames,
    outputOf: Object.entries(mapping.outputOf),
    ...(!task.classes && { dataLabels }),
    ...(unlabelled && { unlabelled }),
    view,
    encoding,
    dataset: test.hash,
    outside: await readOutsideSets(engine, model, request.config, { view, mapping }),
  };
  const fitted = task.settings?.fit?.(base.settings, { target: probed, ...detected.clean }, request.config);
  const target = fitted ? { ...probed, settings: fitted.settings } : probed;
  if ((await engine.models.open(target)).answer) target.firstAnswers = await engine.models.firstAnswers(target);
  if (!unlabelled) checkAccuracy({ target, ...detected.clean }, { minAccuracy: data.minAccuracy, isDraw: true });
  task.checks?.target?.(facts, target, models[place]);
  const guess = unlabelled ? checkGuess(model, target, detected, probe.perturb !== undefined) : null;
  const { ownLabel } = facts;
  const decider = ownLabel ? `, and "${ownLabel.output}" decides the class` : '';
  const reading = task.classes
    ? `the output "${base.output}" is read as ${scores.replace('binary-', 'one binary ')}${decider}. `
    : '';
  const origin = guess && model.encodings.length > 1 ? 'guessed' : model.origin;
  const notes: Note[] = [
    { level: 'info', text: `${base.name}: preprocessing, ${origin}: ${domain.preprocess.describe(view, encoding)}.` },
    { level: 'info', text: `${base.name}: ${reading}${mapping.note}` },
    ...(fitted?.notes ?? []).map((text): Note => ({ level: 'info', text: `${base.name}: ${text}` })),
    ...[guess, !unlabelled && detected.doubt].flatMap((text): Note[] => (text ? [{ level: 'warning', text }] : [])),
  ];
  const trainSpec = { reader: domain.read, data, view, paths: data.train };
  const train = harden && place === 0 ? await ingest(engine.store, specOf('train', view), report) : null;
  return {
    target,
    detected,
    test: test.index,
    drawn: first,
    dataLabels,
    train: train && (await apartFromTest(engine.store, [train, test], trainSpec, report)),
    notes,
  };
}

export function versionsOf(model: Model): Prepared['versions'] {
  return {
    aeb: VERSION,
    node: process.versions.node,
    ...model.versions,
    machine: `${cpus()[0]?.model ?? 'unknown CPU'}, ${platform()} ${arch()}`,
  };
}

/** Ingests the data, or the first part of a large draw, and settles how each model is fed and read. */
export async function prepareFirstPart(
  engine: PreparingEngine,
  request: RunRequest,
  report: ReportProgress,
): Promise<Preparation> {
  const models: OpenedModel[] = [];
  const targets: PreparedTarget[] = [];
  for (const place of request.models.keys()) {
    models.push(await openModel(engine, request, place));
    targets.push(await prepareTarget(engine, request, models[place], place, report, targets[0]));
  }
  const [{ test, train, target, drawn, dataLabels }] = targets;
  checkSameSamples(targets.map((each) => each.test));
  const data = countsOf(test, train?.index, request.config.data);
  if (train && data.train === 0) {
    throw new UserError(
      'Every sample of data.train is also in data.test, or in one of its clusters. Train on other samples than the test ones.',
    );
  }
  const budgets = targets.map((each) => models[0].domain.budget(each.target.view));
  const prepared: Prepared = {
    targets: targets.map((each) => each.target),
    operators: await sharedOperators(engine, request, models),
    budget: budgets.reduce((tightest, each) => (each.searchQueries < tightest.searchQueries ? each : tightest)),
    hasMeasures: Boolean(models[0].task.measures ?? (await engine.models.predictor(target)).measure),
    data,
    ...(drawn.unread && { unread: { ...drawn.unread, labels: hashOf(dataLabels) } }),
    trainDataset: train?.hash ?? null,
    secondsPerQuery: sum(targets.map(({ detected }) => detected.secondsPerQuery)) / targets.length,
    probeQueries: sum(targets.map(({ detected }) => detected.queries)),
    versions: versionsOf(await engine.models.open(target)),
  };
  const warnings = new Set(models.flatMap(({ warning }) => warning ?? []));
  const notes = [
    ...(prepared.unread ? [] : dataNotes(test, train?.index, request.config.data, drawn.hasFrames)),
    ...[...warnings].map((text): Note => ({ level: 'warning', text })),
    ...targets.flatMap((each) => each.notes),
  ];
  return { prepared, notes };
}

/** The same with all the data that a run uses. */
export async function prepare(
  engine: PreparingEngine,
  request: RunRequest,
  report: ReportProgress,
): Promise<Preparation> {
  const first = await prepareFirstPart(engine, request, report);
  if (!first.prepared.unread) return first;
  const { prepared, notes } = await readRest(engine, { request, prepared: first.prepared }, report);
  return { prepared, notes: [...notes, ...first.notes] };
}
