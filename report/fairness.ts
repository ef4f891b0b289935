import { ranked } from '../core/collections.js';
import { changeByGroup, cleanByGroup, mostFlipped, positiveOf } from '../core/fairness.js';
import { count, percent, percentWithInterval, points } from '../core/format.js';
import type { Contrast, RunResult } from '../core/result.js';
import type { RunRecord } from './record.js';
import { modelName, type Table, withoutEmptyColumns } from './tables.js';

/** Of one column, the largest. The result has them all. */
const GROUPS_SHOWN = 12;
/** A later challenge's subgroup gets into the verdict from this gap in flip rate. */
const NOTABLE_GAP = 0.1;

export function fairnessOf({ models, originals, rounds }: RunRecord): RunResult['fairness'] {
  const [first] = originals;
  if (Object.keys(first?.groups ?? {}).length === 0) return null;
  const positive = positiveOf(first);
  return {
    positiveClass: positive === null ? null : first.target.classNames[positive],
    models: models.map(({ baseline, measures, worst }) => ({
      ...cleanByGroup(baseline, measures),
      fresh: worst && changeByGroup(worst.heldOut, baseline, mostFlipped(worst.search, baseline)),
    })),
    challenges: (rounds[0]?.search.collection ?? []).map(({ challenge, outcomes, subgroups }) => ({
      id: challenge.id,
      targets: outcomes.map((each, i) => changeByGroup(each, originals[i], subgroups?.where[i] ?? null)),
    })),
  };
}

const gap = (value: number | null): string => (value === null ? 'n/a' : points(value));

const gapOf = ({ inside, outside }: Contrast): number => (inside?.value ?? 0) - (outside?.value ?? 0);

function isClear({ inside, outside }: Contrast, side: 'below' | 'above'): boolean {
  if (!inside || !outside) return false;
  return side === 'below' ? inside.high < outside.low : inside.low > outside.high;
}

/** The first model's weak subgroups, where the held-out intervals bear them out. */
export function fairnessVerdict({ fairness }: RunResult): string[] {
  const weakest = fairness?.models[0].weakest;
  const all = (fairness?.challenges ?? []).map(({ targets }) => targets[0].mostFlipped);
  const [flipped] = all;
  // The first challenge's subgroup must not hide another one.
  const others = all.flatMap((each) =>
    each && each.description !== flipped?.description && isClear(each, 'above') ? [each] : [],
  );
  const other = ranked(others, gapOf).find((each) => gapOf(each) >= NOTABLE_GAP);
  const against = ({ inside, outside }: Contrast): string =>
    `${percent(inside?.value ?? null)} against ${percent(outside?.value ?? null)} elsewhere`;
  const findings = [
    weakest && isClear(weakest, 'below') && `accuracy is lowest where ${weakest.description} (${against(weakest)})`,
    flipped &&
      isClear(flipped, 'above') &&
      `the first challenge flips most where ${flipped.description} (${against(flipped)})`,
    other && `challenge ${all.indexOf(other) + 1} flips most where ${other.description} (${against(other)})`,
  ].filter(Boolean);
  return findings.length > 0 ? [`On held-out samples, ${findings.join(', and ')}.`] : [];
}

/** The first model's groups, clean and under the first challenge. */
export function groupTable({ fairness }: RunResult): Table {
  const changed = fairness?.challenges[0]?.targets[0].columns ?? [];
  const rows = (fairness?.models[0].columns ?? []).flatMap(({ column, groups, worst }) =>
    groups
      .filter(({ name }, place) => place < GROUPS_SHOWN || name === worst)
      .map((group) => {
        const own = changed.find((each) => each.column === column)?.groups.find(({ name }) => name === group.name);
        const rates = [group.positiveRate, group.truePositiveRate, group.falsePositiveRate];
        return [
          `${column} = ${group.name}`,
          count(group.size),
          percentWithInterval(group.accuracy),
          ...rates.map((each) => percent(each?.value ?? null)),
          percentWithInterval(own?.flips ?? null),
        ];
      }),
  );
  const head = [
    'Group',
    'Samples',
    'Accuracy',
    'Positive',
    'True positive',
    'False positive',
    'Flipped by challenge 1',
  ];
  return withoutEmptyColumns({ head, rows });
}

export function gapTable({ fairness, models }: RunResult): Table {
  const rows = (fairness?.models ?? []).flatMap(({ columns }, model) =>
    columns.map(({ column, groups, worst, demographicParity, equalisedOdds, counterfactualFlips }) => [
      modelName(models[model]),
      column,
      gap(demographicParity),
      gap(equalisedOdds),
      `${worst}: ${percent(groups.find(({ name }) => name === worst)?.accuracy?.value ?? null)}`,
      percentWithInterval(counterfactualFlips),
    ]),
  );
  const head = ['Model', 'Column', 'Demographic parity', 'Equalised odds', 'Lowest accuracy', 'Counterfactual flips'];
  return withoutEmptyColumns({ head, rows });
}

/** Each subgroup that was chosen on the search split, with its held-out figures. */
export function subgroupTable({ fairness, models }: RunResult): Table {
  const row = (who: string, figure: string, contrast: Contrast | null | undefined): string[][] => {
    if (!contrast?.inside) return [];
    const { description, inside, outside } = contrast;
    return [[who, description, count(inside.total), figure, percentWithInterval(inside), percentWithInterval(outside)]];
  };
  const rows = [
    ...(fairness?.models ?? []).flatMap(({ weakest }, i) => row(modelName(models[i]), 'accuracy', weakest)),
    ...(fairness?.challenges ?? []).flatMap(({ targets }, i) =>
      row(`Challenge ${i + 1}`, 'flip rate', targets[0].mostFlipped),
    ),
  ];
  return { head: ['For', 'Subgroup', 'Samples', 'Figure', 'Inside', 'Outside'], rows };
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
