import type { SearchConfig } from '../../core/config/schema.js';
import type { Engine } from '../../engine/engine.js';
import { type Checkpoint, Evaluator, type Experiment } from './evaluator.js';
import { type Collected, searchWith } from './evolver.js';
import { searchGrid } from './grid.js';
import { searchTpe } from './tpe.js';

/** The settings of the product's own search, or one of the outside peers. */
export type Method = Partial<SearchConfig> | 'grid' | 'tpe';

export interface MethodResult {
  reached: Checkpoint[];
  collected?: Collected;
}

interface MethodJob {
  experiment: Experiment;
  method: Method;
  /** Has Optuna. */
  python: string;
  /** The checkpoint at which a whole collection is made too. */
  collectAt?: number;
}

export async function runMethod(
  engine: Engine,
  { experiment, method, python, collectAt }: MethodJob,
): Promise<MethodResult> {
  const evaluator = await Evaluator.open(engine, experiment);
  if (method === 'grid') return { reached: await searchGrid(evaluator) };
  if (method === 'tpe') return { reached: await searchTpe(evaluator, python) };
  return searchWith(evaluator, method, collectAt);
}
