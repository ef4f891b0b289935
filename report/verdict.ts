import { isMeasured } from '../core/recipes/gate.js';
import type { CommonChallenge } from '../core/result/common.js';
import type { Comparison, RunResult } from '../core/result/schema.js';
import { count, flipsOrBound, percent, points } from '../core/util/format.js';

export function flipRateWithInterval({ flipRate, interval: [low, high], validShare }: CommonChallenge): string {
  return flipsOrBound({ flips: { value: flipRate, low, high }, measured: isMeasured({ value: validShare }) });
}

function againstRandom({ control }: RunResult): string[] {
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

function hardening({ models, rounds, comparisons, promotion }: RunResult): string {
  const [original] = models;
  const hardened = models.find(({ group }) => group === 'hardened') ?? original;
  if (hardened.sha256 === original.sha256) {
    return 'Retraining was a regression: every round cost too much clean accuracy and was rolled back, so the model is unchanged.';
  }
  const moves = (['freshFlipRate', 'corruptionAccuracy', 'cleanAccuracy'] as const).flatMap((key) => {
    const name = {
      freshFlipRate: "the worst case's flip rate",
      corruptionAccuracy: 'accuracy on the outside suite',
      cleanAccuracy: 'clean accuracy',
    }[key];
    return original[key] === null ? [] : [`${name} from ${percent(original[key])} to ${percent(hardened[key])}`];
  });
  const { freshFlipRate, cleanAccuracy } = comparisons[0];
  const isTougher = freshFlipRate !== null && freshFlipRate.high < 0;
  const isWorse = (freshFlipRate?.low ?? 0) > 0 || (cleanAccuracy !== null && cleanAccuracy.high < -SERIOUS_CLEAN_LOSS);
  const kept = rounds.filter(({ training }) => training?.kept).length;
  const judgement = isWorse
    ? 'was a regression'
    : isTougher
      ? 'made the model tougher'
      : 'did not make the model tougher beyond noise';
  const retraining = `Retraining (${kept} ${kept === 1 ? 'round' : 'rounds'} kept)`;
  // A night's gate judges on the search split, and a second judgement could contradict it.
  if (promotion && !isWorse) return `${retraining} moved ${moves.join(', ')}.`;
  return `${retraining} ${judgement}: it moved ${moves.join(', ')}.`;
}

/** Losing more than this is no gain, whatever harden.maxCleanDrop let through. */
const SERIOUS_CLEAN_LOSS = 0.05;

function againstControls(comparisons: Comparison[]): string {
  const controls = comparisons.filter(({ against }) => against !== 'original');
  if (controls.length === 0) return 'No control was trained, so any further training might have done as much.';
  const named = (keep: (difference: NonNullable<Comparison['freshFlipRate']> | null) => boolean): string =>
    new Intl.ListFormat('en-GB').format(
      controls.filter(({ freshFlipRate }) => keep(freshFlipRate)).map(({ against }) => against),
    );
  const clauses = [
    ['beats', named((difference) => difference !== null && difference.high < 0)],
    [
      'does not beat, beyond noise,',
      named((difference) => !difference || (difference.low <= 0 && difference.high >= 0)),
    ],
    ['loses to', named((difference) => difference !== null && difference.low > 0)],
  ].flatMap(([verb, arms]) => (arms ? [`${verb} the ${arms} ${arms.includes(' ') ? 'controls' : 'control'}`] : []));
  return `On the worst case, at the same number of steps, it ${clauses.join(', and ')}.`;
}

/** How the evolver and the retrained model stand against their controls. */
export function comparisonsOf(result: RunResult): string[] {
  const retraining = result.comparisons.length > 0 ? [hardening(result), againstControls(result.comparisons)] : [];
  return [...againstRandom(result), ...retraining];
}
