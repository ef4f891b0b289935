import { isGated } from '../../recipes/gate.js';
import type { Recipe } from '../../recipes/recipe.js';
import { sigmoid } from '../../statistics/algebra.js';
import { mean } from '../../statistics/index.js';
import { chunks, range, sum } from '../../util/arrays.js';
import { addLists, type BlockScores, type Candidate, type Readings } from '../candidate.js';
import { gateIn, type SearchSpace } from '../space.js';
import { allowedLoss, highLoss, momentsOf, REPAIR_SAMPLES } from '../variation/repair.js';
import { rungsOf } from './rungs.js';

/** Beyond so many blocks a score is exact enough, and the state stays small. */
const MAX_BLOCKS = 54;
/** As a share of the model's typical margin. */
const SOFTNESS = 0.4;
const LEAST_SOFTNESS = 0.05;
/** In log fidelity loss. A sample this near the gate could as well have fallen on its other side. */
const GATE_SOFTNESS = 0.08;

/** The first rung for which both softnesses are set. */
const SMOOTHED_SAMPLES = 8;

const rounded = (value: number): number => Math.round(value * 1e4) / 1e4;
const present = (values: (number | null)[]): number[] => values.filter((value) => value !== null);

/** The log-odds over which a flip is smoothed. It follows the model's own scale, as models differ in confidence. */
export function softnessOf(readings: Readings[]): number | null {
  const margins = present(readings.flatMap(({ margins }) => margins.flat()));
  const median = margins.map(Math.abs).sort((a, b) => a - b)[margins.length >> 1];
  return median === undefined ? null : Math.max(LEAST_SOFTNESS, SOFTNESS * median);
}

/** A flip is a step in the margin and a step at the gate. Smoothing both tells recipes apart on far fewer samples. */
function smoothScores(
  margins: (number | null)[],
  losses: Readings['losses'],
  allowed: number,
  marginSoftness: number,
  narrowing: number,
) {
  const softness = narrowing * marginSoftness;
  const typical = mean(present(margins).map((margin) => sigmoid(-margin / softness))) ?? 0;
  return losses.map((loss, i) => {
    const margin = margins[i];
    if (loss === null || (margin === null && loss <= allowed)) return 0;
    const validity = sigmoid(Math.log(allowed / Math.max(0, loss)) / (narrowing * GATE_SOFTNESS));
    return validity * (margin === null ? typical : sigmoid(-margin / softness));
  });
}

export function blockScoresOf(
  { losses, margins }: Readings,
  softness: number,
  space: SearchSpace,
  recipe: Recipe,
): BlockScores {
  const [size] = rungsOf(space);
  const allowed = isGated(recipe.steps, gateIn(space)) ? allowedLoss(space.settings.minFidelity) : Infinity;
  // Smoothing trades noise for bias, as against recipes just inside the gate. More samples need less of it.
  const narrowing = Math.min(1, Math.sqrt(SMOOTHED_SAMPLES / size));
  const lossBlocks = chunks(losses, size);
  const byTarget = margins.map((row) =>
    row.length > 0 ? chunks(smoothScores(row, losses, allowed, softness, narrowing), size) : null,
  );
  return {
    scores: range(lossBlocks.length).map((block) =>
      byTarget.map((scores) => scores && rounded(sum(scores[block]) / scores[block].length)),
    ),
    losses: lossBlocks.map((block) => rounded(mean(present(block.slice(0, REPAIR_SAMPLES))) ?? 0)),
    moments: momentsOf(present(losses)),
  };
}

/** Of two ranges of samples, the second straight after the first. */
export function joinBlocks(first: BlockScores, second: BlockScores): BlockScores {
  return {
    scores: [...first.scores, ...second.scores].slice(0, MAX_BLOCKS),
    losses: [...first.losses, ...second.losses].slice(0, MAX_BLOCKS),
    moments: addLists(first.moments, second.moments),
  };
}

/**
 * The loss on the samples from `from` on that puts a child at the gate. The parent has met many more samples than a
 * repair looks at, and so knows how typical those few are.
 */
export function aimOf(parent: Candidate, from: number, headroom: number, space: SearchSpace): number | undefined {
  const { blocks, start = 0, recipe } = parent;
  const own = blocks?.losses[(from - start) / rungsOf(space)[0]];
  if (!blocks || !own || recipe.select) return undefined;
  return (own * allowedLoss(space.settings.minFidelity)) / highLoss(blocks.moments, headroom);
}
