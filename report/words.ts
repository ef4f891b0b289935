import { TASKS } from '../tasks/index.js';

const LABELLED = {
  flipRate: 'Flip rate',
  /** What can flip. */
  answers: 'right answers',
  /** What a change does to them, and then what they do. */
  flips: 'flips',
  flip: 'flip',
  failing: 'right answers turn wrong',
  robust: 'Robust accuracy',
  /** The share of the samples that do not flip, as a heading. */
  kept: 'Accuracy',
  keptAtWorst: 'Worst-case accuracy',
  definition: 'A flip is a sample that is right when clean and wrong after a valid change.',
};

/** Without labels a flip is only a changed prediction, and no figure may read as an accuracy. */
const UNLABELLED: typeof LABELLED = {
  flipRate: 'Changed predictions',
  answers: 'predictions',
  flips: 'changes',
  flip: 'change',
  failing: 'predictions change',
  robust: 'Stable predictions',
  kept: 'Predictions kept',
  keptAtWorst: 'Predictions kept at worst',
  definition: 'The data has no labels, so a flip is a changed prediction, whether it was right or wrong before.',
};

interface Worded {
  unlabelled: boolean;
  task?: string;
  flipDefinition?: string;
}

/** `parts` is what the task's rates count, where that is not the samples. */
export function wordsOf({ unlabelled, task, flipDefinition }: Worded): typeof LABELLED & { parts?: string } {
  const usual = unlabelled ? UNLABELLED : LABELLED;
  const parts = TASKS.find(({ name }) => name === task)?.parts?.name;
  return {
    ...usual,
    definition: flipDefinition ?? usual.definition,
    ...(parts && { parts, answers: `found ${parts}`, failing: `${parts} are lost or are new false alarms` }),
  };
}

/** A recipe's description, to stand inside a sentence. */
export function inSentence(description: string): string {
  return description.charAt(0).toLowerCase() + description.slice(1);
}
