import type { Hash, StoredModel } from '../../core/samples/target.js';
import { kinds } from '../../db/kinds.js';
import { manyOf, oneOf, type ResultKey } from '../../db/results.js';
import { budget, targets } from '../../db/sources.js';
import type { Adaptation } from '../adaptation/prompt.js';
import type { TaskResult } from '../episodes/results.js';
import type { AgentChallenge, CapabilityMap, ProposalResult, TypicalFailure } from '../result.js';
import type { Proposal } from '../search/challenger.js';
import type { Solver } from '../solvers/solver.js';

export interface Confirmation {
  challenge: AgentChallenge;
  rows: TaskResult[];
  /** Of own tasks: the same rows in each further trial. */
  repeats?: TaskResult[][];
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

/** What a run of agents stores, beside the kinds that it shares with other runs. */
export const agentKinds = {
  /** `temperatures` are those that the models really get, in their order; null for one that takes none. */
  checked: oneOf<{ versions: Record<string, string>; temperatures: (number | null)[] }>('agent-check', targets),
  /** The artifact with the run's `OwnTasks`. */
  ownTasks: oneOf<{ stored: Hash }>('agent-own-tasks', targets),
  survey: oneOf<Omit<Confirmation, 'challenge'>>('agent-survey', targets),
  maps: oneOf<{ maps: CapabilityMap[]; episodes: number }>('agent-maps', targets),
  /** Of the token budget, as it stood when a stage began. */
  allowance: manyOf<{ tokens: number; spent: number }, [stage: string]>('agent-allowance', targets),
  lastGeneration: manyOf<{ generation: number }, [search: string]>('agent-last-generation', targets),
  proposals: manyOf<Proposal[], [round: number, generation: number]>('agent-proposals', targets),
  rewards: manyOf<ProposalResult[], [round: number, generation: number]>('agent-rewards', targets),
  // These two are under the common kinds' keys: a change to a run counts its rounds, and a review reads `challenge`.
  roundStart: (round: number): ResultKey<object> => kinds.roundStart(round),
  confirmation: (search: string, place: number): ResultKey<Confirmation> => ({
    ...kinds.confirmation(search, place),
    value: undefined,
  }),
  adaptations: manyOf<Adaptation[], [round: number]>('agent-adaptations', targets),
  judgement: manyOf<Judgement, [round: number]>('agent-judgement', targets),
  /** The survey again, with the last round's solver. */
  adaptedSurvey: oneOf<{ stored: StoredModel; solver: Solver; rows: TaskResult[] }>('agent-adapted-survey', budget),
};
