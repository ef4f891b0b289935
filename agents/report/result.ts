import type { ModelResult, RunResult } from '../../core/result/schema.js';
import { NO_VERDICT } from '../../core/result/sign-off.js';
import type { Note } from '../../core/run/run.js';
import type { StoredModel } from '../../core/samples/target.js';
import { mean } from '../../core/statistics/index.js';
import { sum } from '../../core/util/arrays.js';
import { hashOf } from '../../core/util/hash.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import type { RunRecord } from '../../report/record.js';
import { runFactsOf } from '../../report/run-facts.js';
import { NO_WORST_CASE } from '../../report/worst-case.js';
import { agentConfigOf } from '../config.js';
import { isFailure, rateOrBound, type TaskResult } from '../episodes/results.js';
import type { Usage } from '../result.js';
import { describeSolver, type Solver, solverOf } from '../solvers/solver.js';
import { describeUnscored } from '../statistics/unscored.js';
import { findingsOf, type Participant } from './findings.js';
import { type AgentRecord, collectionOf } from './record.js';
import { taskVerdict } from './verdict.js';

export interface RunEntrant extends Participant {
  solver: Solver;
  stored: StoredModel;
  group: ModelResult['group'];
}

const WORRYING_SHARE = 0.05;

/** The user's agents once the survey is done, and then the adapted solver. */
export function participantsOf(
  { run: { request }, rounds }: RunRecord,
  { survey, adapted, judgements }: AgentRecord,
): RunEntrant[] {
  if (!survey) return [];
  const evolved = collectionOf(rounds[0]?.search).flatMap(({ rows }) => rows);
  const originals = agentConfigOf(request.config).models.map((model, column): RunEntrant => {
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

async function modelResult(
  { name, group, solver, stored, survey, column }: RunEntrant,
  { temperatures }: AgentRecord,
  store: ArtifactStore,
): Promise<ModelResult> {
  const clean = rateOrBound(survey, column, ({ solved }) => solved);
  return {
    name,
    group,
    file: await store.modelPath(stored),
    sha256: stored.files[stored.main],
    preprocessing: { description: describeSolver(solver, temperatures[column]), view: null, encoding: null },
    scores: null,
    classNames: [],
    cleanAccuracy: clean?.value ?? 0,
    clean,
    metrics: {},
    ...NO_WORST_CASE,
    measures: [],
    freshFlipRate: null,
    corruptionAccuracy: null,
    evaluation: null,
    training: null,
  };
}

export function unscoredWarning(usage: Usage): Note[] {
  const isWorrying = sum(Object.values(usage.unscored)) > WORRYING_SHARE * usage.episodes;
  return isWorrying ? [{ level: 'warning', text: describeUnscored(usage) }] : [];
}

/** Covers the variants and what was solved, and no floating-point score, token count, time or id. */
function digestOf({ rounds }: RunRecord, { survey, mapped, judgements, adapted }: AgentRecord): string {
  const marks = (rows: TaskResult[] = []): string[] =>
    rows.map(({ played }) => played.map(({ score, solved }) => (score === null ? '-' : Number(solved))).join(''));
  return hashOf({
    surveys: [marks(survey?.rows), marks(adapted?.rows)],
    maps: mapped?.maps.map(({ targets }) => targets.map(({ above, below }) => [above?.count, below?.count])),
    rounds: rounds.map(({ search }) => ({
      history: search.history.map(({ queries, bestRecipe, niches }) => [queries, bestRecipe, niches]),
      challenges: collectionOf(search).map(({ challenge, rows }) => [challenge.recipe, marks(rows)]),
    })),
    judgements: judgements.map(({ kept, rows }) => [kept, marks(rows)]),
  });
}

export async function taskResultOf(record: RunRecord, tasks: AgentRecord, store: ArtifactStore): Promise<RunResult> {
  const { rounds } = record;
  const config = agentConfigOf(record.run.request.config);
  const [participants, collection] = [participantsOf(record, tasks), collectionOf(rounds[0]?.search)];
  const findings = findingsOf(config, tasks, participants, collection);
  const facts = runFactsOf(record);
  const episodesIn = (rows: TaskResult[] = []): number => sum(rows.map(({ played }) => played.length));
  const failures = collection.flatMap(({ rows }) => rows).filter(({ played }) => played.some(isFailure)).length;
  const result: RunResult = {
    ...facts,
    verdict: NO_VERDICT,
    unlabelled: false,
    conditions: null,
    curves: [],
    digest: digestOf(record, tasks),
    data: null,
    models: await Promise.all(participants.map((participant) => modelResult(participant, tasks, store))),
    challenges: collection.map(({ challenge }) => challenge),
    perSample: [],
    control: null,
    rounds: (config.harden ? rounds : []).map(({ search }, place) => ({
      round: place + 1,
      swappedIn: null,
      generations: search.history.length,
      queries: search.queries,
      challenges: collectionOf(search).map(({ challenge }) => challenge),
      queriesToRegain: null,
      training: null,
    })),
    matrix: null,
    comparisons: [],
    fairness: null,
    benchmark: {
      difficulty: mean(collection.map(({ challenge }) => challenge.flipRate)),
      diversity: null,
      failureModes: null,
      distinctFailures: failures,
      queriesPerFailure: failures > 0 ? rounds[0].search.queries / failures : null,
    },
    cost: {
      queries: {
        clean: episodesIn(tasks.survey?.rows) + episodesIn(tasks.adapted?.rows),
        search: facts.queries,
        confirmation: episodesIn(rounds.flatMap(({ search }) => collectionOf(search).flatMap(({ rows }) => rows))),
        evaluation: (tasks.mapped?.episodes ?? 0) + episodesIn(tasks.judgements.flatMap(({ rows }) => rows)),
      },
      searchSeconds: sum(rounds.map(({ search }) => search.seconds)),
    },
    notes: [...facts.notes, ...findings.usage.flatMap(unscoredWarning)],
    versions: tasks.versions,
    tasks: findings,
  };
  return { ...result, verdict: { ...NO_VERDICT, summary: taskVerdict(result, findings) } };
}
