import { LIMIT_NAMES, type LimitName } from '../../core/config/requirements.js';
import { rate } from '../../core/statistics/index.js';
import { ranked } from '../../core/util/arrays.js';
import { count, percent, percentWithInterval } from '../../core/util/format.js';
import { judgeRate, type Outcome, overallOutcome } from '../../core/verdict/outcome.js';
import { OUTCOME_TITLES } from '../../report/summary.js';
import type { AgentConfig } from '../config.js';
import { type EpisodeResult, isFailure } from '../episodes/results.js';
import type { AgentCheck, AgentResult } from '../result.js';
import type { AgentRecord } from './record.js';
import { episodesByTask, heldOutRows } from './reliability.js';

/** Some tasks, as how many there are, how many failed for certain, and how many more are unscored. */
interface Tally {
  about: string;
  tasks: number;
  failed: number;
  unscored: number;
}

function tallyOf(about: string, tasks: EpisodeResult[][]): Tally {
  const failed = tasks.filter((episodes) => episodes.some(isFailure)).length;
  const unsolved = tasks.filter((episodes) => !episodes.every(({ solved }) => solved)).length;
  return { about, tasks: tasks.length, failed, unscored: unsolved - failed };
}

function talliesFor(name: LimitName, { survey, rounds }: AgentRecord, column: number): Tally[] {
  const [rows, collection] = [survey?.rows ?? [], rounds[0]?.collection ?? []];
  if (name === 'minCleanAccuracy')
    return [
      tallyOf(
        'of the unchanged held-out tasks',
        heldOutRows(rows).map(({ played }) => [played[column]]),
      ),
    ];
  if (name === 'minRobustAccuracy')
    return [
      tallyOf('of the held-out tasks, unchanged and under every challenge', episodesByTask(rows, collection, column)),
    ];
  // A challenge of which nothing was scored is in no collection, and must still keep a run from passing.
  return (rounds[0]?.unrejected ?? []).map(({ challenge: { description, targets } }) => {
    const { flips, valid } = targets[column];
    const tasks = valid?.total ?? 0;
    return { about: `under "${description}"`, tasks, failed: flips?.count ?? 0, unscored: tasks - (valid?.count ?? 0) };
  });
}

/** An unscored episode cannot fail a check, and counts as failed for a pass. */
function checkOf(model: string, name: LimitName, limit: number, tallies: Tally[]): AgentCheck {
  const isAccuracy = name !== 'maxFlipRate';
  const judged = tallies.map((tally) => {
    const { tasks, failed, unscored } = tally;
    const evidence = {
      flips: rate(failed, tasks),
      strict: rate(failed + unscored, tasks),
      valid: rate(tasks - unscored, tasks),
    };
    return { ...tally, ...judgeRate(evidence, isAccuracy ? 1 - limit : limit) };
  });
  const outcome = overallOutcome(judged.map((each) => each.outcome));
  const alike = judged.filter((each) => each.outcome === outcome && each.tasks > 0);
  const [deciding] = ranked(alike, ({ failed, unscored, tasks }) => (failed + unscored) / tasks);
  if (!deciding)
    return {
      model,
      name,
      limit,
      outcome,
      measured: null,
      message: `${model}: no held-out task was measured for ${name}.`,
    };
  const { about, tasks, failed, unscored, samplesNeeded } = deciding;
  const measured = rate(isAccuracy ? tasks - failed - unscored : failed, tasks);
  const figure = isAccuracy
    ? `it solves ${percentWithInterval(measured)} ${about}`
    : `${percentWithInterval(measured)} of the tasks flip ${about}`;
  const sentences = [
    `${model}: ${figure}, and at ${isAccuracy ? 'least' : 'most'} ${percent(limit)} is required.`,
    unscored > 0 && `${count(unscored)} of the ${count(tasks)} tasks are unscored, which is no pass.`,
    samplesNeeded && `About ${count(samplesNeeded)} such tasks would settle it.`,
  ];
  return { model, name, limit, outcome, measured, message: sentences.filter(Boolean).join(' ') };
}

export function checkLimits(
  config: AgentConfig,
  record: AgentRecord,
): { outcome: Outcome | null; checks: AgentCheck[] } {
  const { require: limits, models } = config;
  if (!limits) return { outcome: null, checks: [] };
  const checks = (record.run.status === 'completed' ? models : []).flatMap(({ name: own, agent }, column) =>
    LIMIT_NAMES.flatMap((name) => {
      const limit = limits[name];
      return limit === undefined ? [] : [checkOf(own ?? agent, name, limit, talliesFor(name, record, column))];
    }),
  );
  return { outcome: overallOutcome(checks.map(({ outcome }) => outcome)), checks };
}

export function outcomeLines({ verdict: { outcome, checks } }: Pick<AgentResult, 'verdict'>): string[] {
  if (!outcome) return [];
  const reasons = checks.filter((check) => check.outcome === outcome).map(({ message }) => message);
  return [`${OUTCOME_TITLES[outcome]}. ${reasons.join(' ') || 'The run has not completed.'}`];
}
