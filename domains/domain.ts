import type { ConfigOptions } from '../core/config/schema.js';
import type { Budget } from '../core/run/budget.js';
import type { Changer } from './change.js';
import type { Predictor, Preprocessor } from './preprocess.js';
import type { Reader } from './read.js';
import type { Presenter } from './show.js';

export type * from './change.js';
export type * from './preprocess.js';
export type * from './read.js';
export type * from './resources.js';
export type * from './show.js';

/**
 * All that is particular to one kind of input. A `View` says how a raw sample becomes the `Sample` that recipes
 * change, and holds all that the operators need to know. An `Encoding` says how a sample becomes one model's input.
 * Both are small plain data, stored with the target. Models with equal views share their changed samples.
 */
export interface Domain<
  Sample = unknown,
  View = unknown,
  Encoding = unknown,
  Own extends Predictor<Sample> = Predictor<Sample>,
> {
  options: ConfigOptions;
  budget(view: View): Budget;
  read: Reader<Sample, View>;
  /** By the name of a task whose truths `read` does not know. */
  readers?: Record<string, Reader<Sample, View>>;
  preprocess: Preprocessor<Sample, View, Encoding, Own>;
  change: Changer<Sample, View>;
  show: Presenter<Sample, View, Own>;
}

/** Config keys whose values are paths, to be resolved against the config file. A domain marks its own with this. */
export const PATH_OPTION = { path: true } as const;
/** The same for a key that names a model: a path, or a name on Hugging Face, which becomes `hf:owner/name`. */
export const MODEL_OPTION = { path: true, model: true } as const;
