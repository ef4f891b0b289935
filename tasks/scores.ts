// Rows of scores of which one wins, read as probabilities.
import type { ScoreKind } from '../core/config/schema.js';
import { argmax, classCount, hasAnswer, NO_ANSWER, type Row } from '../core/samples/scores.js';
import { clamp, sum } from '../core/util/arrays.js';
import type { Judgement } from './task.js';

/** Half-precision softmax rows sum to 1 only this closely. */
const SUM_TOLERANCE = 0.02;

/** What to show for a prediction. */
export function predictionName(classNames: string[], prediction: number): string {
  return prediction === NO_ANSWER ? 'no answer (NaN)' : (classNames[prediction] ?? String(prediction));
}

export const inUnitRange = (row: Row): boolean => row.every((value) => value >= 0 && value <= 1);

export function sumsToOne(row: Row): boolean {
  let total = 0;
  for (const value of row) total += value;
  return Math.abs(total - 1) < SUM_TOLERANCE;
}

export function detectScoreKind(rows: Row[]): ScoreKind {
  const answers = rows.filter(hasAnswer);
  if (rows[0].length === 1) return answers.every(inUnitRange) ? 'binary-probability' : 'binary-logit';
  return answers.every((row) => inUnitRange(row) && sumsToOne(row)) ? 'probabilities' : 'logits';
}

/** A row without an answer is NaN throughout. */
export function toProbabilities(row: Row, kind: ScoreKind): Float64Array {
  if (!hasAnswer(row)) return new Float64Array(classCount(row.length)).fill(Number.NaN);
  if (kind === 'probabilities') return Float64Array.from(row);
  if (kind === 'binary-probability') return Float64Array.of(1 - row[0], row[0]);
  const result = kind === 'binary-logit' ? Float64Array.of(0, row[0]) : Float64Array.from(row);
  const largest = result[argmax(result)];
  let total = 0;
  for (let i = 0; i < result.length; i++) {
    // A half-precision logit can overflow, and infinity less itself is no number.
    result[i] = result[i] === largest ? 1 : Math.exp(result[i] - largest);
    total += result[i];
  }
  for (let i = 0; i < result.length; i++) result[i] /= total;
  return result;
}

/** The top probability less the second. */
export function marginOf(probabilities: Row): number {
  const top = argmax(probabilities);
  if (top === NO_ANSWER) return 0;
  let second = 0;
  for (let i = 0; i < probabilities.length; i++) if (i !== top && probabilities[i] > second) second = probabilities[i];
  return probabilities[top] - second;
}

/** Hard labels and saturated outputs give probabilities of 0 and 1. */
const MAX_LOG_ODDS = 50;
/** Coarse enough that the last bits of a model's arithmetic do not steer a search. */
const LOG_ODDS_STEPS = 64;

/** Of one class against its strongest rival: below 0 where the rival wins. */
export function logOddsOf(probabilities: Row, label: number): number {
  if (!hasAnswer(probabilities)) return -MAX_LOG_ODDS;
  let rival = 0;
  for (let i = 0; i < probabilities.length; i++) if (i !== label && probabilities[i] > rival) rival = probabilities[i];
  const logOdds = clamp(Math.log(probabilities[label] / rival) || 0, -MAX_LOG_ODDS, MAX_LOG_ODDS);
  return Math.round(logOdds * LOG_ODDS_STEPS) / LOG_ODDS_STEPS + 0;
}

export function gradeOf(probabilities: Row, label: number): Omit<Judgement, 'passed'> {
  return { margin: logOddsOf(probabilities, label), error: 1 - (probabilities[label] || 0) };
}

/** Smaller probabilities are mostly rounding in half precision. */
const MIN_PROBABILITY = 1e-6;

/** How far two passes over the same samples differ, as a share of how far the classes' log-probabilities lie apart. */
export function noiseBetween(first: Row[], second: Row[]): number {
  const centredLogs = (row: Row): number[] => {
    const logs = Array.from(row, (value) => Math.log(Math.max(value, MIN_PROBABILITY)));
    const mean = sum(logs) / logs.length;
    return logs.map((value) => value - mean);
  };
  let [noise, spread] = [0, 0];
  for (const [sample, row] of first.entries()) {
    if (hasAnswer(row) !== hasAnswer(second[sample])) return Infinity;
    if (!hasAnswer(row)) continue;
    const [ours, theirs] = [row, second[sample]].map(centredLogs);
    noise += sum(ours.map((value, i) => (value - theirs[i]) ** 2));
    spread += sum(ours.map((value) => value ** 2));
  }
  return noise === 0 ? 0 : Math.sqrt(noise / spread);
}
