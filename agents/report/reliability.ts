import { rate, shareOf } from '../../core/statistics/index.js';
import { sum } from '../../core/util/arrays.js';
import type { AgentConfig } from '../config.js';
import type { Confirmation } from '../db/kinds.js';
import { type EpisodeResult, isFailure, type TaskResult } from '../episodes/results.js';
import { isHeldOutTask } from '../own-tasks/benchmark.js';
import type { Reliability } from '../result.js';
import { passK } from '../statistics/pass-k.js';
import type { AgentRecord } from './record.js';

type Played = Pick<Confirmation, 'rows' | 'repeats'>;

export function heldOutRows(survey: TaskResult[]): TaskResult[] {
  return survey.filter(({ spec }) => !spec.own || isHeldOutTask(spec.own.task));
}

/** For each held-out task that the challenges have met, one solver's episodes on it: unchanged, then under each. */
export function episodesByTask(survey: TaskResult[], collection: Played[], column: number): EpisodeResult[][] {
  const changed = collection.map(({ rows }) => new Map(rows.map(({ spec, played }) => [spec.seed, played[column]])));
  const all = heldOutRows(survey).map(({ spec, played }) => ({
    isDue: played.some(({ solved }) => solved),
    episodes: [played[column], ...changed.flatMap((each) => each.get(spec.seed) ?? [])],
  }));
  // A limit or the budget ends the challenges at some task, and the unsolved ones after it would tilt the rate.
  const end = all.findIndex(({ isDue, episodes }) => isDue && episodes.length <= collection.length);
  return collection.length === 0 ? [] : all.slice(0, end < 0 ? undefined : end).map(({ episodes }) => episodes);
}

/** An unscored trial counts as a failed one here. */
export function reliabilityOf({ models, tasks }: AgentConfig, { survey, rounds }: AgentRecord): Reliability[] {
  if (!survey?.repeats) return [];
  const collection = rounds[0]?.collection ?? [];
  return models.map(({ name, agent, pricePerMillion }, column) => {
    const isSolved = new Set(survey.rows.filter(({ played }) => played[column].solved).map(({ spec }) => spec.seed));
    const trialsOf = ({ rows, repeats = [] }: Played, onlySolved: boolean): EpisodeResult[][] =>
      rows.flatMap(({ spec }, i) =>
        onlySolved && !isSolved.has(spec.seed)
          ? []
          : [[rows, ...repeats].flatMap((each) => each[i]?.played[column] ?? [])],
      );
    const passesOf = (played: Played, onlySolved: boolean): Reliability['unchanged'] =>
      passK(
        trialsOf(played, onlySolved).map((trials) => trials.map(({ solved }) => solved)),
        tasks.trials ?? 1,
      );
    const again = trialsOf(survey, true).flatMap(([, second]) => (second && second.score !== null ? [second] : []));
    const episodes = survey.rows.map(({ played }) => played[column]);
    const per = (total: number, among: number): number | null => (among > 0 ? total / among : null);
    const tokens = sum(episodes.map((each) => each.tokens));
    return {
      model: name ?? agent,
      unchanged: passesOf(survey, false),
      challenges: collection.map((each) => passesOf(each, true)),
      repeatFlips: rate(again.filter(isFailure).length, again.length),
      robust: shareOf(episodesByTask(survey.rows, collection, column).map((own) => own.every(({ solved }) => solved))),
      tokensPerEpisode: per(tokens, episodes.length),
      callsPerEpisode: per(sum(episodes.map(({ calls }) => calls)), episodes.length),
      tokensPerSolved: per(tokens, isSolved.size),
      pricePerSolved: pricePerMillion === undefined ? null : per((tokens * pricePerMillion) / 1e6, isSolved.size),
    };
  });
}
