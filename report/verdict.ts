import { count, percent, percentWithInterval, points, shortList } from '../core/format.js';
import type { Challenge, Comparison, RunResult } from '../core/result.js';

export function flipRateWithInterval({ flipRate, interval: [low, high] }: Challenge): string {
  return percentWithInterval({ value: flipRate, low, high });
}

function whatBreaks({ models, challenges, status }: RunResult): string {
  const originals = models.filter(({ group }) => group === 'original');
  const scores = originals.map(({ name, cleanAccuracy }) => `${name} gets ${percent(cleanAccuracy)}`);
  const clean = `${shortList(scores)} of the clean samples right`;
  if (challenges.length === 0) {
    if (status !== 'completed') return `${clean}, and no challenge is confirmed so far.`;
    return `${clean}, and the search found no valid change that flips any; a lower search.minFidelity or more queries may.`;
  }
  return `${clean}, and the first challenge flips ${flipRateWithInterval(challenges[0])} of the right answers on held-out samples.`;
}

function howItBreaks({ challenges }: RunResult): string[] {
  if (challenges.length === 0) return [];
  const [{ description }] = challenges;
  return [`That challenge is to ${description[0].toLowerCase()}${description.slice(1)}.`];
}

function breadth({ challenges, control }: RunResult): string[] {
  if (challenges.length === 0) return [];
  const families = [...new Set(challenges.map(({ family }) => family))];
  const collection = `The collection has ${challenges.length} ${challenges.length === 1 ? 'challenge' : 'challenges'} (${families.join(', ')})`;
  if (!control?.difference || !control.challenge) return [`${collection}.`];
  const { value, low, high } = control.difference;
  const outcome =
    low > 0
      ? `beats them by ${points(value)}`
      : high < 0
        ? `loses to them by ${points(value)}`
        : 'does not beat them beyond noise';
  return [
    `${collection}; random recipes reach ${percent(control.challenge.flipRate)} in the same ${count(control.queries)} queries, so the evolver ${outcome}.`,
  ];
}

function hardening({ models, rounds, comparisons }: RunResult): string {
  const [original] = models;
  const hardened = models.find(({ group }) => group === 'hardened') ?? original;
  if (hardened.sha256 === original.sha256) {
    return 'Retraining was a regression: every round cost too much clean accuracy and was rolled back, so the model is unchanged.';
  }
  const moves = (['freshFlipRate', 'corruptionAccuracy', 'cleanAccuracy'] as const).flatMap((key) => {
    const name = {
      freshFlipRate: "a fresh search's flip rate",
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
  return `Retraining (${kept} ${kept === 1 ? 'round' : 'rounds'} kept) ${judgement}: it moved ${moves.join(', ')}.`;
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
  return `On the fresh flip rate, at the same number of steps, it ${clauses.join(', and ')}.`;
}

/** The findings in three sentences, or fewer where there is little to tell. */
export function verdictOf(result: RunResult): string[] {
  if (result.models.length === 0) return [];
  if (result.comparisons.length > 0)
    return [whatBreaks(result), hardening(result), againstControls(result.comparisons)];
  return [whatBreaks(result), ...howItBreaks(result), ...breadth(result)];
}
