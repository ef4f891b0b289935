import type { Lab } from '../../activities/jobs/lab.js';
import type { SearchConfig } from '../../core/config.js';
import { Arena, type Contest, type Standing } from './arena.js';
import { searchGrid } from './grid.js';
import { type Collected, searchWith } from './product.js';
import { searchTpe } from './tpe.js';

export type Method = { settings: Partial<SearchConfig>; collectAt?: number } | { python: string } | 'grid';

export interface Outcome {
  standings: Standing[];
  collected?: Collected;
}

export async function compete(lab: Lab, { contest, method }: { contest: Contest; method: Method }): Promise<Outcome> {
  const arena = await Arena.open(lab, contest);
  if (method === 'grid') return { standings: await searchGrid(arena) };
  if ('python' in method) return { standings: await searchTpe(arena, method.python) };
  return searchWith(arena, method.settings, method.collectAt);
}
