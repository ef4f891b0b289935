import {
  count,
  differenceWithInterval,
  flipsOrBound,
  percent,
  percentWithInterval,
  points,
} from '../../core/util/format.js';
import { table, warningLines } from '../../system/terminal.js';
import type { Augmented } from '../augment/index.js';
import type { ModelComparison } from '../replay/replay.js';
import { challengeOf, type ReplayResult } from '../replay/result.js';
import type { Shrunk } from '../shrink.js';
import { showsValidShare } from './figures.js';
import { describeScope, metricTables, summaryOf } from './summary.js';

export function describeReplay(result: ReplayResult): string {
  const { facts, tables, verdict, problems } = summaryOf(result);
  return [
    ...facts,
    ...tables.flatMap(({ lead, rows }) => ['', lead, table(rows)]),
    ...(verdict ? ['', verdict] : []),
    ...problems.map((problem) => `  ${problem}`),
  ].join('\n');
}

export function describeModels(comparison: ModelComparison): string {
  const { models, differences } = comparison;
  const [first] = models;
  const hasValid = models.some(({ challenges }) => challenges.some(showsValidShare));
  const header = [
    '',
    ...models.map(({ model }) => model.name),
    ...differences.map(({ model }) => `${model} less ${first.model.name}`),
    ...(hasValid ? ['valid'] : []),
    '',
  ];
  const figures = first.clean
    ? [
        'clean accuracy',
        ...models.map(({ clean }) => percentWithInterval(clean)),
        ...differences.map(({ cleanAccuracy }) => differenceWithInterval(cleanAccuracy)),
      ]
    : [`agreement with ${first.model.name}`, '', ...differences.map(({ agreement }) => percentWithInterval(agreement))];
  const flipRates = first.challenges.map(({ id, description }) => {
    const own = models.map((scores) => challengeOf(scores, id));
    return [
      `flips ${id}`,
      ...own.map(flipsOrBound),
      ...differences.map(({ challenges }) =>
        differenceWithInterval(challenges.find((each) => each.id === id)?.flipRate ?? null),
      ),
      ...(hasValid ? [[...new Set(own.map(({ validShare = 1 }) => percent(validShare)))].join(', ')] : []),
      description,
    ];
  });
  return [
    ...describeScope(comparison),
    ...models.map(({ model }) => `${model.name}: preprocessing, ${model.preprocessing}.`),
    ...new Set(models.flatMap(({ flipDefinition }) => flipDefinition ?? [])),
    ...warningLines(models.flatMap(({ warnings }) => warnings)),
    '',
    table([header, header.map((_, column) => figures[column] ?? ''), ...flipRates]),
    ...metricTables(comparison, models).flatMap(({ lead, rows }) => ['', lead, table(rows)]),
  ].join('\n');
}

export function describeAugmented({ format, data, originals, changed, leftOut, warnings }: Augmented): string {
  return [
    `Wrote ${count(originals)} originals and ${count(changed)} changed copies (${format}). Train on ${data}.`,
    ...(leftOut > 0 ? [`Left out ${count(leftOut)} that are also in data.test, or in one of its clusters.`] : []),
    ...warningLines(warnings),
  ].join('\n');
}

export function describeShrunk({ folder, originals, changed, heldOut }: Shrunk): string {
  return [
    `Wrote ${folder} for "aeb replay": ${count(originals.after)} of ${count(originals.before)} originals, and ${count(changed.after)} of ${count(changed.before)} changed samples.`,
    heldOut
      ? `A model that the pick did not see has flip rates off by ${points(heldOut.rmse)} (RMSE), against ${points(heldOut.randomRmse)} on random samples.`
      : 'Its error on other models is not known. Name some with --model to measure it.',
  ].join('\n');
}
