import type { Comparison, Group } from '../result/schema.js';
import { flipsOf, type Outcomes } from '../samples/outcomes.js';
import { type Baseline, clustersOf, samplesOf } from '../samples/target.js';
import { bootstrapMean, bootstrapRatioDifference, type Estimate } from '../statistics/index.js';
import { cleanDifference } from './toughness.js';

/** The rest follows from the challenges that stand after review, and so is worked out when a result is read. */
export type StoredComparison = Omit<Comparison, 'outcome' | 'robustAccuracy'>;

export interface ComparedModel {
  group: Group;
  baseline: Baseline;
  /** Under its worst recipe. */
  worst: Outcomes | null;
  /** Each sample's accuracy over the outside suite's main cases; null without a suite. */
  underSuite: number[] | null;
  /** The same over the cases that no operator of the run resembles. */
  underUnseen: number[];
  /** 1 for each attacked sample that still passes. */
  underAttack: number[];
}

/**
 * Sets the hardened model against its original and each control, sample by sample. Each figure is taken on the first
 * of the held-out samples; clean accuracy on `samples`.
 */
export function compareModels(models: ComparedModel[], samples: number[], seed: number): StoredComparison[] {
  const place = models.findIndex(({ group }) => group === 'hardened');
  if (place < 0) return [];
  const [original, hardened] = [models[0], models[place]];
  const heldOut = samplesOf(original.baseline, 'held-out', 0);
  const paired = (ours: number[], theirs: number[]): Estimate | null => {
    const differences = ours.map((value, i) => value - theirs[i]);
    return bootstrapMean(differences, seed, clustersOf(original.baseline, heldOut.slice(0, theirs.length)));
  };
  // Of several originals only the first was hardened.
  return [original, ...models.slice(place + 1)].map((other) => {
    const [ours, theirs] = [hardened, other].map(({ worst, baseline }) => worst && flipsOf(worst, baseline));
    return {
      against: other.group,
      cleanAccuracy: cleanDifference([hardened, other], samples, seed),
      freshFlipRate: ours && theirs && bootstrapRatioDifference(ours, theirs, seed),
      corruptionAccuracy: hardened.underSuite && other.underSuite && paired(hardened.underSuite, other.underSuite),
      unseenAccuracy: paired(hardened.underUnseen, other.underUnseen),
      attackAccuracy: paired(hardened.underAttack, other.underAttack),
    };
  });
}
