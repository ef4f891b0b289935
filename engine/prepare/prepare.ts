import { arch, cpus, platform } from 'node:os';
import type { Note, RunRequest } from '../../core/run/run.js';
import { heldOutOf, samplesOf, type Target } from '../../core/samples/target.js';
import { sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count, shortList } from '../../core/util/format.js';
import { hashOf } from '../../core/util/hash.js';
import type { DatasetIndex } from '../../db/dataset.js';
import type { Prepared } from '../../db/kinds.js';
import type { Role } from '../../domains/domain.js';
import { skippingWithheld } from '../../domains/withheld.js';
import type { Model } from '../../models/model.js';
import { VERSION } from '../../system/package.js';
import type { ReportProgress } from '../../system/processes/protocol.js';
import type { Engine } from '../engine.js';
import { checkAccuracy } from './clean-checks.js';
import { apartFromTest, clusterNotes, type Ingested, splitOf, trainable, withClustersOf } from './clusters.js';
import { labelsOf } from './data-labels.js';
import { checkGuess, type Detected, detectPreprocessing, type Probe } from './detect-preprocessing.js';
import { type Drawn, drawSize, ingestDraw } from './draw.js';
import { checkEarlyScores, checkEarlyTarget } from './early-scores.js';
import { type DataSpec, describeUnreadable, ingest } from './ingest.js';
import { type OpenedModel, openModel } from './opened-model.js';
import { outsideLabels, readOutsideSets } from './outside-sets.js';
import { sharedOperators } from './run-operators.js';

/** Under this many samples in a split, an interval is some 20 points wide. */
const FEW_SAMPLES = 100;
const UNREADABLE_LISTED = 50;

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

interface PreparedTarget {
  target: Target;
  detected: Detected;
  test: DatasetIndex;
  drawn: Pick<Drawn, 'draw' | 'hasFrames'>;
  train: Ingested | null;
  notes: Note[];
}

async function prepareTarget(
  engine: Engine<'store' | 'resources' | 'models' | 'datasets'>,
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
  const size = drawSize(request.config, domain.budget(views[0]));
  const first = earlier
    ? await readLike(views[0], earlier.test, earlier.drawn)
    : await ingestDraw(engine.store, specOf('test', views[0]), size, report);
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
    train: train && (await apartFromTest(engine.store, [train, test], trainSpec, report)),
    notes,
  };
}

function drawNotes({ drawn: { draw, hasFrames } }: PreparedTarget): Note[] {
  const text = draw
    ? `data.test has ${count(draw.total)} samples, and every figure rests on a random ${count(draw.positions.size)} of them. Set data.maxSamples to read more, or to "all".`
    : 'All of data.test is read, since neighbouring samples look like frames of one scene. With their column in data.cluster, a part would do.';
  return draw || hasFrames ? [{ level: 'info', text }] : [];
}

function dataNotes({ test, train }: PreparedTarget, data: Prepared['data']): Note[] {
  const warnings = [test, ...(train ? [train.index] : [])]
    .filter(({ unreadable }) => unreadable.length > 0)
    .map(
      (index) =>
        `Skipped ${count(index.unreadable.length)} unreadable: ${describeUnreadable(index, UNREADABLE_LISTED)}.`,
    );
  const leaked = train ? train.index.keys.length - data.train : 0;
  if (leaked > 0)
    warnings.push(
      `${count(leaked)} training samples are also in data.test or in one of its clusters, and are not trained on.`,
    );
  const training = train ? `; ${count(data.train)} to train on` : '';
  return [
    {
      level: 'info',
      text: `${count(data.samples)} samples: ${count(data.search)} to search on, ${count(data.heldOut)} held out${training}.`,
    },
    ...warnings.map((text): Note => ({ level: 'warning', text })),
  ];
}

function splitNotes({ search, heldOut }: Prepared['data']): Note[] {
  const text = `With under ${FEW_SAMPLES} samples in a split the intervals are wide. A few thousand samples are best.`;
  return Math.min(search, heldOut) < FEW_SAMPLES ? [{ level: 'warning', text }] : [];
}

export function versionsOf(model: Model): Prepared['versions'] {
  return {
    aeb: VERSION,
    node: process.versions.node,
    ...model.versions,
    machine: `${cpus()[0]?.model ?? 'unknown CPU'}, ${platform()} ${arch()}`,
  };
}

/** Ingests the data, and settles how each model is fed and read. */
export async function prepare(
  engine: Engine<'store' | 'resources' | 'models' | 'datasets'>,
  request: RunRequest,
  report: ReportProgress,
): Promise<{ prepared: Prepared; notes: (Note & { isAboutSplits?: boolean })[] }> {
  const models: OpenedModel[] = [];
  const targets: PreparedTarget[] = [];
  for (const place of request.models.keys()) {
    models.push(await openModel(engine, request, place));
    targets.push(await prepareTarget(engine, request, models[place], place, report, targets[0]));
  }
  const [{ test, train, target }] = targets;
  if (targets.some((other) => hashOf(other.test.keys) !== hashOf(test.keys))) {
    throw new UserError('data.test changed while it was being read. Retry the run once its files are complete.');
  }
  const heldOut = heldOutOf(test, request.config.data.splitSeed).filter(Boolean).length;
  const data = {
    samples: test.keys.length,
    ...(test.drawnFrom && { drawnFrom: test.drawnFrom }),
    search: test.keys.length - heldOut,
    heldOut,
    train: train ? trainable(train.index, test.keys).length : 0,
    unreadable: test.unreadable.length + (train?.index.unreadable.length ?? 0),
    sha256: hashOf([test.keys, test.labels]),
  };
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
    trainDataset: train?.hash ?? null,
    secondsPerQuery: sum(targets.map(({ detected }) => detected.secondsPerQuery)) / targets.length,
    probeQueries: sum(targets.map(({ detected }) => detected.queries)),
    versions: versionsOf(await engine.models.open(target)),
  };
  const warnings = new Set(models.flatMap(({ warning }) => warning ?? []));
  const notes = [
    ...drawNotes(targets[0]),
    ...dataNotes(targets[0], data),
    ...[...splitNotes(data), ...clusterNotes(test, request.config.data)].map((note) => ({
      ...note,
      isAboutSplits: true,
    })),
    ...[...warnings].map((text): Note => ({ level: 'warning', text })),
    ...targets.flatMap((each) => each.notes),
  ];
  return { prepared, notes };
}
