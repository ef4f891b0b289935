// What is said of a run on the user's own tasks, in the terminal, the Markdown summary and the page.
import { ranked } from '../../core/util/arrays.js';
import { count, percent, percentWithInterval } from '../../core/util/format.js';
import { tableOf, withoutEmptyColumns } from '../../report/tables.js';
import { inSentence } from '../../report/words.js';
import type { AgentResult } from '../result.js';
import { type TitledTable, usageTable } from './tables.js';

type Figures = Omit<AgentResult, 'verdict'>;

const LEAST_TASKS = 10;

const orNone = (value: number | null, format: (value: number) => string): string =>
  value === null ? 'n/a' : format(value);

export function ownTables(result: Figures): TitledTable[] {
  const { models, challenges, tasks } = result;
  const agents = tasks.reliability.map((each, column) => ({ ...each, column, clean: models[column].clean }));
  const trials = agents[0]?.unchanged.length ?? 1;
  const passKey = `pass^${trials}`;
  const passAll = (passK: (number | null)[]): string => percent(trials > 1 ? passK[trials - 1] : null);
  const repeated = `${passKey} is the chance that ${trials} trials of a task all succeed. A repeat flips where a solved task fails when it is merely played again.`;
  const flips = challenges.flatMap((challenge, place) =>
    agents.map((agent) => ({ challenge, place, agent, ...challenge.targets[agent.column] })),
  );
  const tables: TitledTable[] = [
    {
      title: 'The unchanged tasks',
      note: trials > 1 ? repeated : 'Each was played once. For pass^k, raise tasks.trials.',
      ...withoutEmptyColumns(
        tableOf(agents, {
          Agent: ({ model }) => model,
          Solved: ({ clean }) => percentWithInterval(clean),
          [passKey]: ({ unchanged }) => passAll(unchanged),
          'Repeats that flip': ({ repeatFlips }) => percentWithInterval(repeatFlips),
          'Calls an episode': ({ callsPerEpisode }) => orNone(callsPerEpisode, (calls) => calls.toFixed(1)),
          'Tokens a solved task': ({ tokensPerSolved }) => orNone(tokensPerSolved, count),
          'Price a solved task': ({ pricePerSolved }) => orNone(pricePerSolved, (price) => price.toPrecision(2)),
        }),
      ),
    },
    {
      title: 'Challenges',
      note: 'On held-out tasks. A flip is a task that the agent solves unchanged and fails changed.',
      ...withoutEmptyColumns(
        tableOf(flips, {
          '#': ({ place }) => String(place + 1),
          Change: ({ challenge }) => challenge.description,
          Agent: ({ agent }) => (agents.length > 1 ? agent.model : 'n/a'),
          'Flip rate': (each) => percentWithInterval(each.flips),
          Of: (each) => count(each.flips?.total ?? 0),
          [passKey]: ({ agent, place }) => passAll(agent.challenges[place]),
        }),
      ),
    },
    usageTable(tasks),
  ];
  return tables.filter(({ rows }) => rows.length > 0);
}

export function ownSummary({ models, challenges, tasks, status }: Figures): string[] {
  return tasks.reliability.flatMap(({ model, repeatFlips, robust }, column) => {
    const solves = `${model} solves ${percentWithInterval(models[column].clean)} of the unchanged tasks`;
    const [worst] = ranked(challenges, ({ targets }) => targets[column].flips?.value ?? 0);
    const flips = worst?.targets[column].flips;
    if (!flips)
      return [
        status === 'completed'
          ? `${solves}, and no change could be measured on a held-out task that it solves.`
          : `${solves}.`,
      ];
    if (flips.total < LEAST_TASKS)
      return [
        `${solves}, and only ${flips.total} of the held-out ones. That is too few to tell what a change does: give it easier tasks, or more.`,
      ];
    if (flips.count === 0) return [`${solves}, and no challenge flips any of ${count(flips.total)} held-out ones.`];
    const isNoise = repeatFlips && flips.low <= repeatFlips.value;
    return [
      `${solves}. The worst change flips ${percentWithInterval(flips)} of those that are held out: ${inSentence(worst.description)}.`,
      ...(isNoise
        ? [`That is within noise of the ${percent(repeatFlips.value)} that flip with no change at all.`]
        : []),
      ...(robust
        ? [`It solves ${percentWithInterval(robust)} of the held-out tasks both unchanged and under every challenge.`]
        : []),
    ];
  });
}
