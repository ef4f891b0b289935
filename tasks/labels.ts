import type { Target } from '../core/samples/target.js';

/** GLUE, SNLI and scikit-learn mark a sample without a label so, and elsewhere it is a class. */
export const WITHHELD = '-1';

export interface LabelInput {
  /** The distinct labels of the data: class names, or indices in decimal. */
  labels: string[];
  /** How many classes the model tells apart: 2 for a single binary logit. */
  outputs: number;
  /** In output order, given by the user or found beside the model. */
  modelClassNames?: string[];
  /** In the order of the data's own indices. */
  dataClassNames?: string[];
  /** The number that the data gives each of those, where it is not their place: COCO's category ids. */
  dataClassIds?: number[];
  /** Classes that have a place in the data's order and no sample, such as empty folders. */
  emptyClasses?: string[];
  /** The labels are places in `dataClassNames`, even where those names are numbers too. */
  areIndices?: boolean;
  /** The user's explicit choice, which overrides names. Leave it out otherwise. */
  order?: 'number' | 'text';
}

export interface LabelMapping {
  /** Has no prototype, so any label is a safe key. */
  outputOf: Record<string, number>;
  /** One for each output, for display. */
  classNames: string[];
  /** Which label maps to which output, and why. */
  note: string;
  /** Whether some records have the label -1 and it is no class. `outputOf` then lacks it. */
  hasWithheld: boolean;
  /** Where nothing tells how the model numbers its classes: the other ways, among which its answers decide. */
  others?: LabelMapping[];
}

/** The model's class for each label. */
export function mappedLabels(labels: string[], { outputOf }: Pick<Target, 'outputOf'>): number[] {
  const outputs = new Map(outputOf);
  return labels.map((label) => outputs.get(label) as number);
}
