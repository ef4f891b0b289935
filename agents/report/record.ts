import { searchNames } from '../../core/run/search-names.js';
import type { StoredModel } from '../../core/samples/target.js';
import type { SearchState } from '../../core/search/search.js';
import type { Database } from '../../db/database.js';
import { StoredResults } from '../../db/results.js';
import { findSearch } from '../../db/searches.js';
import type { SearchRecord } from '../../report/record.js';
import { type Spending, spendingOf } from '../db/episodes.js';
import { agentKinds, type Confirmation, type Judgement } from '../db/kinds.js';
import type { TaskResult } from '../episodes/results.js';
import type { CapabilityMap, ProposalResult, TypicalFailure } from '../result.js';
import type { SentTemperature, Solver } from '../solvers/solver.js';

/** What is stored of a run that generates its tasks, beside what all runs have. */
export interface AgentRecord {
  versions: Record<string, string>;
  /** What the user's models really get, in their order. */
  temperatures: SentTemperature[];
  survey: { rows: TaskResult[]; failures: TypicalFailure[] } | null;
  mapped: { maps: CapabilityMap[]; episodes: number } | null;
  /** Of the first round. */
  candidates: SearchState['candidates'];
  proposals: ProposalResult[];
  judgements: Judgement[];
  adapted: { stored: StoredModel; solver: Solver; rows: TaskResult[] } | null;
  spending: Spending[];
}

export async function readTaskRecord(db: Database, runId: string, rounds: number): Promise<AgentRecord> {
  const results = new StoredResults(db, runId);
  const proposals: ProposalResult[] = [];
  for (let round = 1; round <= rounds; round++)
    proposals.push(...(await results.series((generation) => agentKinds.rewards(round, generation), 1)).flat());
  const checked = await results.get(agentKinds.checked);
  return {
    versions: checked?.versions ?? {},
    temperatures: checked?.temperatures ?? [],
    survey: await results.get(agentKinds.survey),
    mapped: await results.get(agentKinds.maps),
    candidates: (await findSearch(db, runId, searchNames.round(1)))?.state.candidates ?? [],
    proposals,
    judgements: await results.series(agentKinds.judgement, 1),
    adapted: await results.get(agentKinds.adaptedSurvey),
    spending: await spendingOf(db, runId),
  };
}

/** A search's challenges. One that has no scored task, for want of tokens or of replies, is not confirmed. */
export function collectionOf(search: SearchRecord | undefined): Confirmation[] {
  return ((search?.collection ?? []) as Confirmation[]).filter(({ challenge }) => challenge.validShare > 0);
}
