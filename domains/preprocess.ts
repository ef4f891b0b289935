import type { z } from 'zod';
import type { ModelConfig, RunConfig } from '../core/config/schema.js';
import type { MeasureValues } from '../core/result/measures.js';
import type { Placement } from '../core/samples/geometry.js';
import type { Row } from '../core/samples/scores.js';
import type { Feeds } from '../core/samples/target.js';
import { rowIn } from '../models/decoded.js';
import type { DecodedBatch, Model } from '../models/model.js';
import type { Resources } from './resources.js';

/** The ways in which a model may expect its input. With more than one, clean accuracy decides; ties go to the first. */
export interface Conventions<View, Encoding> {
  views: View[];
  encodings: Encoding[];
  /** Easy to mistake for a stated encoding. They are tried to warn of that, and never chosen. */
  rivals?: Encoding[];
  /** Where they come from, as the end of "Preprocessing, ...". */
  origin: string;
}

/** How a collection's own model was fed. */
export interface Preprocessing<View = unknown, Encoding = unknown> {
  view: View;
  encoding: Encoding;
}

export interface ModelToFeed extends Pick<Model, 'name' | 'folder' | 'signature' | 'knownTexts' | 'answer'> {
  config: ModelConfig;
  classNames?: string[];
}

/** The model with one input of this shape, in which null is a side of any length. */
export function withInputShape(model: ModelToFeed, shape: (number | null)[]): ModelToFeed {
  return { ...model, signature: { inputs: [{ name: 'input', type: 'float32', shape }], outputs: [] } };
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

export type Differences<Sample> = (samples: Sample[], twins: { sample: number; twin: Sample }[]) => Promise<boolean[]>;

export interface TrainingBatch<Sample> {
  clean: Sample[];
  /** Their truths. */
  labels: unknown[];
  /** For each view, the changed forms of the first few clean samples. Empty for plain training. */
  changed: Sample[][];
}

/** One model, ready for a domain's samples. */
export interface Predictor<Sample> {
  /**
   * For each sample, the values that its task decodes: a score for each class, or for each document of a list. No row
   * depends on the other samples.
   */
  rows(samples: Sample[]): Promise<Row[]>;
  /** The model's inputs, from which training frames are made. */
  encode(samples: Sample[]): Feeds;
  /** Only for a model that takes decoded samples: all its outputs for each sample. */
  tensors?(samples: Sample[]): Promise<Feeds[]>;
  /** Where the sample lies in those inputs, in a domain whose samples have places. */
  place?(sample: Sample): Placement;
  /** The inputs' arrays of a training frame, where `clean/INPUT` and `changed/INPUT` do not serve. */
  frame?(batch: TrainingBatch<Sample>): Feeds;
  /** All the arrays of the trainer's probe, where `clean/INPUT` and `expected` do not serve. */
  probe?(samples: Sample[]): Promise<Feeds>;
  /**
   * Gives the same names in the same order for any samples. `probabilities` are the rows, normalised, in a task with
   * classes. `differences` tells in any task whether each of the `twins` is answered otherwise than its sample.
   */
  measure?(
    samples: MeasuredSample<Sample>[],
    probabilities: (samples: Sample[]) => Promise<Float64Array[]>,
    differences: Differences<Sample>,
  ): Promise<MeasureValues[]>;
}

/** The predictor of a model that takes decoded samples; undefined for any other. Such a model is never trained. */
export function decodedPredictor<Sample>(
  { name, answer }: Model,
  output: string,
  batchOf: (samples: Sample[]) => DecodedBatch,
): Predictor<Sample> | undefined {
  if (!answer) return undefined;
  const tensors = async (samples: Sample[]): Promise<Feeds[]> => (samples.length > 0 ? answer(batchOf(samples)) : []);
  return {
    tensors,
    rows: async (samples) => (await tensors(samples)).map((each) => rowIn(each, output, name)),
    encode: () => ({}),
  };
}

/** From samples to one model's input. */
export interface Preprocessor<
  Sample = unknown,
  View = unknown,
  Encoding = unknown,
  Own extends Predictor<Sample> = Predictor<Sample>,
> {
  /** Files beside a model that say how to feed it; they are stored with it, and stay with its retrained weights. */
  companionFiles: string[];
  /** Whether it can feed a model that takes decoded samples. */
  givesDecoded?: true;
  /** What to check when a model does no better than chance. */
  nearChanceAdvice: string;
  /** Lines of YAML that `aeb init` suggests for a model. */
  usualModelKeys?: string[];
  /** May read the data to fit the view. It runs where the user's files are, and gives the same answer each time. */
  conventions(model: ModelToFeed, config: RunConfig, resources: Resources): Promise<Conventions<View, Encoding>>;
  /** For `aeb conditions` without a model: `standIn` has no inputs and no files. Absent where the operators depend on the model. */
  viewWithoutModel?(standIn: ModelToFeed, config: RunConfig, resources: Resources): Promise<View>;
  /** Checks preprocessing that was read from a file. */
  schema: z.ZodType<Preprocessing<View, Encoding>>;
  /**
   * How to feed a collection's samples to any model: as `from` says, adapted to the model's signature and its config.
   * With `detect`, the encodings that a run would try. All the views have the same samples.
   */
  inherit(
    model: ModelToFeed,
    from: Preprocessing<View, Encoding>,
    detect: boolean,
    task?: string,
  ): Promise<Conventions<View, Encoding>>;
  describe(view: View, encoding: Encoding): string;
  /** A process keeps the predictor, so this is the place to load a tokenizer. */
  predictor(
    model: Model,
    feeding: Preprocessing<View, Encoding> & { output: string },
    resources: Resources,
  ): Promise<Own>;
  /** A sample of one view in another, where `inherit` changes the view. One that fits already stays as it is. */
  refit?(sample: Sample, view: View): Promise<Sample>;
}
