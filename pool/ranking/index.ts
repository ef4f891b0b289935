import { LIMITS } from '../../core/config/limits.js';
import { Z_95 } from '../../core/statistics/algebra.js';
import type { Estimate } from '../../core/statistics/index.js';
import { groupBy, range, ranked, sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count, shortList } from '../../core/util/format.js';
import { Random } from '../../core/util/random.js';
import { areShares, countsOf, type Results, scaleOf, sharesOf, subsetOf } from '../results/results.js';
import { borda, elo, meanIsCost, meanScore } from './baselines.js';
import { expectedScores } from './expected-score.js';
import { groupsOf } from './groups.js';
import { fitItems } from './item-response.js';
import { METHODS, type Method } from './methods.js';
import { ordersOf, winsGoBothWays } from './orders.js';
import { plackettLuce } from './plackett-luce.js';

export interface RankedModel {
  model: string;
  score: number;
  /** The 95% interval of `score`. */
  low: number;
  high: number;
  /** Within its group, from 1. Equal scores share a rank. */
  rank: number;
  /** The 95% interval of `rank`. */
  rankLow: number;
  rankHigh: number;
  /** Its number of results and votes. */
  results: number;
  /** Scores of different groups are not comparable. The largest is 1. */
  group: number;
}

/** Models that can be compared, and what their scores rest on. */
export interface RankedGroup {
  group: number;
  /** The one with most samples first. */
  sources: string[];
  method: Method;
  samples: number;
  votes: number;
}

export interface Ranking {
  /** Group by group, the best first. */
  ranking: RankedModel[];
  /** That of the first group. */
  method: Method;
  samples: number;
  votes: number;
  groups: number;
  byGroup: RankedGroup[];
  /** Models that share nothing with any other, and so have no rank. */
  notComparable: string[];
  warnings: string[];
}

const FEW_RESULTS = 30;
const RANK_DRAWS = 400;

export function checkModelCount({ models }: Results): void {
  if (models.length <= LIMITS.rankedModels) return;
  throw new UserError(
    `These results are of ${count(models.length)} models, over the limit of ${count(LIMITS.rankedModels)}. Take fewer; in a wide file, each row is a model.`,
  );
}

function defaultMethod(results: Results): Method {
  return results.votes.length === 0 && areShares(results) ? 'irt' : 'plackett-luce';
}

function estimate(results: Results, method: Method, warnings: Set<string>): Estimate[] {
  if (method === 'mean') return meanScore(results);
  if (method === 'borda') return borda(results);
  if (method === 'elo') return elo(results);
  if (method !== 'plackett-luce') {
    return expectedScores(fitItems(sharesOf(results), results.models.length, method === 'rasch' ? 0 : undefined));
  }
  const orders = ordersOf(results);
  if (!winsGoBothWays(results, orders)) {
    warnings.add('Some models never lose to the rest, or never win, so the results do not bound the gap between them.');
  }
  return plackettLuce(results, orders);
}

/** The ranks that each model takes when all scores are drawn from their intervals. */
function rankIntervals(estimates: Estimate[], sign: number): [number, number][] {
  const random = new Random('ranks');
  const ranks = estimates.map(() => new Uint16Array(RANK_DRAWS));
  for (let draw = 0; draw < RANK_DRAWS; draw++) {
    const drawn = estimates.map(({ value, low, high }) => {
      const z = random.normal();
      return sign * (value + (z * (z < 0 ? value - low : high - value)) / Z_95);
    });
    for (const [place, i] of ranked(range(drawn.length), (i) => drawn[i]).entries()) ranks[i][draw] = place + 1;
  }
  const tail = 0.025 * RANK_DRAWS;
  return ranks.map((own) => [own.sort()[tail], own[RANK_DRAWS - 1 - tail]]);
}

function rankGroup(results: Results, method: Method, group: number, warnings: Set<string>): RankedModel[] {
  const rounded = (value: number): number => Number(value.toPrecision(10));
  const estimates = estimate(results, method, warnings);
  const sign = method === 'mean' && meanIsCost(results) ? -1 : 1;
  const scores = estimates.map(({ value }) => rounded(value));
  const intervals = rankIntervals(estimates, sign);
  const counts = countsOf(results);
  const models = estimates.map(({ low, high }, i): RankedModel => {
    const rank = 1 + scores.filter((score) => sign * score > sign * scores[i]).length;
    return {
      model: results.models[i],
      score: scores[i],
      low: rounded(low),
      high: rounded(high),
      rank,
      rankLow: Math.min(rank, intervals[i][0]),
      rankHigh: Math.max(rank, intervals[i][1]),
      results: counts[i],
      group,
    };
  });
  return models.sort((a, b) => a.rank - b.rank || (a.model < b.model ? -1 : 1));
}

/** The results of these models, without the samples that none of them took. */
export function resultsOfGroup(results: Results, models: number[]): Results {
  const own = subsetOf(results, range(results.samples.length), models);
  const voted = new Set(own.votes.map(({ sample }) => sample));
  const { start } = own.cells;
  return subsetOf(
    own,
    range(own.samples.length).filter((j) => start[j + 1] > start[j] || voted.has(j)),
  );
}

/** Results from 0 to 1 apart from the rest, which would turn their means into strengths. */
function byScale(results: Results): Results[] {
  const sources = [...groupBy(results.samples.keys(), (j) => results.samples[j].source).values()];
  const { start, value } = results.cells;
  const voted = new Set(results.votes.map(({ sample }) => sample));
  const isShare = (j: number): boolean =>
    !voted.has(j) &&
    !scaleOf(results, j).levels &&
    value.subarray(start[j], start[j + 1]).every((own) => own >= 0 && own <= 1);
  return [...groupBy(sources, (samples) => samples.every(isShare)).values()].map((own) =>
    subsetOf(
      results,
      own.flat().sort((a, b) => a - b),
    ),
  );
}

function sourcesOf({ samples }: Results): string[] {
  return ranked([...groupBy(samples, ({ source }) => source)], ([, own]) => own.length).map(([source]) => source);
}

/** Without a `method`, each group gets the one that suits its results. */
export function rankModels(results: Results, method?: Method): Ranking {
  if (method && !METHODS.includes(method))
    throw new UserError(`"${method}" is no method. Choose from ${METHODS.join(', ')}.`);
  if (results.votes.length > 0 && (method === 'irt' || method === 'rasch')) {
    throw new UserError(`The method ${method} cannot use votes. Choose plackett-luce, or a --source without votes.`);
  }
  checkModelCount(results);
  const linked = (method ? [results] : byScale(results)).flatMap((own) =>
    groupsOf(own).flatMap((models) => (models.length > 1 ? resultsOfGroup(own, models) : [])),
  );
  const parts = ranked(linked, ({ models }) => models.length);
  const compared = new Set(parts.flatMap(({ models }) => models));
  const notComparable = results.models.filter((model) => !compared.has(model));
  const warnings = new Set<string>();
  const sameSource = 'Samples are shared only within one source.';
  if (parts.length > 1) {
    warnings.add(
      `The results fall into ${parts.length} groups that share no samples. Scores of different groups are not comparable. ${sameSource}`,
    );
  }
  if (notComparable.length > 0) {
    warnings.add(
      `Not comparable, for want of a sample shared with another model: ${shortList(notComparable)}. ${sameSource}`,
    );
  }
  const byGroup = parts.map((part, i) => ({
    group: i + 1,
    sources: sourcesOf(part),
    method: method ?? defaultMethod(part),
    samples: part.samples.length,
    votes: part.votes.length,
  }));
  const ranking = parts.flatMap((part, i) => rankGroup(part, byGroup[i].method, i + 1, warnings));
  const thin = new Set(ranking.filter((row) => row.results < FEW_RESULTS).map(({ model }) => model));
  if (thin.size > 0) warnings.add(`Fewer than ${FEW_RESULTS} results: ${shortList([...thin], 5)}.`);
  return {
    ranking,
    method: byGroup[0]?.method ?? method ?? defaultMethod(results),
    samples: sum(byGroup.map(({ samples }) => samples)),
    votes: results.votes.length,
    groups: parts.length,
    byGroup,
    notComparable,
    warnings: [...warnings],
  };
}
