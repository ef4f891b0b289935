import type { StoredModel } from '../../core/samples/target.js';
import type { SearchState } from '../../core/search/search.js';
import type { Database } from '../../db/database.js';
import { findSearch, searchNames } from '../../db/searches.js';
import { Steps } from '../../db/steps.js';
import type { SearchRecord } from '../../report/record.js';
import { type Spending, spendingOf } from '../db/episodes.js';
import { type Judgement, type TaskConfirmation, taskKeys } from '../db/steps.js';
import type { Row } from '../sheet.js';
import type { SentTemperature, Solver } from '../solver.js';
import type { CapabilityMap, ProposalResult, TypicalFailure } from '../statistics/findings.js';

/** What is stored of a run that generates its tasks, beside what all runs have. */
export interface TaskRecord {
  versions: Record<string, string>;
  /** What the user's models really get, in their order. */
  temperatures: SentTemperature[];
  survey: { rows: Row[]; failures: TypicalFailure[] } | null;
  mapped: { maps: CapabilityMap[]; episodes: number } | null;
  /** Of the first round. */
  candidates: SearchState['candidates'];
  proposals: ProposalResult[];
  judgements: Judgement[];
  adapted: { stored: StoredModel; solver: Solver; rows: Row[] } | null;
  spending: Spending[];
}

export async function readTaskRecord(db: Database, runId: string, rounds: number): Promise<TaskRecord> {
  const steps = new Steps(db, runId);
  const proposals: ProposalResult[] = [];
  for (let round = 1; round <= rounds; round++)
    proposals.push(...(await steps.series((generation) => taskKeys.rewards(round, generation), 1)).flat());
  const checked = await steps.get(taskKeys.checked);
  return {
    versions: checked?.versions ?? {},
    temperatures: checked?.temperatures ?? [],
    survey: await steps.get(taskKeys.survey),
    mapped: await steps.get(taskKeys.maps),
    candidates: (await findSearch(db, runId, searchNames.round(1)))?.state.candidates ?? [],
    proposals,
    judgements: await steps.series(taskKeys.judgement, 1),
    adapted: await steps.get(taskKeys.adaptedSurvey),
    spending: await spendingOf(db, runId),
  };
}

/** A search's challenges. One that has no scored task, for want of tokens or of replies, is not confirmed. */
export function collectionOf(search: SearchRecord | undefined): TaskConfirmation[] {
  return ((search?.collection ?? []) as TaskConfirmation[]).filter(({ challenge }) => challenge.validShare > 0);
}
