import type { SearchPosition } from '../activities/search/begin.js';
import { type ShownProgress, showDetails } from './lifecycle/display.js';
import type { ChildInput, RunLink } from './lifecycle/index.js';

export interface SearchInput extends ChildInput {
  /** A round's own search, the random control of the first one, or a fresh search of the final evaluation. */
  purpose: 'round' | 'control' | 'fresh';
  position: SearchPosition;
}

const PHASES = { round: 'search', control: 'controls', fresh: 'evaluate' };
/** Each report adds to the run's history, so one is sent only when the generation has grown by this factor. */
const REPORT_GROWTH = 1.02;

function progressOf({ purpose }: SearchInput, { generation, finished, bestFlipRate }: SearchPosition): ShownProgress {
  if (purpose !== 'round') return { phase: PHASES[purpose], generation };
  return { phase: finished ? 'confirm' : PHASES.round, generation, ...(bestFlipRate !== null && { bestFlipRate }) };
}

/** Calls `advance` until the search is finished. It shows the progress, and continues as new when the history is long. */
export async function evolveToEnd(
  run: RunLink,
  input: SearchInput,
  advance: (position: SearchPosition) => Promise<SearchPosition>,
): Promise<SearchPosition> {
  let { position } = input;
  let reported = position.generation;
  while (!position.finished) {
    const done = position.generation;
    position = await advance(position);
    if (position.generation === done) continue;
    showDetails(progressOf(input, position));
    if (position.finished || position.generation >= reported * REPORT_GROWTH) {
      run.report({ progress: progressOf(input, position) });
      reported = position.generation;
    }
    const next: SearchInput = { ...input, position };
    await run.boundHistory(next);
  }
  return position;
}
