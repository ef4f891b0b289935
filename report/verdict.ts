import { type ModelResult, type RunResult, TOUGHNESS } from '../core/result/schema.js';
import type { Estimate } from '../core/statistics/index.js';
import { count, differenceWithInterval, percent, points } from '../core/util/format.js';
import { curveTitle } from './curves.js';

export function againstRandom({ control }: RunResult): string[] {
  if (!control?.difference || !control.challenge) return [];
  const { value, low, high } = control.difference;
  const outcome =
    low > 0
      ? `beats them by ${points(value)}`
      : high < 0
        ? `loses to them by ${points(value)}`
        : 'does not beat them beyond noise';
  return [
    `Random recipes reach ${percent(control.challenge.flipRate)} in the same ${count(control.queries)} queries, so the evolver ${outcome}.`,
  ];
}

const listed = (items: string[]): string => new Intl.ListFormat('en-GB').format(items);

function hardening({ models, rounds, comparisons: [comparison], promotion }: RunResult): string {
  const [original] = models;
  const hardened = models.find(({ group }) => group === 'hardened') ?? original;
  if (hardened.sha256 === original.sha256) {
    return 'Retraining was a regression: every round cost too much clean accuracy and was rolled back, so the model is unchanged.';
  }
  const move = (name: string, of: (model: ModelResult) => number | null, difference: Estimate | null): string[] =>
    difference && of(original) !== null
      ? [
          `${name} from ${percent(of(original))} to ${percent(of(hardened))}, by ${differenceWithInterval(difference)} points`,
        ]
      : [];
  const moves = [
    ...move('robust accuracy', (model) => model.robustAccuracy, comparison.robustAccuracy),
    ...move('the worst flip rate', (model) => model.freshFlipRate, comparison.freshFlipRate),
    ...move('clean accuracy', (model) => model.evaluation?.accuracy?.value ?? null, comparison.cleanAccuracy),
  ].join('; ');
  const kept = rounds.filter(({ training }) => training?.kept).length;
  const training =
    hardened.arm === 'evolved' ? `${kept} ${kept === 1 ? 'round' : 'rounds'} kept` : `by the ${hardened.arm} control`;
  // A night's gate judges on the search split, and a second judgement could contradict it.
  const judgement = promotion && comparison.outcome !== 'worse' ? '' : ` is ${comparison.outcome}: it`;
  return `The retrained model (${training})${judgement} moved ${moves}.`;
}

/** A curve counts where the intervals of one of its points lie apart. */
function madeWorse({ comparisons: [comparison], curves, models }: RunResult): string[] {
  const { corruptionAccuracy, unseenAccuracy, attackAccuracy } = comparison;
  const figures = Object.entries({
    'on the outside suite': corruptionAccuracy,
    'under unseen changes': unseenAccuracy,
    'under attack': attackAccuracy,
  }).flatMap(([name, each]) => (each && each.high < 0 ? [`accuracy ${name}, by ${points(each.value)}`] : []));
  const [before, after] = [models[0], models.find(({ group }) => group === 'hardened')].map((model) =>
    curves.filter((curve) => curve.model === model?.name),
  );
  const risen = after.filter((curve) => {
    const former = before.find((each) => curveTitle(each) === curveTitle(curve))?.points ?? [];
    return curve.points.some(({ value, interval }) =>
      former.some((point) => point.value === value && point.interval[1] < interval[0]),
    );
  });
  const all = [...figures, ...risen.map((curve) => `the curve of ${curveTitle(curve)}`)];
  return all.length > 0 ? [`Retraining made some things worse: ${all.join('; ')}.`] : [];
}

function againstControls({ comparisons, models }: RunResult): string {
  const others = comparisons.filter(({ against }) => against !== 'original');
  if (others.length === 0) return 'No control was trained, so any further training might have done as much.';
  const clauses = TOUGHNESS.flatMap((toughness) => {
    const arms = others.filter(({ outcome }) => outcome === toughness).map(({ against }) => against);
    return arms.length > 0 ? [`${toughness} than the ${listed(arms)} ${arms.length > 1 ? 'arms' : 'arm'}`] : [];
  });
  const lost = models.some(({ group }) => group === 'evolved') ? 'Evolved recipes did not give the best model. ' : '';
  return `${lost}At equal training cost, the hardened model is ${clauses.join(', and ')}.`;
}

/** Whether the retrained model is tougher, and how it stands against its controls. */
export function retrainingOf(result: RunResult): string[] {
  return result.comparisons.length > 0 ? [hardening(result), againstControls(result), ...madeWorse(result)] : [];
}
