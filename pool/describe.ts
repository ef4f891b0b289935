import { count, percent, shortList } from '../core/util/format.js';
import { table, warningLines } from '../system/terminal.js';
import type { Added } from './add.js';
import type { Estimates } from './compression/estimate.js';
import type { Accuracy, Compression } from './compression/index.js';
import type { PoolContents } from './db/contents.js';
import { groupTablesOf, rankCells } from './leaderboard.js';
import type { Privatized } from './privatize.js';
import type { NextSamples } from './ranking/next.js';
import type { Leaderboard } from './result-set.js';
import { describeQuery } from './results/query.js';

const TEXT_WIDTH = 60;

const lines = (...parts: (string | false | string[])[]): string =>
  parts
    .flat()
    .filter((part) => part !== false)
    .join('\n');
const figure = (value: number): string => String(Number(value.toPrecision(3)));

export function describeAdded({ added, changed, unchanged, sources, models, warnings }: Added): string {
  return lines(
    `${count(added)} results added, ${count(changed)} changed, ${count(unchanged)} there already.`,
    `Sources: ${shortList(sources, 5)}. Models: ${shortList(models, 3)}.`,
    warningLines(warnings),
  );
}

export function describeLeaderboard(board: Leaderboard): string {
  const groups = groupTablesOf(board).map(({ title, summary, method, rows }) =>
    lines(
      title,
      summary,
      table([
        ['Rank', 'Model', 'Score', '95% interval', 'Ranks', 'Results'],
        ...rows.map((row) => rankCells(row, method)),
      ]),
    ),
  );
  return lines(
    board.examples.map(({ text, similarity }) => `  ${similarity.toFixed(2)}  ${text}`),
    groups.length > 0 ? groups.join('\n\n') : 'No two models share a sample.',
    warningLines(board.warnings),
  );
}

export function describeNext({ model, results, samples }: NextSamples): string {
  if (samples.length === 0) return `${model} has a result on every sample.`;
  const rows = samples.map(({ source, name, expected, information, text }) => [
    source,
    name,
    expected.toFixed(2),
    information.toFixed(2),
    [...(text ?? '').replace(/\s+/g, ' ')].slice(0, TEXT_WIDTH).join(''),
  ]);
  return lines(
    results > 0
      ? `${model} has ${count(results)} results. These would tell most:`
      : `${model} has no results here yet, so these suit any model:`,
    table([['Source', 'Sample', 'Expected', 'Information', ''], ...rows]),
  );
}

export function describeCompression(
  { items, samples, models, stage, heldOut, predictor, warnings }: Compression,
  file: string,
): string {
  const row = (name: string, { rmse, tau, rankKept }: Accuracy): string[] => [
    name,
    figure(rmse),
    tau?.toFixed(3) ?? 'n/a',
    percent(rankKept),
  ];
  return lines(
    `Wrote ${count(items.length)} of ${count(samples)} samples and their predictor to ${file}, from the ${stage} stage.`,
    `A new model's full score is estimated to within ${figure(predictor.radius)}, 95 times in 100.`,
    '',
    `On ${count(models)} models, each left out of the search that predicted it:`,
    table([
      ['', 'RMSE', "Kendall's tau", 'Rank within 5%'],
      row('as kept', heldOut),
      ...Object.entries(heldOut.stages).map(([name, own]) => row(name, own)),
    ]),
    warningLines(warnings),
  );
}

export function describeEstimates({ estimates, warnings }: Estimates): string {
  const rows = estimates.map(({ model, score, low, high, missing }) => [
    model,
    figure(score),
    `${figure(low)} to ${figure(high)}`,
    count(missing),
  ]);
  return lines(table([['Model', 'Full score', '95% interval', 'Missing'], ...rows]), warningLines(warnings));
}

export function describePrivatized({ file, votes, repeated, spent: [most], warnings }: Privatized): string {
  const who =
    most.voter === null ? 'If one person cast the votes that name no voter, they have' : `The voter ${most.voter} has`;
  return lines(
    `Wrote ${count(votes)} private votes to ${file}${repeated > 0 ? `, ${count(repeated)} of them as before` : ''}. Share that file alone.`,
    `${who} spent most: epsilon ${figure(most.epsilon)} over ${count(most.votes)} votes.`,
    warningLines(warnings),
  );
}

export function describeContents({ sources, tags, queries }: PoolContents): string {
  if (sources.length + queries.length === 0) return 'The pool is empty. "aeb pool add" fills it.';
  const rows = sources.map(({ name, scale, samples, models, results, votes }) => [
    name,
    ...[samples, models, results, votes].map(count),
    scale.lowerIsBetter ? 'lower' : 'higher',
  ]);
  return lines(
    table([['Source', 'Samples', 'Models', 'Results', 'Votes', 'Better'], ...rows]),
    tags.length > 0 &&
      `Tags: ${shortList(
        tags.map(({ name }) => name),
        30,
      )}.`,
    queries.map(({ name, query }) => `Saved query ${name}: ${describeQuery(query)}.`),
  );
}
