import type { z } from 'zod';
import type {
  ConfigOptions,
  DataConfig,
  HardenConfig,
  ModelConfig,
  RunConfig,
  ScoreKind,
} from '../core/config/schema.js';
import type { MeasureValues } from '../core/result/measures.js';
import type { Note } from '../core/run/run.js';
import type { Geometry, Placement } from '../core/samples/geometry.js';
import type { Part } from '../core/samples/parts.js';
import type { Row } from '../core/samples/scores.js';
import type { Overlay } from '../core/samples/shown.js';
import type { CleanResults, Feeds, ModelSignature, Target } from '../core/samples/target.js';
import type { Decoder } from '../core/samples/tensors.js';
import type { LabelInput, LabelMapping } from './labels.js';

/** The tensors of one sample, by name, with a picture's place in the model's input. */
export interface Tensors {
  tensors: Feeds;
  placement?: Placement;
  /** Where the model has one. */
  decoder?: Decoder;
}

/** What a model gives for one sample: the values of its output, or its tensors where a task names `outputs`. */
export type Output = Row | Tensors;

export type Metrics = Record<string, number>;

export interface Judgement {
  passed: boolean;
  /** How far the answer is from failing; below 0 it has failed. Rounded, so that no last bit steers a search. */
  margin: number;
  /** The same as a share: 0 for a perfect answer, 1 for the worst. */
  error: number;
  /** Only in a task with `parts`. `passed` then says that none of them has failed, or in a change, failed anew. */
  parts?: Part[];
}

/**
 * What a model is asked, and how its answer is judged. A `Truth` and a `Prediction` are plain JSON data, and are stored
 * for every sample; a prediction is never null, and is rounded since it goes into a run's digest. An `Answer` is all
 * that an output says, and lives only as long as its batch.
 */
export interface Task<Truth = unknown, Prediction = unknown, Answer = unknown, Settings = unknown> {
  name: string;
  accepts(domain: string): boolean;
  /** Its config keys and defaults. */
  options: ConfigOptions;
  /** Absent where every model is read and judged alike. */
  settings?: SettingsOf<Truth, Prediction, Answer, Settings>;

  /** The tensors to read, where one output's values are not enough. */
  outputs?(model: ModelFacts, config: ModelConfig): string[];
  /** How many classes a model with this output tells apart; 0 for a task without any, or where it does not show. */
  classCount(output: Output): number;
  /** Relates the data's labels to the model's classes. Throws a `UserError` where they do not fit. */
  mapLabels(input: LabelInput): LabelMapping;
  /** From labels as the data spells them. */
  truthsOf(labels: string[], mapping: Pick<Target, 'outputOf'>): Truth[];
  /** Checks a truth that was read from a collection. A task without `classes` needs it to be exported. */
  truthSchema?(classes: number): z.ZodType;
  /** Without labels, a clean prediction stands for the truth. */
  asTruth(prediction: Prediction): Truth;
  /** Absent where no change of geometry alters the truth. */
  move?(truth: Truth, geometry: Geometry): Truth;

  decode(output: Output, sample: unknown, target: Pick<Target, 'scores'>): Answer;
  /** It holds all that `metrics` needs beside the clean truth. `truth` is absent in the clean pass of unlabelled data. */
  predict(answer: Answer, truth?: Truth): Prediction;
  /** From 0 to 1, whatever the truth. A recipe may select the samples on which it is low. */
  confidence(answer: Answer): number;
  /** The one place that decides whether a sample passes, and so what flips. */
  judge(answer: Answer, truth: Truth): Judgement;
  describe(value: Truth | Prediction, target: Pick<Target, 'classNames'>): string;
  /** Whether the model gave NaN, or refused the sample. */
  isUnanswered?(prediction: Prediction): boolean;

  /** A picture's answer, to be drawn over it. `answer` costs a query. */
  overlay?(
    judged: { prediction: Prediction; truth: Truth; answer(): Promise<Answer> },
    target: Target,
  ): Promise<Overlay>;

  /** The field's usual figures. Where the predictions are of changed samples, `clean` has those of the clean ones. */
  metrics(results: CleanResults<Truth, Prediction>, clean?: Prediction[]): Metrics;
  /** The same for each class that occurs, with how often it does. */
  byClass?(clean: CleanResults<Truth, Prediction>): { name: string; count: number; metrics: Metrics }[];
  /** What the report calls each metric, and how it shows it. One that is not listed is in the result alone. */
  metricNames?: Record<string, [title: string, unit: 'share' | 'number']>;
  /** Further figures for each sample: of the clean answers, or of changed ones beside them. */
  measures?(clean: Answer[], changed?: Answer[]): MeasureValues[];

  /** The fields of the trainer's job file that define its loss. */
  loss(harden: HardenConfig, target: Target): LossFields;
  /**
   * The truths as arrays of a training frame, with the samples as their first dimension. Absent where the model learns
   * from its own clean answers alone, so that its training data needs no labels.
   */
  truthArrays?(truths: Truth[], placements: (Placement | undefined)[]): Feeds;

  /**
   * Only where each truth and each prediction is a place in `classNames`. Class slices and selection, confusion, gaps in
   * the rate of positives, macro F1, AUC and the domains' own attacks rest on it.
   */
  classes?: { probabilities(answer: Answer): Float64Array };
  /** Only where a sample is judged by its parts. Every rate then counts those, and slices pick them by class. */
  parts?: {
    /** In the plural, such as "objects". */
    name: string;
    /** The truth with what the clean prediction has found and falsely reported, to judge a change against. */
    expect(truth: Truth, clean: Prediction): Truth;
  };
  /** Says in a sentence what a flip is, where it is not simply a wrong answer. */
  flipDefinition?(unlabelled: boolean): string;
  probing?: Probing<Truth, Prediction, Answer>;
  checks?: Partial<Checks<Truth, Prediction>>;
}

/** A task's `Settings` are plain data that is stored with a target. */
export interface SettingsOf<Truth, Prediction, Answer, Settings> {
  /** Checks those that were read from a file. */
  schema: z.ZodType<Settings>;
  /** What the config says. */
  given(model: ModelConfig, data: DataConfig): Settings;
  /** Completes them, once the labels are mapped and the model has met some search samples. */
  fit?(
    settings: Settings,
    probe: CleanResults<Truth, Prediction>,
    config: RunConfig,
  ): { settings: Settings; notes: string[] };
  /**
   * For a replay of another model, before `fit`: without what is particular to the run's own, whose `classNames` these
   * are. Absent where all carry over.
   */
  carryOver?(settings: Settings, from: { classNames: string[]; hasSameOutputs: boolean }): Settings;
  apply(settings: Settings): Task<Truth, Prediction, Answer, Settings>;
}

export interface LossFields extends Record<string, unknown> {
  /** Above 0, the trainer is given the original model as a teacher. */
  distillation: number;
}

/** How to compare ways of feeding a model on a few clean samples. Without it, the most passed samples win. */
export interface Probing<Truth, Prediction, Answer = unknown> {
  scoreKind?(outputs: Row[]): ScoreKind;
  /** The fewest samples on which `points` can be trusted. */
  minSamples?(truths: Truth[]): number;
  points?(truths: Truth[], predictions: Prediction[]): number;
  /** The points without labels, from the predictions before and after a small change. */
  stability?(clean: Prediction[], changed: Prediction[]): number;
  /** In place of those two and of passing: one sample's points, on a finer scale. An empty answer earns none. */
  merit?(truth: Truth, prediction: Prediction): number;
  /** Whether the predictions differ enough among the samples for their stability to mean anything. */
  areVaried(predictions: Prediction[], classes: number): boolean;
  /** In a task without classes: how far two passes over the same samples differ, as a share of the answers' spread. */
  noise?(first: Answer[], second: Answer[]): number;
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
  config(config: RunConfig): void;
  /** `fields` are those of `source`, such as the config.json beside the model. */
  statement(name: string, fields: Record<string, unknown>, source: string, config: ModelConfig): void;
  graph(model: ModelFacts, output: string, config: ModelConfig): void;
  firstOutput(name: string, output: Output, config: ModelConfig): void;
  /** All the outputs of the probe. */
  outputs(model: ModelFacts, output: string, outputs: Output[], config: Pick<ModelConfig, 'scores'>): void;
  target(
    model: ModelFacts,
    target: Pick<Target, 'name' | 'output' | 'scores' | 'classNames' | 'unlabelled'>,
    config: ModelConfig,
  ): void;
  /** Gives any warning about the labels. */
  accuracy(clean: CleanResults<Truth, Prediction>, check: AccuracyCheck): string | null;
  /** The notes on a whole clean pass. `names` are the samples'. */
  notes(clean: CleanResults<Truth, Prediction>, names: string[]): Note[];
}
