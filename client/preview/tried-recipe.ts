import { flipsWithValidShare, notMeasured } from '../../collections/summary/figures.js';
import type { Recipe } from '../../core/recipes/recipe.js';
import type { ChangedMetrics } from '../../core/result/schema.js';
import type { Rate } from '../../core/statistics/index.js';
import { count, percent, percentWithInterval } from '../../core/util/format.js';
import { metricsSentence } from '../../report/metrics.js';
import { describeConfusion } from '../../report/summary.js';
import { wordsOf } from '../../report/words.js';
import { warningLines } from '../../system/terminal.js';
import { stepText } from './parse-steps.js';

export interface TriedRecipe {
  model: { name: string; sha256: string; preprocessing: string };
  recipe: Recipe;
  description: string;
  /** How many samples were scored, of the `available` ones. */
  samples: number;
  available: number;
  /** True where a flip is a changed prediction. */
  unlabelled: boolean;
  flipRate: number;
  interval: [number, number];
  flips: Rate;
  /** The fidelity gate, or null where none applies. */
  minFidelity: number | null;
  validShare: number;
  /** False where under half of the changes are valid: the flip rate is then a lower bound only. */
  measured: boolean;
  /** These three are null without labels. */
  cleanAccuracy: number | null;
  clean: Rate | null;
  accuracyUnderChange: Rate | null;
  /** Which classes the flips turn into which, the commonest first. */
  errors: { from: string; to: string; count: number }[];
  /** What the most flips turn into, whatever they were. */
  commonestAnswer: { to: string; count: number } | null;
  task: string;
  /** Null in a task with one class a sample. */
  metrics: ChangedMetrics | null;
  warnings: string[];
  /** The absolute path of the drawing. */
  drawing: string | null;
}

export function triedLines(tried: TriedRecipe): string[] {
  const { model, recipe, samples, available, flips, clean, accuracyUnderChange, measured } = tried;
  const drawn =
    samples < available
      ? `a random ${count(samples)} of ${count(available)} samples (--samples)`
      : `all ${count(samples)} samples`;
  const counts = `${count(flips.count)} of ${count(flips.total)} ${wordsOf(tried).failing}`;
  const { parts } = wordsOf(tried);
  const direction = describeConfusion(tried);
  return [
    `${model.name} on ${drawn}, with the steps ${recipe.steps.map(stepText).join(' ')}. Intervals are 95%.`,
    `Flip rate ${flipsWithValidShare(tried)}: ${counts}${measured ? '' : `, ${notMeasured(tried)}`}.`,
    clean
      ? `Accuracy${parts ? ` (the ${parts} found, of all ${parts} and false alarms)` : ''} ${percentWithInterval(clean)} clean, and ${tried.validShare < 1 ? `at most ${percent(accuracyUnderChange?.value ?? null)}` : percentWithInterval(accuracyUnderChange)} under the change.`
      : 'The samples have no labels, so a flip is a changed prediction.',
    ...metricsSentence(tried.task, tried.metrics),
    ...(direction ? [direction] : []),
  ];
}

export function describeTried(tried: TriedRecipe): string {
  return [
    `${tried.description}.`,
    `${tried.model.name}: preprocessing, ${tried.model.preprocessing}.`,
    ...warningLines(tried.warnings),
    '',
    ...triedLines(tried),
    ...(tried.drawing ? ['', `The examples are in ${tried.drawing}.`] : []),
  ].join('\n');
}
