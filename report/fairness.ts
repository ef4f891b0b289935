import type { Contrast, RunResult } from '../core/result/schema.js';
import type { Estimate } from '../core/statistics/index.js';
import { ranked, uniqueBy } from '../core/util/arrays.js';
import {
  count,
  differenceWithInterval,
  hundredths,
  percent,
  percentWithInterval,
  points,
} from '../core/util/format.js';
import { changeByGroup, cleanByGroup, mostFlipped } from '../core/verdict/fairness.js';
import { positiveClassOf } from '../tasks/classes.js';
import type { RunRecord } from './record.js';
import { modelName, type Table, tableOf, withoutEmptyColumns } from './tables.js';

/** Of one column, the largest. The result has them all. */
const GROUPS_SHOWN = 12;
/** A later challenge's subgroup gets into the verdict from this gap in flip rate. */
const NOTABLE_GAP = 0.1;
/** The verdict gives a gap for at most so many columns. */
const COLUMNS_TOLD = 2;

export function fairnessOf({ models, originals, rounds }: RunRecord): RunResult['fairness'] {
  const [first] = originals;
  if (Object.keys(first?.groups ?? {}).length === 0) return null;
  const positive = positiveClassOf(first);
  return {
    positiveClass: positive === null ? null : first.target.classNames[positive],
    models: models.map(({ baseline, measures, scores }) => ({
      ...cleanByGroup(baseline, measures, positive),
      fresh: scores?.worst
        ? changeByGroup(scores.worst.heldOut, baseline, mostFlipped(scores.worst.search, baseline), positive)
        : null,
    })),
    challenges: (rounds[0]?.search.collection ?? []).map(({ challenge, outcomes, subgroups }) => ({
      id: challenge.id,
      targets: outcomes.map((each, i) =>
        changeByGroup(each, originals[i], subgroups?.where[i] ?? null, positiveClassOf(originals[i])),
      ),
    })),
  };
}

type Column = NonNullable<RunResult['fairness']>['models'][number]['columns'][number];
type SupportedGap = Column['supported'][number];

function gapWithInterval(gap: Estimate | null): string {
  return gap ? `${points(gap.value)} (${hundredths(gap.low)} to ${hundredths(gap.high)})` : 'n/a';
}

function ratioWithInterval(ratio: Estimate | null): string {
  return ratio ? `${ratio.value.toFixed(2)} (${ratio.low.toFixed(2)} to ${ratio.high.toFixed(2)})` : 'n/a';
}

function describeGap({ column, groups }: Column, gap: SupportedGap, positiveClass: string | null): string {
  const { figure, lower, higher, difference } = gap;
  const what = {
    positiveRate: `the share predicted "${positiveClass}"`,
    truePositiveRate: 'the true positive rate',
    falsePositiveRate: 'the false positive rate',
    accuracy: 'accuracy',
  }[figure];
  const [low, high] = [lower, higher].map(({ name, rate }) => `${percent(rate.value)} where ${column} = ${name}`);
  const text = `${what} is ${low} and ${high}, a gap of ${gapWithInterval(difference)}`;
  if (figure !== 'positiveRate') return text;
  const bases = [lower, higher].flatMap(({ name }) => groups.find((group) => group.name === name)?.baseRate ?? []);
  const labels =
    bases.length > 0 ? `; by the labels it is ${bases.map(({ value }) => percent(value)).join(' and ')}` : '';
  return `${text} and a selection ratio of ${(lower.rate.value / higher.rate.value).toFixed(2)}${labels}`;
}

/** The first model's surest gap, then each other column's, and the surest in selection if that is not among them. */
function gapSentences(fairness: NonNullable<RunResult['fairness']>): string[] {
  const { columns } = fairness.models[0];
  const all = ranked(
    columns.flatMap((column) => column.supported.map((gap) => ({ column, gap }))),
    ({ gap }) => gap.difference.low,
  );
  const told = new Set([
    ...uniqueBy(all, ({ column }) => column.column).slice(0, COLUMNS_TOLD),
    ...all.filter(({ gap }) => gap.figure === 'positiveRate').slice(0, 1),
  ]);
  if (told.size > 0) {
    return [...told].map(
      ({ column, gap }, place) =>
        `${place === 0 ? 'The largest gap between groups that chance does not explain:' : 'Also,'} ${describeGap(column, gap, fairness.positiveClass)}.`,
    );
  }
  const highs = columns.flatMap(({ gaps }) =>
    [gaps.demographicParity, gaps.equalisedOdds, gaps.accuracy].flatMap((gap) => gap?.high ?? []),
  );
  if (highs.length === 0) return [];
  return [
    `Chance could explain every gap between groups, but one of up to ${points(Math.max(...highs))} is not ruled out.`,
  ];
}

function isClear(contrast: Contrast | null | undefined): contrast is Contrast {
  return !!contrast && (contrast.difference.low > 0 || contrast.difference.high < 0);
}

/** The first model's gaps, and then its weak subgroups where the held-out intervals bear them out. */
export function fairnessVerdict({ fairness }: RunResult): string[] {
  if (!fairness) return [];
  const { weakest } = fairness.models[0];
  const all = fairness.challenges.map(({ targets }) => targets[0].mostFlipped);
  const [flipped] = all;
  // The first challenge's subgroup must not hide another one.
  const others = all
    .filter(isClear)
    .filter(({ description }) => !isClear(flipped) || description !== flipped.description);
  const other = ranked(others, ({ difference }) => difference.value).find(
    ({ difference }) => difference.value >= NOTABLE_GAP,
  );
  const told = ({ description, inside, outside, difference: { low, high } }: Contrast): string => {
    const [least, most] = high < 0 ? [-high, -low] : [low, high];
    const rates = `${percent(inside?.value ?? null)} against ${percent(outside?.value ?? null)} elsewhere`;
    return `where ${description} (${rates}, a gap of ${hundredths(least)} to ${points(most)})`;
  };
  const findings = [
    isClear(weakest) && `accuracy is lowest ${told(weakest)}`,
    isClear(flipped) && `the first challenge flips most ${told(flipped)}`,
    other && `challenge ${all.indexOf(other) + 1} flips most ${told(other)}`,
  ].filter(Boolean);
  return [
    ...gapSentences(fairness),
    ...(findings.length > 0 ? [`On held-out samples, ${findings.join(', and ')}.`] : []),
  ];
}

/** The first model's groups, clean and under the first challenge. */
export function groupTable({ fairness }: RunResult): Table {
  const changed = fairness?.challenges[0]?.targets[0].columns ?? [];
  const shown = (fairness?.models[0].columns ?? []).flatMap(({ column, groups, worst, supported }) => {
    const notable = [worst, ...supported.flatMap(({ lower, higher }) => [lower.name, higher.name])];
    const own = changed.find((each) => each.column === column)?.groups;
    return groups
      .filter(({ name }, place) => place < GROUPS_SHOWN || notable.includes(name))
      .map((group) => ({ ...group, column, flips: own?.find(({ name }) => name === group.name)?.flips ?? null }));
  });
  const table = tableOf(shown, {
    Group: ({ column, name }) => `${column} = ${name}`,
    Samples: ({ size }) => count(size),
    Accuracy: ({ accuracy }) => percentWithInterval(accuracy),
    Positive: ({ positiveRate }) => percentWithInterval(positiveRate),
    'True positive': ({ truePositiveRate }) => percentWithInterval(truePositiveRate),
    'False positive': ({ falsePositiveRate }) => percentWithInterval(falsePositiveRate),
    'Flipped by challenge 1': ({ flips }) => percentWithInterval(flips),
  });
  return withoutEmptyColumns(table);
}

export function gapTable({ fairness, models }: RunResult): Table {
  const all = (fairness?.models ?? []).flatMap(({ columns }, i) =>
    columns.map((each) => ({ ...each, model: models[i] })),
  );
  const table = tableOf(all, {
    Model: ({ model }) => modelName(model),
    Column: ({ column }) => column,
    'Demographic parity': ({ gaps }) => gapWithInterval(gaps.demographicParity),
    'Selection ratio': ({ gaps }) => ratioWithInterval(gaps.selectionRatio),
    'Equalised odds': ({ gaps }) => gapWithInterval(gaps.equalisedOdds),
    'Accuracy gap': ({ gaps }) => gapWithInterval(gaps.accuracy),
    'Counterfactual flips': ({ counterfactualFlips }) => percentWithInterval(counterfactualFlips),
  });
  return withoutEmptyColumns(table);
}

/** Each subgroup that was chosen on the search split, with its held-out figures. */
export function subgroupTable({ fairness, models }: RunResult): Table {
  const row = (who: string, figure: string, contrast: Contrast | null) =>
    contrast?.inside ? [{ ...contrast, who, figure, samples: contrast.inside.total }] : [];
  const rows = [
    ...(fairness?.models ?? []).flatMap(({ weakest }, i) => row(modelName(models[i]), 'accuracy', weakest)),
    ...(fairness?.challenges ?? []).flatMap(({ targets }, i) =>
      row(`Challenge ${i + 1}`, 'flip rate', targets[0].mostFlipped),
    ),
  ];
  return tableOf(rows, {
    For: ({ who }) => who,
    Subgroup: ({ description }) => description,
    Samples: ({ samples }) => count(samples),
    Figure: ({ figure }) => figure,
    Inside: ({ inside }) => percentWithInterval(inside),
    Outside: ({ outside }) => percentWithInterval(outside),
    'Gap in points': ({ difference }) => differenceWithInterval(difference),
  });
}

/** Each model's flip rate by group under its worst fresh recipe. */
export function freshGroupTable({ fairness, models }: RunResult): Table {
  const all = fairness?.models ?? [];
  const rows = (all[0]?.fresh?.columns ?? []).flatMap(({ column, groups }, place) =>
    groups
      .slice(0, GROUPS_SHOWN)
      .map(({ name }) => [
        `${column} = ${name}`,
        ...all.map(({ fresh }) =>
          percentWithInterval(fresh?.columns[place].groups.find((each) => each.name === name)?.flips ?? null),
        ),
      ]),
  );
  return { head: ['Group', ...models.map(modelName)], rows };
}
