import type { Estimate } from '../../core/statistics/index.js';
import { count, differenceWithInterval, percent, percentWithInterval, shortList } from '../../core/util/format.js';
import { flipRateWithInterval } from '../../report/tables.js';
import type { AgentResult, Findings } from '../result.js';
import { ownSummary } from './own-tasks.js';

type Figures = Omit<AgentResult, 'verdict'>;

function order({ standings, ranking, families }: Findings): string {
  const scoreOf = (name: string): Estimate | null => standings.find(({ model }) => model === name)?.score ?? null;
  const where = `On random tasks of ${families.length === 1 ? families[0].name : `${families.length} families`}`;
  if (ranking.length === 0) return 'No agent has an overall score.';
  if (ranking.length === 1) return `${where}, ${ranking[0]} scores ${percentWithInterval(scoreOf(ranking[0]))}.`;
  return `${where}, the order is ${shortList(ranking.map((name) => `${name} (${percent(scoreOf(name)?.value ?? null)})`))}.`;
}

function unmeasured({ standings }: Findings): string[] {
  return standings.flatMap(({ model, families }) => {
    const names = families.filter(({ score }) => !score).map(({ family }) => family);
    return names.length > 0
      ? [`${model} is not measured, since under half of its tasks were scored in ${shortList(names)}.`]
      : [];
  });
}

function gaps({ neighbours }: Findings): string[] {
  if (neighbours.length === 0) return [];
  const isClear = ({ difference }: { difference: Estimate | null }): boolean => (difference?.low ?? 0) > 0;
  const unclear = neighbours.filter(({ survey, evolved }) => !isClear(survey) && !isClear(evolved));
  const reversed = neighbours.filter(({ evolved }) => (evolved.difference?.high ?? 0) < 0);
  const pairs = (list: typeof neighbours): string =>
    shortList(list.map(({ better, worse }) => `${better} and ${worse}`));
  return [
    unclear.length === 0
      ? 'Each leads the next beyond noise, on the random tasks or on the evolved ones.'
      : `Neither the random nor the evolved tasks confirm the order of ${pairs(unclear)} beyond noise.`,
    ...(reversed.length > 0
      ? [`On the evolved tasks, ${pairs(reversed)} change places beyond noise, so their order depends on the task.`]
      : []),
  ];
}

function firstChallenge({ challenges, status }: Figures): string {
  const [first] = challenges;
  if (!first) return status === 'completed' ? 'No challenge could be confirmed.' : 'No challenge is confirmed so far.';
  const tasks = count(first.targets[0].valid?.total ?? 0);
  return `The first challenge is failed in ${flipRateWithInterval(first)} of the episodes on ${tasks} fresh tasks. ${first.description}.`;
}

function improvement({ improvement }: Findings, name: string): string[] {
  if (!improvement?.coefficient) return [];
  const { low, high } = improvement.coefficient;
  const judgement = low > 0 ? 'improves' : high < 0 ? 'gets worse' : 'does not improve beyond noise';
  return [
    `Between rounds ${name} ${judgement}: ${differenceWithInterval(improvement.coefficient)} points a round on held-out tasks.`,
  ];
}

export function summaryOf(result: Figures): string[] {
  const { tasks: findings } = result;
  if (result.models.length === 0) return [];
  if (findings.isOwn) return ownSummary(result);
  return [
    order(findings),
    ...unmeasured(findings),
    ...gaps(findings),
    firstChallenge(result),
    ...improvement(findings, result.models[0].name),
  ];
}
