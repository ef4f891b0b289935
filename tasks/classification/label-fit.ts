import { NO_ANSWER } from '../../core/samples/scores.js';
import { rate } from '../../core/statistics/index.js';
import { ranked, sum, tally } from '../../core/util/arrays.js';
import { percent, shortList } from '../../core/util/format.js';

interface LabelFit {
  accuracy: number;
  /** The labels that would map to another output, and to which. */
  moves: [label: number, output: number][];
}

export function accuracyOf(labels: number[], predictions: number[]): number {
  return labels.filter((label, i) => label === predictions[i]).length / labels.length;
}

/** With only a sample or two of a class, some mapping fits any predictions. */
export const MIN_SAMPLES_PER_LABEL = 3;
const MIN_FITTED_ACCURACY = 0.6;
const MIN_GAIN = 0.1;

/** A one-to-one mapping of labels to outputs that fits the predictions far better than the one in force, if any. */
export function betterLabelFit(labels: number[], predictions: number[]): LabelFit | null {
  const distinct = new Set(labels).size;
  // A single label has no order.
  if (distinct < 2 || labels.length < MIN_SAMPLES_PER_LABEL * distinct) return null;
  const cells = new Map<string, { label: number; output: number; count: number }>();
  labels.forEach((label, i) => {
    if (predictions[i] === NO_ANSWER) return;
    const key = `${label} ${predictions[i]}`;
    cells.set(key, { label, output: predictions[i], count: (cells.get(key)?.count ?? 0) + 1 });
  });
  const chosen: { label: number; output: number; count: number }[] = [];
  const [usedLabels, usedOutputs] = [new Set<number>(), new Set<number>()];
  for (const cell of ranked([...cells.values()], ({ count }) => count)) {
    if (usedLabels.has(cell.label) || usedOutputs.has(cell.output)) continue;
    usedLabels.add(cell.label);
    usedOutputs.add(cell.output);
    chosen.push(cell);
  }
  const accuracy = sum(chosen.map(({ count }) => count)) / labels.length;
  if (accuracy < MIN_FITTED_ACCURACY || accuracy < accuracyOf(labels, predictions) + MIN_GAIN) return null;
  const moved = chosen.filter(({ label, output }) => label !== output).sort((a, b) => a.label - b.label);
  return { accuracy, moves: moved.map(({ label, output }) => [label, output]) };
}

/**
 * Accuracy, with credit for another label order that fits. The credit is discounted, since a wrong channel order can
 * also swap classes cleanly, and must then lose to the right one.
 */
export function accuracyInAnyOrder(labels: number[], predictions: number[]): number {
  const fit = betterLabelFit(labels, predictions);
  return fit ? fit.accuracy - MIN_GAIN : accuracyOf(labels, predictions);
}

export function describeLabelFit(fit: LabelFit, classNames: string[]): string {
  const moves = fit.moves.map(([label, output]) => `${classNames[label]} -> output ${output}`);
  return (
    `The label order looks wrong: ${shortList(moves, 12)} would give ${percent(fit.accuracy)}. ` +
    "Nothing was remapped; list the class names in the model's order under data.labels."
  );
}

/** Below this a model counts as guessing: 57.5% for 2 classes, 23.5% for 10, 2.25% for 1,000. */
export function nearChanceLimit(classes: number): number {
  const chance = 1 / classes;
  return Math.min(2.5 * chance + 0.02, chance + 0.15 * (1 - chance));
}

/** The commonest class with its share, where that is clearly more than an even share. */
export function skewOf(labels: number[], classes: number): { label: number; share: number } | null {
  const [[label, count] = [0, 0]] = ranked([...tally(labels)], ([, times]) => times);
  const share = rate(count, labels.length);
  return share && share.low > 1.1 / classes ? { label, share: share.value } : null;
}

const MIN_KAPPA = 0.1;

/**
 * Whether a model owes its accuracy to the commonest class alone. Mean recall would misjudge a model that raises few
 * but true alarms, and Cohen's kappa one that raises many, so both have to be low.
 */
export function ignoresRareClasses(labels: number[], predictions: number[], classes: number): boolean {
  const [truths, answers] = [tally(labels), tally(predictions)];
  if (labels.length - Math.max(...truths.values()) < MIN_SAMPLES_PER_LABEL) return false;
  const hits = tally(labels.filter((label, i) => label === predictions[i]));
  const meanRecall = sum([...truths].map(([label, count]) => (hits.get(label) ?? 0) / count)) / truths.size;
  const blind = sum([...truths].map(([label, count]) => count * (answers.get(label) ?? 0))) / labels.length ** 2;
  const kappa = (accuracyOf(labels, predictions) - blind) / (1 - blind);
  return meanRecall < nearChanceLimit(classes) && kappa < MIN_KAPPA;
}
