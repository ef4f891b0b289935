import { executeChild } from '@temporalio/workflow';
import type { SearchPosition } from '../activities/search.js';
import { range } from '../core/util/arrays.js';
import { together } from '../core/util/together.js';
import { activity } from './activities.js';
import type { RunControl } from './control.js';
import { generation } from './generation.js';

/** A stretch of small generations on one worker, or one large generation on all of them. */
function advance(runId: string, { search, generation: done, shards }: SearchPosition): Promise<SearchPosition> {
  const next = done + 1;
  if (shards === 0) return activity(`Evolve ${search} from generation ${next}`).evolve(runId, search);
  return executeChild(generation, {
    workflowId: `${runId}/${search}/generation-${next}`,
    staticSummary: `Generation ${next} of the search ${search}`,
    args: [{ runId, search, generation: next, shards }],
  });
}

/** Runs a search's remaining generations, then confirms its first `confirmed` finalists on held-out samples. */
export async function search(
  control: RunControl,
  phase: string,
  start: SearchPosition,
  confirmed: number,
): Promise<void> {
  const { runId } = control;
  const name = start.search;
  control.display.show({ phase, generation: start.generation });
  for (let position = start; !position.finished; ) {
    const done = position.generation;
    position = await advance(runId, position);
    if (position.generation === done) continue;
    const { bestFlipRate } = position;
    control.display.show({
      phase,
      generation: position.generation,
      ...(phase === 'search' && bestFlipRate !== null && { bestFlipRate }),
    });
    control.boundHistory();
  }
  if (phase === 'search') control.display.show({ phase: 'confirm' });
  const finalists = await activity(`Prune and rank the finalists of ${name}`).chooseFinalists(runId, name);
  await together(
    range(Math.min(finalists, confirmed)).map((place) =>
      activity(`Confirm challenge ${place + 1} of ${name} on held-out samples`).confirmFinalist(runId, name, place),
    ),
  );
}
