import type { Note } from '../../core/run/run.js';
import { mean } from '../../core/statistics/index.js';
import { sum } from '../../core/util/arrays.js';
import { hashOf } from '../../core/util/hash.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import { runFactsOf } from '../../report/run-facts.js';
import { agentConfigOf } from '../config.js';
import { isFailure, rateOrBound, type TaskResult } from '../episodes/results.js';
import type { AgentResult, Usage } from '../result.js';
import { describeSolver } from '../solvers/solver.js';
import { describeUnscored } from '../statistics/unscored.js';
import { findingsOf } from './findings.js';
import { checkLimits } from './limits.js';
import type { AgentRecord } from './record.js';
import { type Participant, participantsOf } from './record.js';
import { summaryOf } from './verdict.js';

const WORRYING_SHARE = 0.05;

async function modelResult(
  { name, group, solver, stored, survey, column }: Participant,
  { checked }: AgentRecord,
  store: ArtifactStore,
): Promise<AgentResult['models'][number]> {
  const clean = rateOrBound(survey, column, ({ solved }) => solved);
  return {
    name,
    group,
    file: await store.modelPath(stored),
    sha256: stored.files[stored.main],
    preprocessing: { description: describeSolver(solver, checked?.temperatures[column]) },
    cleanAccuracy: clean?.value ?? null,
    clean,
  };
}

export function unscoredWarning(usage: Usage): Note[] {
  const isWorrying = sum(Object.values(usage.unscored)) > WORRYING_SHARE * usage.episodes;
  return isWorrying ? [{ level: 'warning', text: describeUnscored(usage) }] : [];
}

/** Covers the variants and what was solved, and no floating-point score, token count, time or id. */
function digestOf({ rounds, survey, mapped, judgements, adapted }: AgentRecord): string {
  const marks = (rows: TaskResult[] = []): string[] =>
    rows.map(({ played }) => played.map(({ score, solved }) => (score === null ? '-' : Number(solved))).join(''));
  return hashOf({
    surveys: [marks(survey?.rows), marks(adapted?.rows)],
    maps: mapped?.maps.map(({ targets }) => targets.map(({ above, below }) => [above?.count, below?.count])),
    rounds: rounds.map(({ search, collection }) => ({
      history: search.history.map(({ queries, bestRecipe, niches }) => [queries, bestRecipe, niches]),
      challenges: collection.map(({ challenge, rows }) => [challenge.recipe, marks(rows)]),
    })),
    judgements: judgements.map(({ kept, rows }) => [kept, marks(rows)]),
  });
}

function costOf({ rounds, survey, mapped, judgements, adapted }: AgentRecord): AgentResult['cost'] {
  const episodesIn = (parts: ({ rows: TaskResult[]; repeats?: TaskResult[][] } | null)[]): number =>
    sum(
      parts.flatMap((part) => [part?.rows ?? [], ...(part?.repeats ?? [])].flat()).map(({ played }) => played.length),
    );
  return {
    queries: {
      clean: episodesIn([survey, adapted]),
      search: sum(rounds.map(({ search }) => search.queries)),
      confirmation: episodesIn(rounds.flatMap(({ collection }) => collection)),
      evaluation: (mapped?.episodes ?? 0) + episodesIn(judgements),
    },
    searchSeconds: sum(rounds.map(({ search }) => search.seconds)),
  };
}

/** A run's result so far: complete for a finished run, and whatever is settled for any other. */
export async function agentResultOf(record: AgentRecord, store: ArtifactStore): Promise<AgentResult> {
  const { rounds } = record;
  const config = agentConfigOf(record.run.request.config);
  const [participants, collection] = [participantsOf(record), rounds[0]?.collection ?? []];
  const [facts, tasks] = [runFactsOf(record), findingsOf(config, record, participants)];
  const failures = collection.flatMap(({ rows }) => rows).filter(({ played }) => played.some(isFailure)).length;
  const figures = {
    ...facts,
    digest: digestOf(record),
    models: await Promise.all(participants.map((each) => modelResult(each, record, store))),
    challenges: collection.map(({ challenge }) => challenge),
    rounds: (config.harden ? rounds : []).map(({ search, collection }, place) => ({
      round: place + 1,
      generations: search.history.length,
      queries: search.queries,
      challenges: collection.map(({ challenge }) => challenge),
    })),
    benchmark: {
      difficulty: mean(collection.map(({ challenge }) => challenge.flipRate)),
      distinctFailures: failures,
      queriesPerFailure: failures > 0 ? rounds[0].search.queries / failures : null,
    },
    cost: costOf(record),
    notes: [...facts.notes, ...tasks.usage.flatMap(unscoredWarning)],
    versions: record.checked?.versions ?? {},
    tasks,
  };
  return { ...figures, verdict: { ...checkLimits(config, record), summary: summaryOf(figures) } };
}
