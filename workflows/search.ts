import type { SearchPosition } from '../activities/search/begin.js';
import { range } from '../core/util/arrays.js';
import { together } from '../core/util/together.js';
import { activity } from './activities.js';
import { generation } from './generation.js';
import { RunLink, runChild } from './lifecycle/index.js';
import { evolveToEnd, type SearchInput } from './search-loop.js';

export interface SearchResult {
  generations: number;
  /** On the search split; null if the generations were all stored already. */
  bestFlipRate: number | null;
  finalists: number;
}

/** How many finalists are confirmed. Those of a fresh search meet every model later in the evaluation. */
const CONFIRMED = { round: Infinity, control: 1, fresh: 0 };

/** Evolves recipes on the search split, picks the finalists, and confirms them on held-out samples. */
export function search(input: SearchInput): Promise<SearchResult> {
  const { runId, purpose } = input;
  return RunLink.during(input, async (run) => {
    const { search, generation, bestFlipRate } = await evolveToEnd(run, input, (position) => advance(runId, position));
    const finalists = await activity('Prune and rank the finalists').chooseFinalists(runId, search);
    await together(
      range(Math.min(finalists, CONFIRMED[purpose])).map((place) =>
        activity(`Confirm challenge ${place + 1} on held-out samples`).confirmFinalist(runId, search, place),
      ),
    );
    return { generations: generation, bestFlipRate, finalists };
  });
}

/** Small generations run back to back on one worker. A large one is a child, with shards on all workers. */
function advance(runId: string, { search, generation: done, shards }: SearchPosition): Promise<SearchPosition> {
  const next = done + 1;
  if (shards === 0) return activity(`Evolve from generation ${next}`).evolve(runId, search);
  const label = { name: `${search}/generation-${next}`, summary: `Generation ${next}` };
  return runChild(generation, label, { runId, search, generation: next, shards });
}

export function runSearch(summary: string, input: SearchInput): Promise<SearchResult> {
  return runChild(search, { name: `${input.position.search}/search`, summary }, input);
}
