import { isMeasured } from '../../core/recipes/gate.js';
import { recipeId } from '../../core/recipes/recipe.js';
import type { Measure } from '../../core/result/schema.js';
import { archiveScore, type Candidate, objectiveOf as meritOf } from '../../core/search/candidate.js';
import { bootstrapMean, type Estimate, mean, rate } from '../../core/statistics/index.js';
import { groupBy, range, ranked, sum, uniqueBy } from '../../core/util/arrays.js';
import { type AgentConfig, hasOwnTasks } from '../config.js';
import type { Confirmation } from '../db/kinds.js';
import { isMeasuredOn, scoredOf, scoresOf, successOf, type TaskResult } from '../episodes/results.js';
import { familyNamed } from '../families/index.js';
import { TaskSpace, taskId } from '../families/task-space.js';
import { OWN_FAMILY } from '../own-tasks/task.js';
import type { Findings, Standing, Usage } from '../result.js';
import { objectiveOf } from '../search/scoring.js';
import {
  diagnosticity,
  differences,
  present,
  type Scores,
  separation,
  tasksToSeparate,
} from '../statistics/diagnosticity.js';
import { selfImprovement } from '../statistics/improvement.js';
import { meanScore } from '../statistics/kernel.js';
import type { AgentRecord, Participant } from './record.js';
import { reliabilityOf } from './reliability.js';

const MOST_VARIANTS = 500;

/** Null if most episodes are unscored, since those that are left may be the easy ones. */
function estimateOf(scores: Scores): Estimate | null {
  const scored = present(scores);
  return isMeasured(rate(scored.length, scores.length)) ? meanScore(mean(scored) ?? 0, scored.length) : null;
}

function measuresOf(rows: TaskResult[], column: number, seed: number): Measure[] {
  const values = scoredOf(rows, column).flatMap(({ measures = {} }) => Object.entries(measures));
  return [...groupBy(values, ([name]) => name)].flatMap(([name, entries]) => {
    const known = present(entries.map(([, value]) => value));
    const estimate = bootstrapMean(known, seed);
    return estimate ? [{ name, unit: 'number' as const, samples: known.length, ...estimate }] : [];
  });
}

function standingOf({ name, survey, evolved, column }: Participant, names: string[], seed: number): Standing {
  const families = names.map((family) => {
    const rows = survey.filter(({ spec }) => spec.family === family);
    const score = estimateOf(scoresOf(rows, column));
    return { family, score, solved: successOf(rows, column), measures: measuresOf(rows, column, seed) };
  });
  // A family without a score would otherwise drop out of the mean, and failing calls in a hard one would pay.
  const isWhole = families.every(({ score }) => score);
  const tasks = names.length ** 2 / sum(families.map(({ solved }) => 1 / (solved?.total ?? 1)));
  const score = isWhole ? meanScore(mean(families.map((each) => each.score?.value ?? 0)) ?? 0, tasks) : null;
  return { model: name, score, evolvedScore: estimateOf(scoresOf(evolved, column)), families };
}

function neighboursOf(bestFirst: Participant[], seed: number): Findings['neighbours'] {
  return bestFirst.slice(1).map((worse, place) => {
    const better = bestFirst[place];
    const gapOn = (tasks: 'survey' | 'evolved'): Findings['neighbours'][number]['survey'] => {
      const [a, b] = [better, worse].map((each) => scoresOf(each[tasks], each.column));
      const gaps = differences(a, b);
      const isKnown = gaps.length > 1 && [better, worse].every((each) => isMeasuredOn(each[tasks], each.column));
      return { difference: isKnown ? bootstrapMean(gaps, seed) : null, tasksNeeded: tasksToSeparate(a, b) };
    };
    return { better: better.name, worse: worse.name, survey: gapOn('survey'), evolved: gapOn('evolved') };
  });
}

function challengeFigures({ challenge, rows }: Confirmation): Findings['challenges'][number] {
  const scores = range(challenge.targets.length).map((target) => scoresOf(rows, target));
  const hasSeveral = scores.length > 1;
  return {
    id: challenge.id,
    scores: scores.map(estimateOf),
    diagnosticity: hasSeveral ? diagnosticity(scores) : null,
    separation: hasSeveral ? separation(scores) : null,
  };
}

function archiveOf(candidates: Candidate[], collection: Confirmation[]): Findings['archive'] {
  const unclaimed = new Set(collection.map(({ challenge }) => challenge.id));
  return ranked(candidates, archiveScore)
    .slice(0, MOST_VARIANTS)
    .map((candidate) => {
      const { id, parents, recipe, counts } = candidate;
      const [{ operator: family, parameters }] = recipe.steps;
      const challenge = unclaimed.delete(recipeId(recipe)) ? recipeId(recipe) : null;
      return { id, parents, family, parameters, tasks: counts.samples, merit: meritOf(candidate), challenge };
    });
}

function improvementOf({ judgements }: AgentRecord, frozen: TaskResult[], seed: number): Findings['improvement'] {
  const later = judgements.map(({ rows }) => {
    const scores = new Map(rows.map(({ spec, played }) => [taskId(spec), played[0].score]));
    return frozen.map(({ spec }) => scores.get(taskId(spec)) ?? null);
  });
  const scores = [scoresOf(frozen, 0), ...later];
  const rounds = [{ kept: true, change: 'as given', tokens: 0 }, ...judgements].map(
    ({ kept, change, tokens }, round) => ({
      round,
      score: estimateOf(scores[round]),
      kept,
      change,
      tokens,
    }),
  );
  return { coefficient: selfImprovement(scores, seed), rounds };
}

function usageOf({ spending }: AgentRecord): Usage[] {
  return [...groupBy(spending, ({ solver }) => solver)].map(([model, own]) => {
    const played = own.filter(({ outcome }) => outcome !== null);
    const unscored = played.filter(({ outcome }) => outcome !== 'scored');
    return {
      model,
      episodes: sum(played.map(({ episodes }) => episodes)),
      calls: sum(own.map(({ calls }) => calls)),
      tokens: sum(own.map(({ tokens }) => tokens)),
      unscored: Object.fromEntries(unscored.map(({ outcome, episodes }) => [outcome, episodes])),
    };
  });
}

export function findingsOf(config: AgentConfig, record: AgentRecord, participants: Participant[]): Findings {
  const { collection = [], candidates = [] } = record.rounds.at(0) ?? {};
  const { seed, tasks, budget } = config;
  const isOwn = hasOwnTasks(config);
  const names = isOwn ? [OWN_FAMILY] : new TaskSpace(tasks).operators.map(({ name }) => name);
  const standings = participants.map((participant) => standingOf(participant, names, seed));
  const scoreOf = (participant: Participant): number | undefined =>
    standings[participants.indexOf(participant)].score?.value;
  const contenders = participants.slice(0, config.models.length).filter((each) => scoreOf(each) !== undefined);
  const bestFirst = ranked(contenders, (each) => scoreOf(each) ?? 0);
  const failures = [...collection, record.survey].flatMap((each) => each?.failures ?? []);
  const usage = usageOf(record);
  return {
    isOwn,
    reliability: reliabilityOf(config, record),
    objective: objectiveOf(config),
    families: names.map((name) => {
      const chances = (record.survey?.rows ?? [])
        .filter(({ spec }) => spec.family === name)
        .map(({ chance }) => chance);
      if (isOwn) return { name, summary: 'Your own tasks, unchanged.', tasks: chances.length, chance: null };
      return { name, summary: familyNamed(name).summary, tasks: chances.length, chance: mean(chances) };
    }),
    standings,
    ranking: bestFirst.map(({ name }) => name),
    neighbours: neighboursOf(bestFirst, seed),
    challenges: collection.map(challengeFigures),
    archive: isOwn ? [] : archiveOf(candidates, collection),
    threshold: tasks.threshold,
    maps: record.mapped?.maps ?? [],
    failures: uniqueBy(failures, ({ model, family, variant }) => `${isOwn ? variant : family} ${model}`),
    proposals: record.rounds.flatMap(({ proposals }) => proposals),
    improvement: config.harden ? improvementOf(record, participants[0]?.evolved ?? [], seed) : null,
    usage,
    budget: budget.tokens ? { tokens: budget.tokens, spent: sum(usage.map(({ tokens }) => tokens)) } : null,
  };
}
