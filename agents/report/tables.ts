import type { Rate } from '../../core/statistics/index.js';
import { ranked, sum } from '../../core/util/arrays.js';
import { count, differenceWithInterval, percent, percentWithInterval } from '../../core/util/format.js';
import { flipRateWithInterval, type Table, withoutEmptyColumns } from '../../report/tables.js';
import type { AgentResult, Findings, Standing } from '../result.js';

/** A table with its words, for the terminal, the Markdown summary and the page alike. */
export interface TitledTable extends Table {
  title: string;
  note: string;
}

const decimal = (value: number | null): string => value?.toFixed(2) ?? 'n/a';
const bestFirst = (standings: Standing[]): Standing[] => ranked(standings, ({ score }) => score?.value ?? -1);

export function standingTable({ standings }: Findings): TitledTable {
  return {
    title: 'Scores',
    note: 'From 0 to 100%, with 95% intervals. The random tasks are drawn evenly, and their families weigh the same.',
    head: ['Agent', 'Random tasks', 'Evolved tasks'],
    rows: bestFirst(standings).map(({ model, score, evolvedScore }) => [
      model,
      percentWithInterval(score),
      percentWithInterval(evolvedScore),
    ]),
  };
}

export function familyTable({ standings, families }: Findings): TitledTable {
  const rows = bestFirst(standings).map(({ model, families }) => [
    model,
    ...families.map(({ score }) => percent(score?.value ?? null)),
  ]);
  return {
    title: 'Scores by family',
    note: `On up to ${count(Math.max(...families.map(({ tasks }) => tasks)))} random tasks of each.`,
    head: ['Agent', ...families.map(({ name }) => name)],
    rows: rows.length > 0 ? [...rows, ['(chance)', ...families.map(({ chance }) => percent(chance))]] : [],
  };
}

export function neighbourTable({ neighbours }: Findings): TitledTable {
  const needed = (tasks: number | null): string => (tasks === null ? 'no lead' : count(tasks));
  return {
    title: 'Gaps between neighbours',
    note: 'In points, with paired 95% intervals, and about how many such tasks it takes for the gap to clear its interval.',
    head: ['Agents', 'On random tasks', 'Tasks needed', 'On evolved tasks', 'Tasks needed'],
    rows: neighbours.map(({ better, worse, survey, evolved }) => [
      `${better} less ${worse}`,
      ...[survey, evolved].flatMap(({ difference, tasksNeeded }) => [
        differenceWithInterval(difference),
        difference ? needed(tasksNeeded) : 'n/a',
      ]),
    ]),
  };
}

export function variantTable({ challenges, tasks: findings }: AgentResult): TitledTable {
  const rows = challenges.map((challenge, place) => {
    const { diagnosticity, separation } = findings.challenges[place];
    return [
      String(place + 1),
      challenge.description,
      flipRateWithInterval(challenge),
      decimal(diagnosticity),
      decimal(separation),
    ];
  });
  return {
    title: 'Challenges',
    note: "On fresh tasks, in the search's order. The flip rate is the share of the episodes that fail, averaged over the agents.",
    ...withoutEmptyColumns({ head: ['#', 'Variant', 'Flip rate', 'Diagnosticity', 'Separation'], rows }),
  };
}

export function mapCheckTable({ maps, standings, threshold }: Findings): TitledTable {
  const targets = maps[0]?.targets ?? [];
  const rows = targets.map((_, target) => {
    const own = maps.map((map) => map.targets[target]);
    const cells = own.flatMap((each) => each.cells);
    const regions = (['above', 'below'] as const).flatMap((region) => {
      const total = (key: keyof Rate): number => sum(own.map((each) => each[region]?.[key] ?? 0));
      const checked = total('total') > 0 ? `${total('count')} of ${total('total')}` : 'n/a';
      return [`${cells.filter((cell) => cell.region === region).length} of ${cells.length}`, checked];
    });
    return [standings[target].model, ...regions];
  });
  const level = percent(threshold).replace('.0', '');
  return {
    title: 'Capability maps',
    note: `Cells in which an agent's success rate is above or below ${level} beyond noise, and the fresh tasks that it solved there.`,
    head: ['Agent', 'Cells above', 'Solved there', 'Cells below', 'Solved there'],
    rows,
  };
}

export function improvementTable({ improvement }: Findings): TitledTable {
  const coefficient = differenceWithInterval(improvement?.coefficient ?? null);
  return {
    title: 'Self-improvement',
    note: `On the first round's held-out tasks. The coefficient, the slope of these scores, is ${coefficient} points a round.`,
    head: ['Round', 'Score', 'Kept', 'Change'],
    rows: (improvement?.rounds ?? []).map(({ round, score, kept, change }) => [
      String(round),
      percentWithInterval(score),
      round === 0 ? '' : kept ? 'yes' : 'no',
      change,
    ]),
  };
}

export function challengerTable({ proposals }: Findings): TitledTable {
  const rounds = [...new Set(proposals.map(({ round }) => round))];
  return {
    title: 'The challenger',
    note: 'Its reward is highest for a program that is solved half the time and is like no other, and -1 for a malformed one.',
    head: ['Round', 'Proposals', 'Malformed', 'Mean reward', 'Best reward'],
    rows: rounds.map((round) => {
      const own = proposals.filter((each) => each.round === round);
      const rewards = own.flatMap(({ reward }) => reward ?? []);
      const figures = rewards.length > 0 ? [sum(rewards) / rewards.length, Math.max(...rewards)] : [null, null];
      return [
        String(round),
        count(own.length),
        count(rewards.filter((each) => each < 0).length),
        ...figures.map(decimal),
      ];
    }),
  };
}

export function usageTable({ usage, budget }: Findings): TitledTable {
  const spent = budget ? ` Of a budget of ${count(budget.tokens)} tokens, ${count(budget.spent)} are spent.` : '';
  return {
    title: 'Usage',
    note: `An episode in which a call failed is unscored: it counts neither as solved nor as failed.${spent}`,
    head: ['Agent', 'Episodes', 'Calls', 'Tokens', 'Unscored'],
    rows: usage.map(({ model, episodes, calls, tokens, unscored }) => [
      model,
      ...[episodes, calls, tokens].map(count),
      Object.entries(unscored)
        .map(([cause, each]) => `${count(each)} ${cause}`)
        .join(', ') || '0',
    ]),
  };
}

/** All that have rows, in the order of a summary. */
export function summaryTables(result: AgentResult): TitledTable[] {
  const { tasks } = result;
  const before = [standingTable, familyTable, neighbourTable].map((table) => table(tasks));
  const after = [mapCheckTable, challengerTable, improvementTable, usageTable].map((table) => table(tasks));
  return [...before, variantTable(result), ...after].filter(({ rows }) => rows.length > 0);
}
