import type { ModelConfig } from '../../core/config/schema.js';
import type { Note } from '../../core/run/run.js';
import type { Row } from '../../core/samples/scores.js';
import { type CleanResults, cleanAccuracy } from '../../core/samples/target.js';
import { mean } from '../../core/statistics/index.js';
import { ranked } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count, percentWithInterval } from '../../core/util/format.js';
import type { AccuracyCheck, ModelFacts } from '../task.js';
import { unansweredNotes } from '../unanswered.js';
import { errorMetrics } from './metrics.js';
import { describeTolerance, type Tolerance } from './tolerance.js';
import { answered, NO_NUMBER, type Predicted, quantity, spreadOf } from './values.js';

type Clean = CleanResults<number, Predicted>;

/** On this many samples a model that is guessing can be told without the whole clean pass. */
const SURE_SAMPLES = 200;
/** Of the error of the best constant answer. */
const GUESSING = 0.99;
/** Answers that go with the labels this closely are of the right quantity, on another scale. */
const RELATED = 0.4;

export function checkGraph({ name, ownLabel }: ModelFacts): void {
  if (!ownLabel) return;
  throw new UserError(`${name} gives a class in "${ownLabel.output}", so it is no regressor. Leave "task" out.`);
}

export function checkOneNumber(name: string, { length }: Row, { scores }: ModelConfig): void {
  if (scores) throw new UserError(`"scores" says how to read classes, which ${name} has none of. Leave it out.`);
  if (length === 1) return;
  throw new UserError(
    `${name} gives ${count(length)} numbers for each sample, and a regression judges one. Export each quantity as an ` +
      'output of its own, and give each a run in which "output" on the model names it. If it is a classifier, set "task: classification".',
  );
}

function correlation(xs: number[], ys: number[]): number {
  const [x, y] = [xs, ys].map((values) => mean(values) ?? 0);
  return (mean(xs.map((value, i) => (value - x) * (ys[i] - y))) ?? 0) / (spreadOf(xs) * spreadOf(ys)) || 0;
}

/** One wild answer spoils the squared error of a good model, so the absolute error has to be as bad. */
function isGuessing(truths: number[], answers: number[], limit: number): boolean {
  const median = truths.toSorted((a, b) => a - b)[truths.length >> 1];
  const { rmse, mae } = errorMetrics(truths, answers);
  const byMedian = mean(truths.map((truth) => Math.abs(truth - median))) ?? 0;
  return rmse >= limit * spreadOf(truths) && mae >= limit * byMedian;
}

/** What the model seems to predict in place of the labels, if any usual transform of them fits its answers. */
function otherScale(truths: number[], answers: number[]): string | undefined {
  const [centre, spread] = [mean(truths) ?? 0, spreadOf(truths)];
  const sorted = truths.toSorted((a, b) => a - b);
  const [least, most] = [sorted[0], sorted[sorted.length - 1]];
  const factor = 10 ** Math.round(Math.log10(Math.abs(centre / (mean(answers) ?? 0))));
  const transforms: [string, (truth: number) => number][] = [
    ['their logarithm', Math.log],
    ['the logarithm of 1 more than them', Math.log1p],
    ['their logarithm to base 10', Math.log10],
    ['them standardised', (truth) => (truth - centre) / spread],
    ['them scaled from 0 to 1', (truth) => (truth - least) / (most - least)],
    [
      factor < 1 ? `${quantity(1 / factor)} times them` : `them in units of ${quantity(factor)}`,
      (truth) => truth / factor,
    ],
  ];
  const fits = transforms.map(([name, transform]) => ({ name, r2: errorMetrics(truths.map(transform), answers).r2 }));
  const fitting = fits.filter(({ r2 }) => r2 > RELATED ** 2);
  return ranked(fitting, ({ r2 }) => Number(r2.toFixed(2)))[0]?.name;
}

function likelyCause(truths: number[], answers: number[], { preprocessing, advice }: AccuracyCheck): string {
  const feeding = `Preprocessing in force: ${preprocessing}. Check ${advice}.`;
  if (correlation(truths, answers) < RELATED) return `Its answers hardly go with the labels. ${feeding}`;
  const [given, wanted] = [answers, truths].map((values) => quantity(mean(values) ?? 0, 3));
  const scale = otherScale(truths, answers);
  return (
    `Its answers go with the labels on another scale (${given} on average, against ${wanted})` +
    `${scale ? `: it seems to predict ${scale}` : ''}. Put the inverse of that transform into the model, or give the ` +
    `labels on the model's scale.${scale ? '' : ` ${feeding}`}`
  );
}

/** Stops a run whose model is no better than a constant, since its flips would mean nothing. */
export function checkAccuracy({ target, labels, predictions }: Clean, check: AccuracyCheck): null {
  const [truths, answers] = answered(labels, predictions);
  if (check.minAccuracy !== undefined || (check.isDraw && truths.length < SURE_SAMPLES)) return null;
  if (truths.length > 1 && new Set(answers).size === 1) {
    throw new UserError(
      `${target.name} answers ${quantity(answers[0])} for every one of ${count(answers.length)} samples, as a model ` +
        `does when it is fed wrongly. Preprocessing in force: ${check.preprocessing}. Check ${check.advice}.`,
    );
  }
  // A draw may be unlucky, so only a clear miss counts there.
  if (target.unlabelled || spreadOf(truths) === 0 || !isGuessing(truths, answers, check.isDraw ? 1.2 : GUESSING)) {
    return null;
  }
  throw new UserError(
    `${target.name} is no better than always answering the mean: its RMSE is ${quantity(errorMetrics(truths, answers).rmse)} ` +
      `on ${count(truths.length)} samples, whose labels have a standard deviation of ${quantity(spreadOf(truths))}. ` +
      `${likelyCause(truths, answers, check)} If it really is this weak, set data.minAccuracy to 0.`,
  );
}

function summary(clean: Clean, tolerance: Tolerance): string {
  const { name, unlabelled } = clean.target;
  if (unlabelled) {
    const [answers] = answered(clean.predictions, clean.predictions);
    return `${name} answers ${quantity(mean(answers) ?? 0)} on average, with a standard deviation of ${quantity(spreadOf(answers))}.`;
  }
  const { rmse, mae, bias, r2 } = errorMetrics(clean.labels, clean.predictions);
  return (
    `${name}: RMSE ${quantity(rmse)}, MAE ${quantity(mae)}, bias ${quantity(bias)}${r2 === undefined ? '' : ` and R² ${quantity(r2, 3)}`} ` +
    `on the clean samples; a sample is ${describeTolerance(tolerance, false)} in ${percentWithInterval(cleanAccuracy(clean))} of them.`
  );
}

export function cleanNotes(clean: Clean, names: string[], tolerance: Tolerance): Note[] {
  return [
    ...unansweredNotes(clean.target, names, (sample) => clean.predictions[sample] === NO_NUMBER),
    { level: 'info', text: summary(clean, tolerance) },
  ];
}
