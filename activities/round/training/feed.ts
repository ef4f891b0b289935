import {
  breed,
  type Child,
  type Population,
  type TrainingSpace,
  withChildren,
  withoutEmptyFamilies,
} from '../../../core/hardening/population.js';
import { range, sum } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { frameOf } from '../../../engine/jobs/frame.js';
import type { Batch, BatchJob, BatchPlan } from '../../../engine/jobs/training-frames.js';
import type { TrainerState } from './trainer-process.js';

/** Batches are made while earlier ones train. */
const BATCHES_AHEAD = 4;
/**
 * A step's recipes are bred from the scores up to so many steps before it. The lag is fixed, so that no timing shapes a
 * recipe, and longer than all the queues between the two, so that the trainer never waits.
 */
export const SCORE_LAG = 8;

export interface FeedPlan {
  batches: BatchPlan;
  steps: number;
  space: TrainingSpace;
  /** Null for an arm without selection. */
  population: Population | null;
}

/** One step's recipes, as they were applied. */
interface Pending {
  step: number;
  /** For each view and each of its groups of samples. */
  children: Child[][];
  validity: Batch['validity'];
}

/** What the trainer keeps in its checkpoint for the worker. */
interface Saved {
  population: Population;
  pending: Pending[];
}

function absorb(population: Population, { children, validity }: Pending, scores: number[][]): Population {
  const means = validity.flatMap((groups, view) => {
    let sample = 0;
    // A ranker's last lists may have no changed document, and so no score.
    return groups.map((group) => sum(group.map((weight) => weight * (scores[view]?.[sample++] ?? 0))) / group.length);
  });
  return withChildren(population, children.flat(), means);
}

/** The frames from the trainer's step on. They depend on the plan and the scores alone, so a resumed training gets the same. */
export async function* framesOf(
  { batches: plan, steps, space, population: seeded }: FeedPlan,
  trainer: TrainerState,
  make: (job: BatchJob) => Promise<Batch>,
): AsyncGenerator<Uint8Array> {
  const { scoresOf } = trainer;
  const saved: Saved | null = trainer.population ? JSON.parse(trainer.population) : null;
  let [population, pending] = [saved?.population ?? seeded, saved?.pending ?? []];
  if (population && !scoresOf) population = withoutEmptyFamilies(population);
  const ahead: { step: number; bredFrom: Population | null; children: Child[][]; batch: Promise<Batch> }[] = [];

  for (let next = trainer.step; next < steps || ahead.length > 0; ) {
    for (; next < steps && ahead.length < BATCHES_AHEAD; next++) {
      const due = pending.find(({ step }) => step === next - SCORE_LAG);
      if (population && due && scoresOf) population = absorb(population, due, await scoresOf(due.step));
      const random = new Random('recipes', plan.seed, next);
      const children = range(plan.views).map(() => range(plan.groups).map(() => breed(population, space, random)));
      const batch = make({ plan, step: next, recipes: children.map((view) => view.map((child) => child.steps)) });
      // It is awaited in its turn; until then its failure must not count as unhandled.
      batch.catch(() => {});
      ahead.push({ step: next, bredFrom: population, children, batch });
    }
    const [{ step, bredFrom, children, batch }] = ahead.splice(0, 1);
    const { arrays, recipes, validity } = await batch;
    if (bredFrom && scoresOf) {
      const applied = children.map((view, i) => view.map((child, j) => ({ ...child, steps: recipes[i][j] })));
      pending = [...pending, { step, children: applied, validity }].slice(-SCORE_LAG);
      const data = Buffer.from(JSON.stringify({ population: bredFrom, pending } satisfies Saved));
      arrays.population = { data: new Uint8Array(data.buffer, data.byteOffset, data.length), shape: [data.length] };
    }
    yield frameOf(step, arrays);
  }
}
