import type { ConfigOptions, HardenConfig, ModelConfig, ScoreKind } from '../core/config/schema.js';
import type { MeasureValues } from '../core/result/measures.js';
import type { Note } from '../core/run/run.js';
import type { Geometry } from '../core/samples/geometry.js';
import type { Row } from '../core/samples/scores.js';
import type { CleanResults, Feeds, ModelSignature, Target } from '../core/samples/target.js';
import type { LabelInput, LabelMapping } from './labels.js';

/** What a model gives for one sample: the values of its output, or tensors by name where a task names `outputs`. */
export type Output = Row | Feeds;

export interface Judgement {
  passed: boolean;
  /** How far the answer is from failing; below 0 it has failed. Rounded, so that no last bit steers a search. */
  margin: number;
  /** The same as a share: 0 for a perfect answer, 1 for the worst. */
  error: number;
}

/**
 * What a model is asked, and how its answer is judged. A `Truth` and a `Prediction` are plain JSON data, and are stored
 * for every sample; a prediction is never null, and is rounded since it goes into a run's digest. An `Answer` is all
 * that an output says, and lives only as long as its batch.
 */
export interface Task<Truth = unknown, Prediction = unknown, Answer = unknown> {
  name: string;
  accepts(domain: string): boolean;
  /** Its config keys and defaults. */
  options: ConfigOptions;

  /** The tensors to read, where one output's values are not enough. */
  outputs?(signature: ModelSignature): string[];
  /** How many classes a model with this output tells apart; 0 for a task without any. */
  classCount(output: Output): number;
  /** Relates the data's labels to the model's classes. Throws a `UserError` where they do not fit. */
  mapLabels(input: LabelInput): LabelMapping;
  /** From labels as the data spells them. */
  truthsOf(labels: string[], mapping: Pick<Target, 'outputOf'>): Truth[];
  /** Without labels, a clean prediction stands for the truth. */
  asTruth(prediction: Prediction): Truth;
  /** Absent where no change of geometry alters the truth. */
  move?(truth: Truth, geometry: Geometry): Truth;

  decode(output: Output, sample: unknown, target: Pick<Target, 'scores'>): Answer;
  predict(answer: Answer): Prediction;
  /** From 0 to 1, whatever the truth. A recipe may select the samples on which it is low. */
  confidence(answer: Answer): number;
  /** The one place that decides whether a sample passes, and so what flips. */
  judge(answer: Answer, truth: Truth): Judgement;
  describe(value: Truth | Prediction, target: Pick<Target, 'classNames'>): string;

  /** The usual figures of a model on all the labelled test data. */
  metrics(clean: CleanResults<Truth, Prediction>): Record<string, number>;
  /** Further figures for each sample: of the clean answers, or of changed ones beside them. */
  measures?(clean: Answer[], changed?: Answer[]): MeasureValues[];

  /** The fields of the trainer's job file that define its loss. */
  loss(harden: HardenConfig): LossFields;
  /** The truths as arrays of a training frame, with the samples as their first dimension. */
  truthArrays(truths: Truth[]): Feeds;

  /**
   * Only where each truth and each prediction is a place in `classNames`. Class slices and selection, confusion, gaps in
   * the rate of positives, macro F1, AUC and the domains' own attacks rest on it.
   */
  classes?: { probabilities(answer: Answer): Float64Array };
  probing?: Probing<Truth, Prediction>;
  checks?: Checks<Truth, Prediction>;
}

export interface LossFields extends Record<string, unknown> {
  /** Above 0, the trainer is given the original model as a teacher. */
  distillation: number;
}

/** How to compare ways of feeding a model on a few clean samples. Without it, the most passed samples win. */
export interface Probing<Truth, Prediction> {
  scoreKind(outputs: Output[]): ScoreKind;
  /** The fewest samples on which `points` can be trusted. */
  minSamples(truths: Truth[]): number;
  points(truths: Truth[], predictions: Prediction[]): number;
  /** The points without labels, from the predictions before and after a small change. */
  stability(clean: Prediction[], changed: Prediction[]): number;
  /** Whether the predictions differ enough among the samples for their stability to mean anything. */
  areVaried(predictions: Prediction[], classes: number): boolean;
}

/** What a model's graph tells about it. */
export interface ModelFacts {
  name: string;
  signature: ModelSignature;
  /** What computes each output, such as `Softmax`. */
  lastOperators?: Map<string, string>;
  /** An output in which the model gives its class itself. */
  ownLabel?: { output: string } | null;
}

export interface AccuracyCheck {
  minAccuracy?: number;
  /** The results are of a draw, so only what its luck cannot explain counts. */
  isDraw?: boolean;
  /** For messages: the preprocessing in force, and what to check in it. */
  preprocessing: string;
  advice: string;
}

/** Each throws a `UserError` for a model that was made for another task, or whose flips would mean nothing. */
export interface Checks<Truth, Prediction> {
  /** `fields` are those of `source`, such as the config.json beside the model. */
  statement(name: string, fields: Record<string, unknown>, source: string, config: ModelConfig): void;
  graph(model: ModelFacts, output: string, config: ModelConfig): void;
  firstOutput(name: string, output: Output, config: ModelConfig): void;
  /** All the outputs of the probe. */
  outputs(model: ModelFacts, output: string, outputs: Output[], config: Pick<ModelConfig, 'scores'>): void;
  target(model: ModelFacts, target: Target, config: ModelConfig): void;
  /** Gives any warning about the labels. */
  accuracy(clean: CleanResults<Truth, Prediction>, check: AccuracyCheck): string | null;
  /** The notes on a whole clean pass. `names` are the samples'. */
  notes(clean: CleanResults<Truth, Prediction>, names: string[]): Note[];
}
