import type { OperatorSpec } from '../../core/recipes/operator.js';
import type { Diagnosis, RowSlice } from '../../core/result/diagnosis.js';
import { flipsOf, type Outcomes } from '../../core/samples/outcomes.js';
import { type Baseline, clustersOf, type Hash, passesClean } from '../../core/samples/target.js';
import type { Flip } from '../../core/search/per-sample/oracle.js';
import { levelsOf } from '../../core/slices/rules.js';
import {
  exposedSlices,
  type Failures,
  hardestSlice,
  type SliceData,
  weakSlices,
} from '../../core/slices/weak-slices.js';
import { hasClasses } from '../../tasks/classes.js';
import { taskOf } from '../../tasks/index.js';
import type { Engine } from '../engine.js';
import { changeAgain } from './per-sample.js';

type RowEngine = Engine<'datasets' | 'baselines'>;

/** The domain's incidents; null where its samples are no rows. */
export async function incidentOperators(engine: RowEngine, job: { baseline: Hash }): Promise<OperatorSpec[] | null> {
  const { operators } = await engine.datasets.open((await engine.baselines.open(job.baseline)).target);
  return operators.rows ? operators.specs.filter(({ incident }) => incident) : null;
}

export interface SliceJob {
  baseline: Hash;
  search: number[];
  heldOut: number[];
  /** For each challenge, its outcomes on some of the rows of both splits. */
  challenges: Outcomes[][];
  seed: number;
}

function flipsAmong(samples: number[], outcomes: Outcomes[], baseline: Baseline): Failures {
  const flipped = new Map<number, boolean>();
  for (const each of outcomes) {
    const { hits, eligible } = flipsOf(each, baseline);
    for (const [i, sample] of each.samples.entries()) if (eligible[i] > 0) flipped.set(sample, hits[i] > 0);
  }
  return samples.map((sample) => flipped.get(sample) ?? null);
}

export async function findSlices(
  engine: RowEngine,
  job: SliceJob,
): Promise<{ weak: RowSlice[]; exposed: (RowSlice & { place: number })[]; hardest: RowSlice | null }> {
  const baseline = await engine.baselines.open(job.baseline);
  const source = await engine.datasets.open(baseline.target);
  const samples = [...job.search, ...job.heldOut];
  const of = <T>(all: T[]): T[] => samples.map((sample) => all[sample]);
  const fed = source.operators.rows?.features(await source.read(samples)) ?? [];
  const groups = Object.entries(baseline.groups ?? {})
    .filter(([name]) => !fed.some((feature) => feature.name === name))
    .map(([name, values]) => ({ name, values: of(values) }));
  const data: SliceData = {
    columns: [...fed, ...groups].map((feature) => levelsOf(feature, job.search.length)),
    searchRows: job.search.length,
    confidences: of(baseline.margins),
    predicted: hasClasses(baseline) ? of(baseline.predictions) : samples.map(() => 0),
    clusters: clustersOf(baseline, samples),
    seed: job.seed,
  };
  const flips = job.challenges.map((outcomes) => flipsAmong(samples, outcomes, baseline));
  const exposed = exposedSlices(data, flips);
  if (baseline.target.unlabelled) return { weak: [], exposed, hardest: null };
  const errors = samples.map((sample) => !passesClean(baseline, sample));
  const labels = hasClasses(baseline) ? of(baseline.labels) : undefined;
  return { weak: weakSlices(data, errors, labels), exposed, hardest: hardestSlice(data, errors) };
}

type Example = NonNullable<Diagnosis['smallestChanges']>['examples'][number];

/** Each flip in words, with the columns that it changes. */
export async function describeRowFlips(
  engine: RowEngine,
  job: { baseline: Hash; flips: (Flip & { sample: number })[]; seed: number },
): Promise<(Example & { columns: string[] })[]> {
  const { target, predictions, donorsOf } = await engine.baselines.open(job.baseline);
  const source = await engine.datasets.open(target);
  const { operators, dataset } = source;
  const described = job.flips.map(async ({ sample, change, prediction }) => {
    const [input] = await source.inputs([sample], job.seed, donorsOf);
    const changed = await changeAgain(operators, input, change);
    const [from, to] = [predictions[sample], prediction].map((each) => taskOf(target).describe(each, target));
    const columns = operators.rows?.differences(input.sample, changed?.sample).map(({ column }) => column) ?? [];
    return { row: dataset.index.names[sample], change: changed?.description ?? '', from, to, columns };
  });
  return Promise.all(described);
}
