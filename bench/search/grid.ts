import { argmax } from '../../core/samples/scores.js';
import { passesClean } from '../../core/samples/target.js';
import { ranked } from '../../core/util/arrays.js';
import { CORRUPTIONS, corruptImages, SEVERITIES } from '../../domains/image/change/corruptions/suite.js';
import { ssim } from '../../domains/image/change/ssim.js';
import type { Image } from '../../domains/image/image.js';
import type { Checkpoint, Evaluator } from './evaluator.js';

const FIRST_SAMPLES = 16;
const GROWTH = 3;

interface Cell {
  name: string;
  severity: number;
  samples: number;
  flips: number;
}

async function score(
  evaluator: Evaluator,
  { name, severity }: Cell,
  samples: number[],
): Promise<{ queries: number; flips: number }> {
  const { target, labels, donorsOf } = await evaluator.engine.baselines.open(evaluator.hashes[0]);
  const inputs = await (await evaluator.engine.datasets.open(target)).inputs(
    samples,
    evaluator.experiment.seed,
    donorsOf,
  );
  const images = inputs.map(({ sample }) => sample as Image);
  const corrupted = await corruptImages(
    images,
    name,
    severity,
    inputs.map(({ seed }) => seed),
  );
  const valid = corrupted.flatMap((image, i) =>
    ssim(images[i], image) >= evaluator.config.search.minFidelity ? [{ image, i }] : [],
  );
  const rows = await evaluator.engine.models.probabilities(
    target,
    valid.map(({ image }) => image),
  );
  return {
    queries: valid.length,
    flips: valid.filter(({ i }, row) => argmax(rows[row]) !== labels[samples[i]]).length,
  };
}

/** The 19 common corruptions at 5 severities, under the same gate, by successive halving until one is left. */
export async function searchGrid(evaluator: Evaluator): Promise<Checkpoint[]> {
  const right = evaluator.confirmation.filter((sample) => passesClean(evaluator.baselines[0], sample));
  const confirmed = new Map<Cell, number>();
  const reached: Checkpoint[] = [];
  const budgets = [...evaluator.experiment.checkpoints];
  let cells = CORRUPTIONS.flatMap(({ name }) =>
    SEVERITIES.map((severity): Cell => ({ name, severity, samples: 0, flips: 0 })),
  );
  let queries = 0;
  const bestFirst = (): Cell[] => ranked(cells, ({ flips, samples }) => flips / (samples || 1));
  const report = async (budget: number): Promise<void> => {
    const [best] = bestFirst();
    confirmed.set(best, confirmed.get(best) ?? (await score(evaluator, best, right)).flips / right.length);
    reached.push({
      budget,
      queries,
      description: `${best.name} ${best.severity}`,
      flipRate: confirmed.get(best) ?? 0,
    });
  };
  for (let size = FIRST_SAMPLES; cells.length > 1 && budgets.length > 0; size *= GROWTH) {
    for (const cell of cells) {
      const samples = evaluator.order.slice(cell.samples, size);
      while (budgets.length > 0 && queries + samples.length > budgets[0]) await report(budgets.shift() as number);
      const result = await score(evaluator, cell, samples);
      queries += result.queries;
      cell.flips += result.flips;
      cell.samples += samples.length;
    }
    cells = bestFirst().slice(0, Math.ceil(cells.length / GROWTH));
  }
  for (const budget of budgets) await report(budget);
  return reached;
}
