import type { EvaluationConfig, RunConfig } from '../core/config/schema.js';
import type { OperatorSpec, Preset, Step } from '../core/recipes/operator.js';
import type { Editor } from '../core/search/per-sample/editor.js';
import type { Feature } from '../core/slices/rules.js';
import type { Changed } from './operators.js';
import type { Resources } from './resources.js';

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
  /** Whether the step may ask for a donor. Absent where none does. */
  borrows?(step: Step): boolean;
  /** A sample's result never depends on the others in the call. Breaking a hard rule gives fidelity 0. */
  change(inputs: ChangeInput<Sample>[], steps: Step[]): Promise<Changed<Sample>[]>;
  /** The same samples as `change`, without the cost of measuring fidelity. */
  apply(inputs: ChangeInput<Sample>[], steps: Step[]): Promise<Sample[]>;
  describe(steps: Step[]): string;
  /** Single edits for a per-sample search. Without them it varies recipes. */
  edits?: Editor<Sample>;
  /** Only where a sample is a row of named columns. */
  rows?: RowFacts<Sample>;
}

/** What it takes to say which columns and which rows are weak. */
export interface RowFacts<Sample> {
  features(rows: Sample[]): Feature[];
  differences(clean: Sample, changed: Sample): { column: string; from: string; to: string }[];
  /** The steps of these operators among which the smallest change that flips a row is looked for. */
  smallSteps(specs: OperatorSpec[]): Step[];
}

/** What a domain is given once a run's view is settled. */
export interface Setting<View> {
  view: View;
  config: RunConfig;
  resources: Resources;
}

export interface Augmentations<Sample> {
  /** A small change that keeps the truth, and its places. Without labels, the preprocessing that is most stable under it is chosen. */
  light?(sample: Sample, seed: number): Sample;
  /** A change beyond the conditions that the user has said keeps the truth. It is made before a recipe's. */
  vouched?(sample: Sample, seed: number): Sample;
  /** The field's usual augmentation, for the `standard` control. `sharedSeed` is the same throughout a batch. */
  standard(sample: Sample, seed: number, sharedSeed: number): Sample;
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
  /** One with `resembledBy`, a list of operators, is no part of the published suite. It counts only as seen or unseen. */
  cases: { name: string; main: boolean; severities: number; resembledBy?: string[] }[];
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

/** The ways to change a sample: by recipes, in training, and as the field's benchmarks and attacks do. */
export interface Changer<Sample = unknown, View = unknown> {
  /** `modulePath` names a module with the user's own operators. Load what is large on first use, not here. */
  operators(view: View, modulePath: string | undefined, resources: Resources): Promise<Operators<Sample>>;
  augmentations(setting: Setting<View>): Promise<Augmentations<Sample>>;
  /** So many samples of a training batch share a recipe. Default: 4. Infinity where they share one graph. */
  samplesPerRecipe?: number;
  /** Whether a change without `geometry` leaves each part of a sample in its place, so that feature maps can be compared. */
  keepsPlaces?(view: View): boolean;
  /** Further fields of the trainer's job file. */
  trainerJob?(config: RunConfig, view: View): Record<string, unknown>;
  outsideSuite?(view: View, evaluation: EvaluationConfig, resources: Resources): Promise<OutsideSuite<Sample>>;
  attack?(evaluation: EvaluationConfig, setting: Setting<View>): Promise<Attack<Sample>>;
}
