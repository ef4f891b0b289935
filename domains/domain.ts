import type { z } from 'zod';
import type { DataConfig, DomainOptions, EvaluationConfig, ModelConfig } from '../core/config.js';
import type { OperatorSpec, Step } from '../core/operator.js';
import type { Feeds, ModelSignature } from '../core/target.js';

export interface SourceRecord<View> {
  /** From 0, unreadable records counted. */
  position: number;
  name: string;
  label: string;
  /** Gives a reason where this one record cannot be read. The hash does not depend on the view. */
  load(view: View): Promise<{ bytes: Uint8Array; contentHash: string } | { unreadable: string }>;
}

/** What data is read for. One file may hold both; the default is `test`. */
export type Role = 'test' | 'train';

/** A user's labelled samples, read as a stream. */
export interface Source<View> {
  classNames?: string[];
  /** Every distinct label. */
  labels: string[];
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
  seed: number;
  /** Another sample of the same split, for operators that borrow from one. */
  donor(): Sample;
}

export interface Operators<Sample> {
  specs: OperatorSpec[];
  /** Names and families that exist but do not apply to this view, such as colour for a grey model. */
  unusable: string[];
  /** A sample's result never depends on the others in the call. */
  change(inputs: ChangeInput<Sample>[], steps: Step[]): Promise<{ sample: Sample; fidelity: number }[]>;
  /** The same samples as `change`, without the cost of measuring fidelity. */
  apply(inputs: ChangeInput<Sample>[], steps: Step[]): Promise<Sample[]>;
  describe(steps: Step[]): string;
}

/** Defaults for the settings that bound a run's cost. They depend on the samples' size, never on a clock. */
export interface Budget {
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

/** A standard black-box attack on samples that the model gets right. */
export interface Attack<Sample> {
  name: string;
  run(
    samples: { sample: Sample; label: number; seed: number }[],
    logProbabilities: (samples: Sample[]) => Promise<ArrayLike<number>[]>,
  ): Promise<{ broken: boolean; queries: number }[]>;
}

/**
 * All that is particular to one kind of input. A `View` says how a raw sample becomes the `Sample` that recipes
 * change, and an `Encoding` how that becomes a model's input; both are plain data, stored with the target.
 */
export interface Domain<Sample = unknown, View = unknown, Encoding = unknown> {
  options: DomainOptions;
  /** Files beside a model that say how to feed it; they are stored with it. */
  companionFiles: string[];
  /** What to check when a model does no better than chance. */
  nearChanceAdvice: string;

  open(path: string, data: DataConfig, role?: Role): Promise<Source<View>>;
  /** Changes when the data at `path` does. */
  fingerprint(path: string, data: DataConfig, role?: Role): Promise<string>;
  conventions(model: ModelToFeed, data: DataConfig): Promise<Conventions<View, Encoding>>;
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
  encode(samples: Sample[], encoding: Encoding): Feeds;
  /** `modulePath` names a module with the user's own operators. */
  operators(view: View, modulePath: string | undefined): Promise<Operators<Sample>>;
  /** `light` is a small change that keeps the label; `standard` is the field's usual augmentation. */
  augmentations(data: DataConfig): {
    light(sample: Sample, seed: number): Sample;
    standard(sample: Sample, seed: number): Sample;
  };
  render(sample: Sample): Promise<Uint8Array>;
  /** The reverse of `render`. */
  parse(bytes: Uint8Array, view: View): Promise<{ sample: Sample } | { unreadable: string }>;
  /** A sample of one view in another. One that fits already stays as it is. */
  refit(sample: Sample, view: View): Promise<Sample>;
  rendering: { extension: string; mediaType: string };

  outsideSuite(view: View, evaluation: EvaluationConfig): Promise<OutsideSuite<Sample>>;
  attack(evaluation: EvaluationConfig): Attack<Sample>;
}

/** Config keys whose values are paths, to be resolved against the config file. A domain marks its own with this. */
export const PATH_OPTION = { path: true } as const;
