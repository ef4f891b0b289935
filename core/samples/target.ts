import type { ScoreKind } from '../config/schema.js';
import { type Rate, rateOf } from '../statistics/index.js';
import { range } from '../util/arrays.js';
import { deriveSeed } from '../util/random.js';
import { asOnePart, type Count, type Part, type PartFilter, passCount } from './parts.js';

/** The SHA-256 under which the artifact store keeps something. */
export type Hash = string;

/** A model's files, with the settings files beside it, by their names in its folder. */
export interface StoredModel {
  /** A name of `models/index.ts`. Absent for an ONNX file. */
  kind?: string;
  main: string;
  files: Record<string, Hash>;
}

export interface TensorInfo {
  name: string;
  /** ONNX Runtime's name for the element type; null for a sequence or a map. */
  type: string | null;
  /** Null stands for a free dimension. */
  shape: (number | null)[];
}

export interface ModelSignature {
  inputs: TensorInfo[];
  outputs: TensorInfo[];
  /** The ONNX file's metadata_props. */
  metadata?: Record<string, string>;
}

export type TensorData = Float32Array | Float64Array | Uint8Array | Int8Array | Int32Array | BigInt64Array;

/** A model's inputs, or its outputs, by name. */
export type Feeds = Record<string, { data: TensorData | string[]; shape: number[] }>;

/** The arrays under the names that a training frame gives them, such as `clean/INPUT`. */
export function prefixed(prefix: string, feeds: Feeds, reshape = (shape: number[]): number[] => shape): Feeds {
  const entries = Object.entries(feeds).map(([name, { data, shape }]) => [
    `${prefix}/${name}`,
    { data, shape: reshape(shape) },
  ]);
  return Object.fromEntries(entries);
}

/** For each column of `data.groups`, every sample's value. */
export type Groups = Record<string, string[]>;

/** Some values of each output that a model gave for the first samples of its data. */
export type FirstAnswers = number[][];

/** A model with all that it takes to query it. */
export interface Target {
  name: string;
  domain: string;
  /** Absent for the domain's default. */
  task?: string;
  model: StoredModel;
  output: string;
  /** All the tensors that the task reads, where `output` is not enough. */
  outputs?: string[];
  scores: ScoreKind;
  /** The task's record of how it reads and judges this model, such as a detector's confidence. */
  settings?: unknown;
  classNames: string[];
  /** The model's class for each label in the data. */
  outputOf: [label: string, output: number][];
  /** Only in a task without classes: how the data lists its own, from which an export takes their names and ids. */
  dataLabels?: { labels: string[]; dataClassNames?: string[]; dataClassIds?: number[] };
  /** The data has no labels, so the model's clean predictions stand for them and a flip is a changed prediction. */
  unlabelled?: boolean;
  /** The domain's record of how a raw sample becomes the one that recipes change (size, crop). */
  view: unknown;
  /** The domain's record of how such a sample becomes the model's input (scale, mean, layout). */
  encoding: unknown;
  /** `data.test`, ingested in this view. */
  dataset: Hash;
  /** Only for a model that takes decoded samples, whose stored files do not settle its answers. */
  firstAnswers?: FirstAnswers;
  /** The sets of `evaluation.outside`, likewise. */
  outside?: { name: string; dataset: Hash; outputOf: Target['outputOf'] }[];
}

/** What a target made of some clean samples. Only its task knows what a truth and a prediction are. */
export interface CleanResults<Truth = unknown, Prediction = unknown> {
  target: Target;
  /** Each sample's truth. */
  labels: Truth[];
  predictions: Prediction[];
  /** The task's judgements. Absent in runs that were stored without them. */
  passed?: boolean[];
  /** Only in a task that judges a sample by its parts. Every rate then counts those. */
  parts?: Part[][];
  /** For each sample, the key that it shares with the rest of its cluster. Absent where each stands alone. */
  clusters?: number[];
}

/** A target's results on all of `data.test`. The lists line up across targets. */
export interface Baseline<Truth = unknown, Prediction = unknown> extends CleanResults<Truth, Prediction> {
  keys: number[];
  heldOut: boolean[];
  /** The task's confidence in each prediction. */
  margins: number[];
  /** Absent without `data.groups`. */
  groups?: Groups;
}

export type Split = 'search' | 'held-out';

/** 52 bits of a sample's content hash: equal for exact duplicates, and exact as a JSON number. */
export function sampleKey(contentHash: string): number {
  return Number.parseInt(contentHash.slice(0, 13), 16);
}

/** Decided by content alone, so duplicates stay together and no sample moves when data is added. */
export function isHeldOut(key: number, splitSeed: number): boolean {
  return deriveSeed('split', splitSeed, key) % 2 === 1;
}

/** Whether each sample is held out. The samples of a cluster share a split. */
export function heldOutOf({ keys, clusters }: Pick<Baseline, 'keys' | 'clusters'>, splitSeed: number): boolean[] {
  return (clusters ?? keys).map((key) => isHeldOut(key, splitSeed));
}

/** The clusters of these samples, as the statistics take them. */
export function clustersOf({ clusters }: Pick<Baseline, 'clusters'>, samples: number[]): number[] | undefined {
  return clusters && samples.map((sample) => clusters[sample]);
}

/** A split's samples in an order that `seed` picks, so that every prefix is a fair draw. */
export function samplesOf(data: Pick<Baseline, 'keys' | 'heldOut' | 'clusters'>, split: Split, seed: number): number[] {
  const copies = new Map<number, number>();
  // Exact copies would otherwise stand side by side, and fill a prefix with a few samples.
  const orderOf = (key: number): number => {
    const copy = copies.get(key) ?? 0;
    if (data.clusters) copies.set(key, copy + 1);
    return copy === 0 ? deriveSeed('order', seed, key) : deriveSeed('order', seed, key, copy);
  };
  return data.keys
    .map((key, sample) => ({ sample, order: orderOf(key) }))
    .filter(({ sample }) => data.heldOut[sample] === (split === 'held-out'))
    .sort((a, b) => a.order - b.order)
    .map(({ sample }) => sample);
}

/** Reads a stored judgement. A record without one is of a class or of a list's outcome, which passes where it is the label. */
export function hasPassed(prediction: unknown, label: unknown, passed?: boolean | null): boolean {
  return passed ?? prediction === label;
}

export function passesClean({ passed, predictions, labels }: Omit<CleanResults, 'target'>, sample: number): boolean {
  return hasPassed(predictions[sample], labels[sample], passed?.[sample]);
}

export function cleanParts(clean: Omit<CleanResults, 'target'>, sample: number): Part[] {
  return clean.parts?.[sample] ?? asOnePart(passesClean(clean, sample));
}

/** A sample with parts always can, if only by a false alarm. */
export function canFlip(clean: Omit<CleanResults, 'target'>, sample: number): boolean {
  return clean.parts !== undefined || passesClean(clean, sample);
}

/** What a rate counts in each sample, and the clusters that its interval rests on. */
export interface Counted {
  hits: number[];
  eligible: number[];
  clusters?: number[];
}

/** `counts` line up with `samples`. The parts of a sample are a cluster. */
export function counted(clean: Pick<CleanResults, 'clusters' | 'parts'>, samples: number[], counts: Count[]): Counted {
  return {
    hits: counts.map(([hits]) => hits),
    eligible: counts.map(([, eligible]) => eligible),
    clusters: clustersOf(clean, samples) ?? (clean.parts && samples),
  };
}

/** What passes when clean, of all that is judged. */
export function cleanPasses(clean: Omit<CleanResults, 'target'>, samples: number[], keep?: PartFilter): Counted {
  return counted(
    clean,
    samples,
    samples.map((sample) => passCount(cleanParts(clean, sample), keep)),
  );
}

/** By default, over all the samples. */
export function cleanAccuracy(baseline: CleanResults, samples = range(baseline.labels.length)): Rate | null {
  return rateOf(cleanPasses(baseline, samples));
}

export function accuracyMetric(clean: CleanResults): Record<string, number> {
  return { accuracy: cleanAccuracy(clean)?.value ?? 0 };
}

/** The search samples that can flip for some target. */
export function eligibleSearchSamples(baselines: Baseline[], seed: number): number[] {
  return samplesOf(baselines[0], 'search', seed).filter((sample) => baselines.some((each) => canFlip(each, sample)));
}

export function accuracyOn(baseline: Baseline, split: Split): number {
  return cleanAccuracy(baseline, samplesOf(baseline, split, 0))?.value ?? 0;
}
