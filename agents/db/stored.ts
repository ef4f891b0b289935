import type { StoredModel } from '../../core/samples/target.js';
import { type Confirmation as Base, key, stepKeys } from '../../db/steps.js';
import type { Adaptation } from '../adaptation/prompt.js';
import type { TaskResult } from '../episodes/results.js';
import type { CapabilityMap, ProposalResult, TypicalFailure } from '../result.js';
import type { Proposal } from '../search/challenger.js';
import type { Solver } from '../solvers/solver.js';

export interface Confirmation extends Base {
  rows: TaskResult[];
  failures: TypicalFailure[];
}

export interface Judgement {
  /** The one that the next round goes on with. */
  solver: Solver;
  kept: boolean;
  change: string;
  /** Its results on the first round's held-out tasks. */
  rows: TaskResult[];
  /** All that it had spent by then. */
  tokens: number;
}

/** The steps of a run that generates its tasks, beside those that it shares with other runs. */
export const agentKeys = {
  /** `temperatures` are those that the models really get, in their order; null for one that takes none. */
  checked: key<{ versions: Record<string, string>; temperatures?: (number | null)[] }>('tasks', 'checked'),
  survey: key<{ rows: TaskResult[]; failures: TypicalFailure[] }>('tasks', 'survey'),
  maps: key<{ maps: CapabilityMap[]; episodes: number }>('tasks', 'maps'),
  /** Of the token budget, as it stood when a stage began. */
  allowance: (stage: string) => key<{ tokens: number; spent: number }>('tasks', 'allowance', stage),
  lastGeneration: (search: string) => key<{ generation: number }>('tasks', 'last', search),
  proposals: (round: number, generation: number) => key<Proposal[]>('tasks', 'proposals', round, generation),
  rewards: (round: number, generation: number) => key<ProposalResult[]>('tasks', 'rewards', round, generation),
  confirmation: (search: string, place: number) => key<Confirmation>(stepKeys.confirmation(search, place)),
  adaptations: (round: number) => key<Adaptation[]>('tasks', 'adaptations', round),
  judgement: (round: number) => key<Judgement>('tasks', 'judgement', round),
  /** The survey again, with the last round's solver. */
  adaptedSurvey: key<{ stored: StoredModel; solver: Solver; rows: TaskResult[] }>('evaluation', 'survey'),
};
