import type { ModelConfig } from '../../core/config/schema.js';
import type { Note } from '../../core/run/run.js';
import type { Row } from '../../core/samples/scores.js';
import type { CleanResults } from '../../core/samples/target.js';
import { macroAuc, mean } from '../../core/statistics/index.js';
import { range, ranked, sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count, percent, shortList } from '../../core/util/format.js';
import type { AccuracyCheck, ModelFacts } from '../task.js';
import { unansweredNotes } from '../unanswered.js';
import type { GivenLabels, LabelSet } from './judge.js';
import { metrics } from './metrics.js';
import { describeThreshold, type MultiLabelSettings } from './settings.js';

type Clean = CleanResults<LabelSet, GivenLabels>;

/** On this many samples a model that is guessing can be told without the whole clean pass. */
const SURE_SAMPLES = 200;
/** Guessing gives 0.5. */
const LEAST_AUC = 0.575;
/** An output that tells a label so much better than its own does is that label's. */
const CLEAR_LEAD = 0.15;
const LEAST_SAMPLES_A_SIDE = 10;
const MAX_LABELS_COMPARED = 32;

export function checkGraph({ name, ownLabel }: ModelFacts): void {
  if (!ownLabel) return;
  throw new UserError(
    `${name} chooses one class, in "${ownLabel.output}", so it is not multi-label. Leave "task" out.`,
  );
}

export function checkProbabilities(
  { name }: ModelFacts,
  output: string,
  rows: Row[],
  { scores }: Pick<ModelConfig, 'scores'>,
): void {
  if (!scores?.includes('probabilit') || rows.every((row) => row.every((value) => Math.abs(value - 0.5) < 0.501)))
    return;
  throw new UserError(`"scores" is ${scores}, but "${output}" of ${name} goes outside 0 to 1. Set it to logits.`);
}

/** How well an output tells the samples that have a label from the others. Null where either are too few. */
function aucOf({ labels, predictions }: Clean, label: number, output = label): number | null {
  const truths = labels.map((truth) => Number(truth.labels.includes(label)));
  if (Math.min(sum(truths), truths.length - sum(truths)) < LEAST_SAMPLES_A_SIDE) return null;
  const scores = predictions.map(({ scores = [] }) => [-scores[output], scores[output]]);
  return macroAuc(truths, scores);
}

/** The labels that their own output tells hardly at all, and another one well. */
function misplacedLabels(clean: Clean, aucs: (number | null)[]): string[] {
  const { classNames } = clean.target;
  if (classNames.length > MAX_LABELS_COMPARED) return [];
  return aucs.flatMap((own, label) => {
    if (own === null || own >= LEAST_AUC) return [];
    const all = classNames.map((_, output) => aucOf(clean, label, output) ?? 0);
    const [best] = ranked(range(all.length), (output) => all[output]);
    return all[best] > LEAST_AUC + CLEAR_LEAD ? [`${classNames[label]} -> output ${best}`] : [];
  });
}

/** Stops a run whose model is guessing, or gives no label. Returns any warning about the labels' order. */
export function checkAccuracy(clean: Clean, check: AccuracyCheck, { threshold }: MultiLabelSettings): string | null {
  const { name, classNames, unlabelled } = clean.target;
  if (check.minAccuracy !== undefined || (check.isDraw && clean.labels.length < SURE_SAMPLES)) return null;
  const samples = `${count(clean.labels.length)} samples`;
  const feeding = `Preprocessing in force: ${check.preprocessing}. Check ${check.advice}`;
  const aucs = unlabelled ? [] : classNames.map((_, label) => aucOf(clean, label));
  const misplaced = misplacedLabels(clean, aucs);
  const order =
    misplaced.length > 1 &&
    `The label order looks wrong: ${shortList(misplaced, 12)} would fit better. Nothing was remapped; list the labels in the model's order under data.labels.`;
  const auc = mean(aucs.filter((each) => each !== null));
  if (auc !== null && auc < (check.isDraw ? 0.525 : LEAST_AUC)) {
    throw new UserError(
      `${name} is near chance: its labels' mean AUC is ${percent(auc)} on ${samples}, where chance is 50%. ` +
        `${order || `${feeding}, and the label order (data.labels).`} If it really is this weak, set data.minAccuracy to 0.`,
    );
  }
  if (check.isDraw) return null;
  const answers = new Set(clean.predictions.map(({ labels }) => String(labels)));
  if (answers.size > 1 || (!unlabelled && new Set(clean.labels.map(({ labels }) => String(labels))).size === 1)) {
    return order ? `${name}: ${order}` : null;
  }
  throw new UserError(
    `${name} gives ${answers.has('') ? 'no label to any' : 'the same labels to every one'} of ${samples} at ` +
      `${describeThreshold(threshold)}. ${feeding}, and "threshold" and "scores" on the model.`,
  );
}

function summary(clean: Clean, settings: MultiLabelSettings): string {
  const { name, unlabelled } = clean.target;
  const at = `at ${describeThreshold(settings.threshold)}`;
  const labels = count(sum(clean.labels.map(({ labels }) => labels.length)));
  if (unlabelled) return `${name} gives the clean samples ${labels} labels ${at}.`;
  const { microF1, macroF1, recall, precision } = metrics(clean, settings);
  return (
    `${name}: micro F1 ${percent(microF1)} and macro F1 ${percent(macroF1)} on the clean samples; ${at} it finds ` +
    `${percent(recall)} of their ${labels} labels, and ${percent(precision)} of those that it gives are right.`
  );
}

export function cleanNotes(clean: Clean, names: string[], settings: MultiLabelSettings): Note[] {
  return [
    ...unansweredNotes(clean.target, names, (sample) => clean.predictions[sample].hasNaN === true),
    { level: 'info', text: summary(clean, settings) },
  ];
}
