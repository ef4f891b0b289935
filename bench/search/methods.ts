import type { SearchConfig } from '../../core/config/schema.js';
import type { Engine } from '../../engine/engine.js';
import { Arena, type Contest, type Standing } from './arena.js';
import { searchGrid } from './grid.js';
import { type Collected, searchWith } from './product.js';
import { searchTpe } from './tpe.js';

/** The settings of the product's own search, or one of the outside peers. */
export type Method = Partial<SearchConfig> | 'grid' | 'tpe';

export interface Outcome {
  standings: Standing[];
  collected?: Collected;
}

interface Order {
  contest: Contest;
  method: Method;
  /** Has Optuna. */
  python: string;
  /** The checkpoint at which a whole collection is made too. */
  collectAt?: number;
}

export async function compete(engine: Engine, { contest, method, python, collectAt }: Order): Promise<Outcome> {
  const arena = await Arena.open(engine, contest);
  if (method === 'grid') return { standings: await searchGrid(arena) };
  if (method === 'tpe') return { standings: await searchTpe(arena, python) };
  return searchWith(arena, method, collectAt);
}
