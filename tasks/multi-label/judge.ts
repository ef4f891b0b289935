import type { Part } from '../../core/samples/parts.js';
import { hasAnswer } from '../../core/samples/scores.js';
import { range, sum } from '../../core/util/arrays.js';
import { gradeOfParts, softlyBelow } from '../parts.js';
import type { Judgement } from '../task.js';
import { type MultiLabelSettings, thresholdAt } from './settings.js';

/** All are places among the model's outputs, in ascending order. */
export interface LabelSet {
  labels: number[];
  /** Only where a change is judged: what the model gave the clean sample. */
  given?: number[];
}

/** The labels that a model gives a sample. */
export interface GivenLabels {
  labels: number[];
  /** The probability of each of its labels, by which average precision ranks the samples. */
  scores?: number[];
  hasNaN?: true;
}

/** With more labels, only the clean pass keeps its scores, since every change of every sample is stored. */
const MAX_KEPT_SCORES = 32;
const SCORE_DIGITS = 7;

export function judgedLabels(outputs: number, { unjudged }: MultiLabelSettings): number[] {
  const left = new Set(unjudged);
  return range(outputs).filter((label) => !left.has(label));
}

export function predict(answer: Float64Array, truth: LabelSet | undefined, settings: MultiLabelSettings): GivenLabels {
  const isGiven = (label: number): boolean => answer[label] >= thresholdAt(settings.threshold, label);
  const keepsScores = !truth?.given || answer.length <= MAX_KEPT_SCORES;
  return {
    labels: judgedLabels(answer.length, settings).filter(isGiven),
    ...(keepsScores && { scores: Array.from(answer, (score) => Number(score.toPrecision(SCORE_DIGITS)) || 0) }),
    ...(!hasAnswer(answer) && { hasNaN: true }),
  };
}

export function judge(answer: Float64Array, { labels, given }: LabelSet, settings: MultiLabelSettings): Judgement {
  const isGiven = (label: number): boolean => answer[label] >= thresholdAt(settings.threshold, label);
  const below = (label: number): number => softlyBelow(answer[label] || 0, thresholdAt(settings.threshold, label));
  const canBeLost = labels.filter((label) => given?.includes(label) ?? true);
  const known = new Set([...labels, ...(given ?? [])]);
  const canBeAlarms = judgedLabels(answer.length, settings).filter((label) => !known.has(label));
  const alarms = canBeAlarms.filter(isGiven);
  return {
    passed: canBeLost.every(isGiven) && alarms.length === 0,
    ...gradeOfParts(
      canBeLost.map(below),
      canBeAlarms.map((label) => 1 - below(label)),
    ),
    parts: [
      ...labels.map((label): Part => ({ passed: isGiven(label), label })),
      ...alarms.map((label): Part => ({ passed: false, isFalseAlarm: true, label })),
    ],
  };
}

/** What the scores gain over giving no label in the Brier score, which needs no threshold. */
export function merit({ labels }: LabelSet, { scores = [] }: GivenLabels): number {
  return sum(scores.map((score, label) => (labels.includes(label) ? 1 - (1 - score) ** 2 : -(score ** 2))));
}
