import type { z } from 'zod';
import type { ConfigOptions, DataConfig, EvaluationConfig, ModelConfig, RunConfig } from '../core/config/schema.js';
import type { OperatorSpec, Preset, Step } from '../core/recipes/operator.js';
import type { MeasureValues } from '../core/result/measures.js';
import type { Signature } from '../core/samples/near-copies.js';
import type { Row } from '../core/samples/scores.js';
import type { Shown } from '../core/samples/shown.js';
import type { Feeds, Hash, ModelSignature, StoredModel } from '../core/samples/target.js';
import type { Editor } from '../core/search/per-sample/editor.js';
import type { Changed } from './operators.js';

/** An ONNX model on the worker's execution provider. Inputs are converted to the types that the model declares. */
export interface OpenModel {
  name: string;
  /** Holds the model with its companion files. */
  folder: string;
  /** A ZipMap output appears here, and runs, as the float tensor behind it. */
  signature: ModelSignature;
  /** One row of `output` for each entry of the feeds' first dimension. It copes with a fixed batch size. */
  rows(feeds: Feeds, output: string): Promise<Row[]>;
  /** One plain call with any shapes. Gives the named outputs, or all. */
  run(feeds: Feeds, outputs?: string[]): Promise<Feeds>;
}

/**
 * The artifact store, for what is too large for a view: a graph, reference rows, a second model. Keep the hashes and
 * stored models in the view, and every worker can reach them.
 */
export interface Resources {
  put(bytes: Uint8Array): Promise<Hash>;
  bytes(hash: Hash): Promise<Uint8Array>;
  /** `source` is a file, a folder or `hf:owner/name`. The `companions` that lie beside it come along. */
  storeModel(source: string, companions?: string[]): Promise<StoredModel>;
  open(model: StoredModel, name: string): Promise<OpenModel>;
}

export interface SourceRecord<View> {
  /** From 0, unreadable records counted. */
  position: number;
  name: string;
  label: string;
  /** The record's value in each column of `data.groups`. */
  groups?: Record<string, string>;
  /** Gives a reason where this one record cannot be read. The hash does not depend on the view. */
  load(view: View): Promise<{ bytes: Uint8Array; contentHash: string } | { unreadable: string }>;
}

/** What data is read for. One file may hold both; the default is `test`. */
export type Role = 'test' | 'train';

/** A user's labelled samples, read as a stream. */
export interface Source<View> {
  classNames?: string[];
  /** Every distinct label. Empty for unlabelled data, whose records all have the label `''`. */
  labels: string[];
  /** Classes that have a place in the data and no sample, such as empty folders. */
  emptyClasses?: string[];
  records(): AsyncIterable<SourceRecord<View>>;
}

/** The ways in which a model may expect its input. With more than one, clean accuracy decides; ties go to the first. */
export interface Conventions<View, Encoding> {
  views: View[];
  encodings: Encoding[];
  /** Where they come from, as the end of "Preprocessing, ...". */
  origin: string;
}

/** How a collection's own model was fed. */
export interface Preprocessing<View = unknown, Encoding = unknown> {
  view: View;
  encoding: Encoding;
}

export interface ModelToFeed {
  config: ModelConfig;
  name: string;
  folder: string;
  signature: ModelSignature;
}

export interface ChangeInput<Sample> {
  sample: Sample;
  /** As the data spells it. */
  label: string;
  /** Follows from the sample's content. */
  seed: number;
  /** The same for all samples, for a change that they share, such as one to their graph. */
  sharedSeed: number;
  /** Another sample of the same split, for operators that borrow from one. */
  donor(): Sample;
}

export interface Operators<Sample> {
  specs: OperatorSpec[];
  /** They may name unusable operators. Without an `all` of its own, a domain's is every operator at its own ranges. */
  presets?: Record<string, Preset>;
  /** Names and families that exist but do not apply to this view, such as colour for a grey model. */
  unusable: string[];
  /** A sample's result never depends on the others in the call. Breaking a hard rule gives fidelity 0. */
  change(inputs: ChangeInput<Sample>[], steps: Step[]): Promise<Changed<Sample>[]>;
  /** The same samples as `change`, without the cost of measuring fidelity. */
  apply(inputs: ChangeInput<Sample>[], steps: Step[]): Promise<Sample[]>;
  describe(steps: Step[]): string;
  /** Single edits for a per-sample search. Without them it varies recipes. */
  edits?: Editor<Sample>;
}

/** Defaults for the settings that bound a run's cost. They depend on the samples' size, never on a clock. */
export interface Budget {
  /** Samples in one call of `Connection.rows`. */
  batch: number;
  probeSamples: number;
  searchQueries: number;
  finalistSamples: number;
  confirmSamples: number;
  evaluationSamples: number;
  attackSamples: number;
}

export interface SuiteSample<Sample> {
  sample: Sample;
  seed: number;
  position: number;
  name: string;
  label: string;
}

/** Fixed changes from outside the search, on which a model is judged as others would judge it. */
export interface OutsideSuite<Sample> {
  cases: { name: string; main: boolean; severities: number }[];
  /** Where the changed samples come from. */
  source: string;
  apply(samples: SuiteSample<Sample>[], name: string, severity: number): Promise<Sample[]>;
  /** Errors relative to the suite's reference model, where it has one for this task. */
  normalise(errors: Record<string, number>, cleanError: number, classes: number): NormalisedErrors | null;
}

export interface NormalisedErrors {
  mce: number;
  relativeMce: number;
}

/** A black-box attack that searches for each sample on its own. It meets samples that the model gets right. */
export interface Attack<Sample> {
  name: string;
  run(
    samples: { sample: Sample; label: number; seed: number }[],
    logProbabilities: (samples: Sample[]) => Promise<ArrayLike<number>[]>,
  ): Promise<{ broken: boolean; queries: number }[]>;
}

export interface MeasuredSample<Sample> {
  clean: Sample;
  /** Absent for a model's clean figures. Under a recipe, the clean sample stands in for a skipped or invalid change. */
  changed?: Sample;
  label: number;
  /** These two are as in a `ChangeInput`. */
  dataLabel: string;
  seed: number;
}

export type { MeasureValues };

export interface TrainingBatch<Sample> {
  clean: Sample[];
  /** Their truths. */
  labels: unknown[];
  /** For each view, the changed forms of the first few clean samples. Empty for plain training. */
  changed: Sample[][];
}

/** One model, ready for a domain's samples. */
export interface Connection<Sample> {
  /**
   * For each sample, the values that its task decodes: a score for each class, or for each document of a list. No row
   * depends on the other samples.
   */
  rows(samples: Sample[]): Promise<Row[]>;
  /** The model's inputs, from which training frames are made. */
  encode(samples: Sample[]): Feeds;
  /** The inputs' arrays of a training frame, where `clean/INPUT` and `changed/INPUT` do not serve. */
  frame?(batch: TrainingBatch<Sample>): Feeds;
  /** All the arrays of the trainer's probe, where `clean/INPUT` and `expected` do not serve. */
  probe?(samples: Sample[]): Promise<Feeds>;
  /** Gives the same names in the same order for any samples. `probabilities` are the rows, normalised. */
  measure?(
    samples: MeasuredSample<Sample>[],
    probabilities: (samples: Sample[]) => Promise<Float64Array[]>,
  ): Promise<MeasureValues[]>;
}

type Parsed<Sample> = { sample: Sample } | { unreadable: string };

/** An exported collection has a file for each sample. */
export interface FileFormat<Sample, View> {
  kind: 'files';
  extension: string;
  mediaType: string;
  render(sample: Sample): Promise<Uint8Array>;
  parse(bytes: Uint8Array, view: View): Promise<Parsed<Sample>>;
}

export interface SampleRecord {
  /** JSON values, each column of one type. A name that the collection has a use for, such as `label`, gets a prefix. */
  columns: Record<string, unknown>;
  /** JSON that many samples have in common, such as their graph's changes. One object is saved, and read, once. */
  shared?: object;
}

/** An exported collection has a line of JSON for each sample. */
export interface RecordFormat<Sample, View> {
  kind: 'records';
  toRecord(sample: Sample, view: View): SampleRecord;
  /** The record comes from a file that anyone may have edited. */
  fromRecord(record: SampleRecord, view: View): Parsed<Sample>;
}

/** What a domain is given once a run's view is settled. */
export interface Setting<View> {
  view: View;
  config: RunConfig;
  resources: Resources;
}

export interface Augmentations<Sample> {
  /** A small change that keeps the label, made before a recipe's. */
  light?(sample: Sample, seed: number): Sample;
  /** The field's usual augmentation, for the `standard` control. `sharedSeed` is the same throughout a batch. */
  standard(sample: Sample, seed: number, sharedSeed: number): Sample;
}

/**
 * All that is particular to one kind of input. A `View` says how a raw sample becomes the `Sample` that recipes
 * change, and holds all that the operators need to know. An `Encoding` says how a sample becomes one model's input.
 * Both are small plain data, stored with the target. Models with equal views share their changed samples.
 */
export interface Domain<
  Sample = unknown,
  View = unknown,
  Encoding = unknown,
  Link extends Connection<Sample> = Connection<Sample>,
> {
  options: ConfigOptions;
  /** Files beside a model that say how to feed it; they are stored with it, and stay with its retrained weights. */
  companionFiles: string[];
  /** What to check when a model does no better than chance. */
  nearChanceAdvice: string;
  /** Lines of YAML that `aeb init` suggests for a model. */
  usualModelKeys?: string[];

  open(path: string, data: DataConfig, role?: Role): Promise<Source<View>>;
  /** Changes when the data at `path` does, or a setting that says how to read it. */
  fingerprint(path: string, data: DataConfig, role?: Role): Promise<string>;
  /** The part of a view that decides what a record loads as, if not all of it. Views that agree in it share one ingest. */
  ingestKey?(view: View): unknown;
  /** May read the data to fit the view. It runs where the user's files are, and gives the same answer each time. */
  conventions(model: ModelToFeed, config: RunConfig, resources: Resources): Promise<Conventions<View, Encoding>>;
  /** Whether the view shows that the data has no labels, where only the model could tell: it takes every column. */
  isUnlabelled?(view: View): boolean;
  /** Checks preprocessing that was read from a file. */
  preprocessingSchema: z.ZodType<Preprocessing<View, Encoding>>;
  /**
   * How to feed a collection's samples to any model, in one view: as `from` says, adapted to the model's signature and
   * its config. With `detect`, the encodings that a run would try.
   */
  inherit(
    model: ModelToFeed,
    from: Preprocessing<View, Encoding>,
    detect: boolean,
  ): Promise<Conventions<View, Encoding>>;
  describeInput(view: View, encoding: Encoding): string;
  budget(view: View): Budget;

  decode(bytes: Uint8Array, view: View): Sample;
  /** A cheap summary by which near copies are found. Without it, only exact copies are. */
  signature?(sample: Sample): Signature;
  /** A process keeps the connection, so this is the place to load a tokenizer. */
  connect(
    model: OpenModel,
    feeding: Preprocessing<View, Encoding> & { output: string },
    resources: Resources,
  ): Promise<Link>;
  /** `modulePath` names a module with the user's own operators. Load what is large on first use, not here. */
  operators(view: View, modulePath: string | undefined, resources: Resources): Promise<Operators<Sample>>;

  augmentations(setting: Setting<View>): Promise<Augmentations<Sample>>;
  /** So many samples of a training batch share a recipe. Default: 4. Infinity where they share one graph. */
  samplesPerRecipe?: number;
  /** Further fields of the trainer's job file. */
  trainerJob?(config: RunConfig, view: View): Record<string, unknown>;

  /** A sample before and after a change, for the report and for review. */
  show(
    clean: Sample,
    changed: Sample,
    view: View,
    resources: Resources,
    connect: () => Promise<Link>,
  ): Promise<[Shown, Shown]>;
  format: FileFormat<Sample, View> | RecordFormat<Sample, View>;
  /** A sample of one view in another, where `inherit` changes the view. One that fits already stays as it is. */
  refit?(sample: Sample, view: View): Promise<Sample>;
  /** The view as an export carries it, where the stored one may hold data that must not be passed on. */
  exportedView?(view: View, resources: Resources): Promise<View>;
  /** An export copies the artifacts that the view names, but for these `hf:` models, which a replay fetches on need. */
  fetchable?(view: View): { source: string; stored: StoredModel }[];

  outsideSuite?(view: View, evaluation: EvaluationConfig, resources: Resources): Promise<OutsideSuite<Sample>>;
  attack?(evaluation: EvaluationConfig, setting: Setting<View>): Promise<Attack<Sample>>;
}

/** Config keys whose values are paths, to be resolved against the config file. A domain marks its own with this. */
export const PATH_OPTION = { path: true } as const;
/** The same for a key that names a model: a path, or a name on Hugging Face, which becomes `hf:owner/name`. */
export const MODEL_OPTION = { path: true, model: true } as const;
