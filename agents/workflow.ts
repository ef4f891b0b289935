import type { StopReason } from '../core/result/schema.js';
import { TASK_QUEUES } from '../core/run/temporal-names.js';
import { range } from '../core/util/arrays.js';
import { together } from '../core/util/together.js';
import { callerOf } from '../workflows/activities.js';
import {
  type ChildInput,
  type OpenRun,
  type RunEnding,
  type RunInput,
  RunLink,
  runChild,
  runLifecycle,
} from '../workflows/lifecycle/index.js';
import { evolveToEnd, type SearchInput } from '../workflows/search-loop.js';
import type { AdaptationActivities, AgentActivities } from './activities/index.js';

const activity = callerOf<AgentActivities>(TASK_QUEUES.evaluate);
const adaptation = callerOf<AdaptationActivities>(TASK_QUEUES.train);

interface RoundInput extends ChildInput {
  round: number;
  adapts: boolean;
}

interface RoundResult {
  search: SearchResult;
  /** Why the first agent does not adapt after this search. */
  stop?: StopReason;
  /** Whether its adaptation is kept, if it made one. */
  kept?: boolean;
}

interface SearchResult {
  generations: number;
  finalists: number;
}

/** Surveys agents on random tasks, evolves a benchmark for them, and lets the first adapt to it if the config asks. */
export function agentRun(input: RunInput = {}): Promise<RunEnding> {
  return runLifecycle(input, { outline });
}

async function outline(run: OpenRun): Promise<void> {
  const { adapts } = await run.prepare(() => activity('Greet the agents').greetAgents(run.id));

  // All of this is done before a trainer can change an agent.
  await run.stage('survey', { progress: { phase: 'prepare' }, isFinal: () => true }, async () => {
    await activity('Survey the agents on random tasks').surveyAgents(run.id);
    await activity('Map where they succeed, and check the maps').mapCapabilities(run.id);
    if (adapts) await adaptation('Check that the first agent can adapt').checkAdaptation(run.id);
  });

  let rounds = 1;
  while ((await runRound(run, rounds, adapts)).kept !== undefined) rounds++;

  if (rounds > 1) {
    await run.stage('evaluation', { progress: { phase: 'evaluate' } }, () =>
      activity('Survey the adapted agent').surveyAdapted(run.id),
    );
  }
}

function runRound(run: OpenRun, round: number, adapts: boolean): Promise<RoundResult> {
  return run.child(
    agentRound,
    {
      name: `round-${round}`,
      summary: `Round ${round}`,
      progress: { phase: 'search', round },
      isFinal: ({ kept }) => kept !== undefined,
    },
    { round, adapts },
  );
}

/** One search, then one adaptation to what it found. A run's last round has the search alone. */
export function agentRound(input: RoundInput): Promise<RoundResult> {
  const { runId, round } = input;
  return RunLink.during(input, async (run) => {
    const search = await run.stage('search', async () => {
      const position = await activity(`Begin round ${round}`).beginVariantSearch(runId, round);
      const label = { name: `${position.search}/search`, summary: `Search of round ${round}` };
      return runChild(agentSearch, label, { runId, round, position, purpose: 'round' });
    });
    if (!input.adapts) return { search };

    const decide = (): Promise<StopReason | null> => activity('Decide whether to adapt').decideAdaptation(runId, round);
    const stop = await run.stage('decision', decide, (reason) => reason === null);
    if (stop) return { search, stop };
    run.show({ phase: 'train', round });
    await adaptation(`Adapt the first agent to the challenges of round ${round}`).adaptAgent(runId, round);
    return { search, kept: await activity('Keep or roll back the adaptation').judgeAdaptation(runId, round) };
  });
}

/** Evolves variants on the search's tasks, picks the finalists, and confirms them on fresh tasks. */
export function agentSearch(input: SearchInput & { round: number }): Promise<SearchResult> {
  const { runId, round } = input;
  return RunLink.during(input, async (run) => {
    const { generation } = await evolveToEnd(run, input, ({ generation }) =>
      activity(`Evolve from generation ${generation + 1}`).evolveVariants(runId, round),
    );
    const finalists = await activity('Choose the finalists').chooseVariants(runId, round);
    await together(
      range(finalists).map((place) =>
        activity(`Confirm challenge ${place + 1} on fresh tasks`).confirmVariant(runId, round, place),
      ),
    );
    return { generations: generation, finalists };
  });
}
