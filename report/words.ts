/** Without labels a flip is only a changed prediction, and no figure may read as an accuracy. */
export interface Words {
  flipRate: string;
  /** What can flip. */
  answers: string;
  /** What a change does to them. */
  flips: string;
  /** What they do. */
  flip: string;
  robust: string;
  /** The share of the samples that do not flip, as a heading. */
  kept: string;
  keptAtWorst: string;
  definition: string;
}

const LABELLED: Words = {
  flipRate: 'Flip rate',
  answers: 'right answers',
  flips: 'flips',
  flip: 'flip',
  robust: 'Robust accuracy',
  kept: 'Accuracy',
  keptAtWorst: 'Worst-case accuracy',
  definition: 'A flip is a sample that is right when clean and wrong after a valid change.',
};

const UNLABELLED: Words = {
  flipRate: 'Changed predictions',
  answers: 'predictions',
  flips: 'changes',
  flip: 'change',
  robust: 'Stable predictions',
  kept: 'Predictions kept',
  keptAtWorst: 'Predictions kept at worst',
  definition: 'The data has no labels, so a flip is a changed prediction, whether it was right or wrong before.',
};

export function wordsOf({ unlabelled }: { unlabelled: boolean }): Words {
  return unlabelled ? UNLABELLED : LABELLED;
}

/** A recipe's description, to stand inside a sentence. */
export function inSentence(description: string): string {
  return description.charAt(0).toLowerCase() + description.slice(1);
}
