import { suggest } from '../core/config/check.js';
import type { Limits, Requirements } from '../core/config/requirements.js';
import { OBJECT_SIZES, type PartFilter } from '../core/samples/parts.js';
import { describeWhere, isMember } from '../core/samples/subgroups.js';
import type { Baseline } from '../core/samples/target.js';
import { groupBy, range } from '../core/util/arrays.js';
import { UserError } from '../core/util/errors.js';
import type { LimitedSlice } from '../core/verdict/checks.js';
import { hasClasses } from './classes.js';
import { predictionName } from './scores.js';

/** Some of the samples, or of their parts: a class, a size, a group, or several of those at once. */
export interface Slice {
  kind: 'class' | 'size' | 'group';
  name: string;
  samples: number[];
  keep?: PartFilter;
}

const allOf = ({ keys }: Baseline): number[] => range(keys.length);

function classTitle({ target }: Baseline, label: number): string {
  return `${target.unlabelled ? 'predicted class' : 'class'} ${predictionName(target.classNames, label)}`;
}

export function classSlices(baseline: Baseline): Slice[] {
  if (baseline.parts) {
    const labels = new Set(
      baseline.parts
        .flat()
        .flatMap(({ label, passed, isFalseAlarm }) => (passed === null || isFalseAlarm ? [] : (label ?? []))),
    );
    return [...labels]
      .sort((a, b) => a - b)
      .map((label) => ({
        kind: 'class',
        name: classTitle(baseline, label),
        samples: allOf(baseline),
        keep: (part) => part.label === label,
      }));
  }
  if (!hasClasses(baseline)) return [];
  return [...groupBy(allOf(baseline), (sample) => baseline.labels[sample])]
    .filter(([label]) => label in baseline.target.classNames)
    .sort(([a], [b]) => a - b)
    .map(([label, samples]) => ({ kind: 'class', name: classTitle(baseline, label), samples }));
}

const hasSizes = ({ parts = [] }: Baseline): boolean => parts.some((own) => own.some(({ size }) => size));

export function sizeSlices(baseline: Baseline): Slice[] {
  return (hasSizes(baseline) ? OBJECT_SIZES : []).map((size) => ({
    kind: 'size',
    name: `${size} objects`,
    samples: allOf(baseline),
    keep: (part) => part.size === size,
  }));
}

export function groupSlices(baseline: Baseline): Slice[] {
  return Object.entries(baseline.groups ?? {}).flatMap(([column, values]) =>
    [...groupBy(allOf(baseline), (sample) => values[sample])]
      .sort(([a], [b]) => a.localeCompare(b, 'en'))
      .map(([value, samples]): Slice => ({ kind: 'group', name: describeWhere({ [column]: value }), samples })),
  );
}

/** By the model's name for the class, or the data's. */
function classNamed(name: string, { target }: Baseline): number {
  const label = target.classNames.includes(name) ? target.classNames.indexOf(name) : new Map(target.outputOf).get(name);
  if (label !== undefined) return label;
  const known = [...new Set([...target.classNames, ...target.outputOf.map(([each]) => each)])];
  throw new UserError(`require.slices names the class "${name}", which there is not. ${suggest(name, known)}`);
}

function namedSlice(
  { class: name, size, where = {} }: NonNullable<Requirements['slices']>[number],
  baseline: Baseline,
): Slice {
  for (const [column, value] of Object.entries(where)) {
    const values = [...new Set(baseline.groups?.[column])];
    if (!values.includes(value))
      throw new UserError(
        `require.slices asks for ${column} = ${value}, which no sample has. ${suggest(value, values)}`,
      );
  }
  const label = name === undefined ? undefined : classNamed(name, baseline);
  const isInside = (sample: number): boolean =>
    (label === undefined || baseline.parts !== undefined || baseline.labels[sample] === label) &&
    isMember(where, baseline.groups, sample);
  const titles = [
    label === undefined ? '' : classTitle(baseline, label),
    size && `${size} objects`,
    describeWhere(where),
  ];
  return {
    kind: label === undefined ? 'group' : 'class',
    name: titles.filter(Boolean).join(' and '),
    samples: allOf(baseline).filter(isInside),
    keep: baseline.parts && ((part) => (label === undefined || part.label === label) && (!size || part.size === size)),
  };
}

/** The slices that have limits of their own. It throws where one names a class or a value that the data lacks. */
export function limitedSlices({ eachClass, eachGroup, slices = [] }: Requirements, baseline: Baseline): LimitedSlice[] {
  if (!hasSizes(baseline) && slices.some(({ size }) => size)) {
    throw new UserError('require.slices sets limits for a size, which only the objects of a detector have.');
  }
  if (!hasClasses(baseline) && !baseline.parts && (eachClass || slices.some((slice) => slice.class !== undefined))) {
    throw new UserError('require sets limits for classes, and in this task a sample has no one class. Use groups.');
  }
  const each = (found: Slice[], limits: Limits): LimitedSlice[] =>
    found.map((slice) => ({ ...slice, limits, siblings: found.length }));
  return [
    ...slices.flatMap((given) => each([namedSlice(given, baseline)], given)),
    ...(eachClass ? each(classSlices(baseline), eachClass) : []),
    ...(eachGroup ? each(groupSlices(baseline), eachGroup) : []),
  ];
}
