import { searchNames } from '../../core/run/search-names.js';
import type { StoredModel } from '../../core/samples/target.js';
import type { SearchState } from '../../core/search/scheduler.js';
import type { Database } from '../../db/database.js';
import { kinds } from '../../db/kinds.js';
import { StoredResults } from '../../db/results.js';
import { findSearch, historyOf } from '../../db/searches.js';
import { type CommonRecord, readSnapshot, type SearchProgress } from '../../report/run-facts.js';
import { type Spending, spendingOf } from '../db/episodes.js';
import { agentKinds, type Confirmation, type Judgement } from '../db/kinds.js';
import type { TaskResult } from '../episodes/results.js';
import { type CapabilityMap, challengeSchema, type ProposalResult, type TypicalFailure } from '../result.js';
import type { SentTemperature, Solver } from '../solvers/solver.js';

interface RoundRecord {
  search: SearchProgress;
  candidates: SearchState['candidates'];
  proposals: ProposalResult[];
  /** The challenges that have a scored task, and that nobody has rejected. */
  collection: Confirmation[];
}

/** Everything that is stored about a run of agents, as of one moment. */
export interface AgentRecord extends CommonRecord {
  versions: Record<string, string>;
  /** What the user's models really get, in their order. */
  temperatures: SentTemperature[];
  survey: { rows: TaskResult[]; failures: TypicalFailure[] } | null;
  mapped: { maps: CapabilityMap[]; episodes: number } | null;
  rounds: RoundRecord[];
  judgements: Judgement[];
  adapted: { stored: StoredModel; solver: Solver; rows: TaskResult[] } | null;
  spending: Spending[];
}

async function readRounds(db: Database, runId: string, rejected: Set<string>): Promise<RoundRecord[]> {
  const results = new StoredResults(db, runId);
  const rounds: RoundRecord[] = [];
  for (let round = 1; ; round++) {
    const name = searchNames.round(round);
    const search = await findSearch(db, runId, name);
    if (!search) return rounds;
    const confirmations = await results.series((place) => agentKinds.confirmation(name, place), 0);
    rounds.push({
      search: {
        queries: search.queries,
        seconds: search.seconds,
        history: await historyOf(db, runId, name),
        confirmations,
      },
      candidates: search.state.candidates,
      proposals: (await results.series((generation) => agentKinds.rewards(round, generation), 1)).flat(),
      collection: confirmations
        .filter(({ challenge }) => challenge.validShare > 0 && !rejected.has(challenge.id))
        // Parsing drops the further fields that a stored challenge may have.
        .map((each) => ({ ...each, challenge: challengeSchema.parse(each.challenge) })),
    });
  }
}

export function readAgentRecord(db: Database, runId: string): Promise<AgentRecord> {
  return readSnapshot(db, runId, async (tx, rejected) => {
    const results = new StoredResults(tx, runId);
    const [checked, rounds] = [await results.get(agentKinds.checked), await readRounds(tx, runId, rejected)];
    return {
      versions: checked?.versions ?? {},
      temperatures: checked?.temperatures ?? [],
      survey: await results.get(agentKinds.survey),
      mapped: await results.get(agentKinds.maps),
      rounds,
      stoppedBy: (await results.get(kinds.roundStop(rounds.length)))?.reason ?? null,
      judgements: await results.series(agentKinds.judgement, 1),
      adapted: await results.get(agentKinds.adaptedSurvey),
      spending: await spendingOf(tx, runId),
    };
  });
}
