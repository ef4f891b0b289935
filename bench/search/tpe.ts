import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Step } from '../../core/recipes/operator.js';
import { addCounts, type Candidate, flipRateOf } from '../../core/search/candidate.js';
import { rungsOf } from '../../core/search/racing/rungs.js';
import { genomeOf } from '../../core/search/variation/genome.js';
import { sum } from '../../core/util/arrays.js';
import { packagePath } from '../../system/package.js';
import type { Checkpoint, Evaluator } from './evaluator.js';
import { scoreTrial } from './evolver.js';

interface Request {
  trial: number;
  steps: Step[];
  samples: number;
}

/**
 * Optuna's TPE with its successive-halving pruner, over our operators. It gets what helps it: our repair, so that no
 * trial is lost at the gate, and the probability moved to wrong classes beside the flips, to break ties.
 */
export async function searchTpe(evaluator: Evaluator, python: string): Promise<Checkpoint[]> {
  const space = evaluator.space({ strategy: 'random' });
  const child = spawn(python, [packagePath('bench', 'search', 'tpe.py')], {
    stdio: ['pipe', 'pipe', 'inherit'],
    env: { ...process.env, OMP_NUM_THREADS: '1', OPENBLAS_NUM_THREADS: '1' },
  });
  const send = (message: unknown): boolean => child.stdin.write(`${JSON.stringify(message)}\n`);
  const { seed, operators, settings } = space;
  send({ seed, operators, maxLength: settings.maxLength, rungs: rungsOf(space) });

  const candidates: Candidate[] = [];
  const reached: Checkpoint[] = [];
  const budgets = [...evaluator.experiment.checkpoints];
  let queries = 0;
  try {
    for await (const line of createInterface(child.stdout)) {
      const { trial, steps, samples: to } = JSON.parse(line) as Request;
      const known: Candidate | undefined = candidates[trial];
      const from = known?.counts.samples ?? 0;
      while (budgets.length > 0 && queries + to - from > budgets[0]) {
        reached.push({ budget: budgets.shift() as number, queries, ...(await evaluator.confirmBest(candidates)) });
      }
      if (budgets.length === 0) return reached;
      const offspring = known ?? { ...genomeOf({ steps }), id: String(trial), origin: 'random', parents: [] };
      const { recipe, counts: more } = await scoreTrial(evaluator, { offspring, from, to, repair: !known });
      queries += more.queries;
      const counts = addCounts(known?.counts, more);
      candidates[trial] = { ...offspring, recipe, counts };
      send([(flipRateOf({ counts }) + counts.confidenceLost / sum(counts.eligible)) / 2, queries]);
    }
  } finally {
    child.kill();
  }
  throw new Error('Optuna ended before its queries were spent.');
}
