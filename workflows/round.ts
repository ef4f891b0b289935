import { condition, setHandler } from '@temporalio/workflow';
import type { Swap } from '../activities/round/index.js';
import type { StopReason } from '../core/result/schema.js';
import { range } from '../core/util/arrays.js';
import { together } from '../core/util/together.js';
import { activity, training } from './activities.js';
import { type ChildInput, RunLink, reviewedSignal } from './lifecycle/index.js';
import { runSearch, type SearchResult } from './search.js';

export interface RoundInput extends ChildInput {
  round: number;
  /** A model of the user's to go on with. */
  swap: Swap | null;
  review: boolean;
  perSample: boolean;
  randomControl: boolean;
  retrain: boolean;
}

export interface RoundResult {
  search: SearchResult;
  /** Why hardening ends with this search. */
  stop?: StopReason;
  /** A model that cost too much clean accuracy is not kept. */
  retraining?: { kept: boolean; cleanDrop: number };
}

/** One search, then one retraining against what it found. A run's last round has the search alone. */
export function round(input: RoundInput): Promise<RoundResult> {
  const { runId, round, swap } = input;
  return RunLink.during(input, async (run) => {
    const search = await run.stage('search', async () => {
      const { swapId, ...position } = await activity(`Begin round ${round}`).beginRound(runId, round, swap);
      if (swap && swap.id === swapId) run.report({ usedSwap: swapId });
      return runSearch(`Search of round ${round}`, { runId, position, purpose: 'round' });
    });
    if (input.review) await run.stage('review', () => awaitReview(run, input));
    if (input.perSample) await run.stage('per-sample', () => searchEachSample(runId));
    if (input.randomControl) await run.stage('control', () => searchAtRandom(run, runId));
    if (!input.retrain) return { search };

    const decide = (): Promise<StopReason | null> => activity('Decide whether to retrain').decideStop(runId, round);
    const stop = await run.stage('decision', decide, (reason) => reason === null);
    if (stop) return { search, stop };
    run.show({ phase: 'train', round });
    await training(`Retrain against the challenges of round ${round}`).train(runId, 'hardened', round);
    return { search, retraining: await activity(`Keep or roll back round ${round}`).judgeRound(runId, round) };
  });
}

async function awaitReview(run: RunLink, { runId, round }: RoundInput): Promise<void> {
  let decisions = 0;
  setHandler(reviewedSignal, () => void decisions++);
  for (;;) {
    const seen = decisions;
    const wait = await activity(`Look for undecided challenges of round ${round}`).reviewWait(runId, round);
    if (wait === 0) return;
    run.show({ phase: 'review' });
    await condition(() => decisions > seen, wait, { summary: 'Time allowed for the review' });
  }
}

/** Looks for a flip of each held-out sample, starting from the search's recipes. */
async function searchEachSample(runId: string): Promise<void> {
  const shards = await activity('Choose the samples to search').planPerSample(runId);
  await together(
    range(shards).map((shard) =>
      activity(`Search each sample, shard ${shard + 1} of ${shards}`).searchSampleShard(runId, shard),
    ),
  );
}

async function searchAtRandom(run: RunLink, runId: string): Promise<SearchResult> {
  run.show({ phase: 'controls' });
  const position = await activity('Begin the random control').beginControl(runId);
  return runSearch('Random search, as a control', { runId, position, purpose: 'control' });
}
