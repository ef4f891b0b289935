import { searchNames } from '../../core/run/search-names.js';
import type { StoredModel } from '../../core/samples/target.js';
import type { SearchState } from '../../core/search/scheduler.js';
import type { Database } from '../../db/database.js';
import { kinds } from '../../db/kinds.js';
import { type ResultKey, StoredResults } from '../../db/results.js';
import { findSearch, historyOf } from '../../db/searches.js';
import { type CommonRecord, readSnapshot, type SearchProgress } from '../../report/run-facts.js';
import { agentConfigOf } from '../config.js';
import { type Spending, spendingOf } from '../db/episodes.js';
import { agentKinds, type Confirmation, type Judgement } from '../db/kinds.js';
import type { TaskResult } from '../episodes/results.js';
import { challengeSchema, type ProposalResult } from '../result.js';
import { type Solver, solverOf } from '../solvers/solver.js';

type Kinds = typeof agentKinds;
type Stored<Kind extends keyof Kinds> = Kinds[Kind] extends ResultKey<infer T> ? T | null : never;

interface RoundRecord {
  search: SearchProgress;
  candidates: SearchState['candidates'];
  proposals: ProposalResult[];
  /** The challenges that nobody has rejected. */
  unrejected: Confirmation[];
  /** Those of them that have a scored task. */
  collection: Confirmation[];
}

/** Everything that is stored about a run of agents, as of one moment. */
export interface AgentRecord extends CommonRecord {
  checked: Stored<'checked'>;
  survey: Stored<'survey'>;
  mapped: Stored<'maps'>;
  rounds: RoundRecord[];
  judgements: Judgement[];
  adapted: Stored<'adaptedSurvey'>;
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
    const unrejected = confirmations.filter(({ challenge }) => !rejected.has(challenge.id));
    rounds.push({
      search: {
        queries: search.queries,
        seconds: search.seconds,
        history: await historyOf(db, runId, name),
        confirmations,
      },
      candidates: search.state.candidates,
      proposals: (await results.series((generation) => agentKinds.rewards(round, generation), 1)).flat(),
      unrejected,
      collection: unrejected
        .filter(({ challenge }) => challenge.validShare > 0)
        // Parsing drops the further fields that a stored challenge may have.
        .map((each) => ({ ...each, challenge: challengeSchema.parse(each.challenge) })),
    });
  }
}

export function readAgentRecord(db: Database, runId: string): Promise<AgentRecord> {
  return readSnapshot(db, runId, async (tx, rejected) => {
    const results = new StoredResults(tx, runId);
    const rounds = await readRounds(tx, runId, rejected);
    return {
      checked: await results.get(agentKinds.checked),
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

/** A model of the result, with its column in the survey and in the challenges' rows. */
export interface Participant {
  name: string;
  group: 'original' | 'hardened';
  solver: Solver;
  stored: StoredModel;
  survey: TaskResult[];
  evolved: TaskResult[];
  column: number;
}

/** The user's agents once the survey is done, and then the adapted solver. */
export function participantsOf({ run: { request }, rounds, survey, adapted, judgements }: AgentRecord): Participant[] {
  if (!survey) return [];
  const evolved = rounds[0]?.collection.flatMap(({ rows }) => rows) ?? [];
  const originals = agentConfigOf(request.config).models.map((model, column): Participant => {
    const { name, stored } = request.models[column];
    return { name, solver: solverOf(model), stored, group: 'original', survey: survey.rows, evolved, column };
  });
  if (!adapted) return originals;
  const { solver, stored, rows } = adapted;
  const held = judgements.at(-1)?.rows ?? [];
  return [
    ...originals,
    { name: `${solver.name}-hardened`, solver, stored, group: 'hardened', survey: rows, evolved: held, column: 0 },
  ];
}
