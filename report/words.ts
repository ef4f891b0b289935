const LABELLED = {
  flipRate: 'Flip rate',
  /** What can flip. */
  answers: 'right answers',
  /** What a change does to them, and then what they do. */
  flips: 'flips',
  flip: 'flip',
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
  robust: 'Stable predictions',
  kept: 'Predictions kept',
  keptAtWorst: 'Predictions kept at worst',
  definition: 'The data has no labels, so a flip is a changed prediction, whether it was right or wrong before.',
};

export function wordsOf({ unlabelled }: { unlabelled: boolean }): typeof LABELLED {
  return unlabelled ? UNLABELLED : LABELLED;
}

/** A recipe's description, to stand inside a sentence. */
export function inSentence(description: string): string {
  return description.charAt(0).toLowerCase() + description.slice(1);
}
