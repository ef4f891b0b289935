import { executeChild } from '@temporalio/workflow';
import type { SearchPosition } from '../activities/search.js';
import { range } from '../core/collections.js';
import { activity, together } from './activities.js';
import type { RunControl } from './control.js';
import { generation } from './generation.js';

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
    const next = position.generation + 1;
    position = await executeChild(generation, {
      workflowId: `${runId}/${name}/generation-${next}`,
      staticSummary: `Generation ${next} of the search ${name}`,
      args: [{ runId, search: name, generation: next }],
    });
    control.display.show({
      phase,
      generation: next,
      ...(phase === 'search' && { bestFlipRate: position.bestFlipRate ?? undefined }),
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
