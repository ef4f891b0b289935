import { range, ranked } from '../util/arrays.js';
import type { Groups } from './target.js';

/** The samples that have all these values, by column. */
export type Where = Record<string, string>;

export interface Subgroup {
  where: Where;
  /** One for each sample. */
  members: boolean[];
}

export interface Count {
  hits: number;
  total: number;
}

const MAX_SUBGROUPS = 200;
/** A subgroup's rate is drawn towards everyone's as if it had so many typical samples more. */
const PRIOR_SAMPLES = 20;

export function isMember(where: Where, groups: Groups | undefined, sample: number): boolean {
  return Object.entries(where).every(([column, value]) => groups?.[column]?.[sample] === value);
}

export function describeWhere(where: Where): string {
  return Object.entries(where)
    .map(([column, value]) => `${column} = ${value}`)
    .sort()
    .join(' and ');
}

/** Each value of a column, and each pair of values of two columns; the largest, where there are very many. */
export function subgroupsOf(groups: Groups = {}): Subgroup[] {
  const columns = Object.keys(groups).sort();
  const samples = range(groups[columns[0]]?.length ?? 0);
  const pairs = columns.flatMap((first, i) => columns.slice(i + 1).map((second) => [first, second]));
  const found = [...columns.map((column) => [column]), ...pairs].flatMap((chosen) => {
    const sizes = new Map<string, { first: number; size: number }>();
    for (const sample of samples) {
      const key = chosen.map((column) => groups[column][sample]).join('\0');
      const entry = sizes.get(key) ?? { first: sample, size: 0 };
      entry.size++;
      sizes.set(key, entry);
    }
    return [...sizes.values()].map(({ first, size }) => ({
      size,
      where: Object.fromEntries(chosen.map((column) => [column, groups[column][first]])),
    }));
  });
  return ranked(found, ({ size }) => size)
    .filter(({ size }) => size < samples.length)
    .slice(0, MAX_SUBGROUPS)
    .map(({ where }) => {
      const entries = Object.entries(where);
      return { where, members: samples.map((i) => entries.every(([column, value]) => groups[column][i] === value)) };
    });
}

/** The rate inside a subgroup less the rate outside it, shrunk so that luck on a few samples counts for little. */
export function shrunkGap(inside: Count, all: Count): number {
  if (inside.total === 0 || inside.total === all.total) return 0;
  const shrunk = ({ hits, total }: Count): number =>
    (hits + (PRIOR_SAMPLES * all.hits) / all.total) / (total + PRIOR_SAMPLES);
  return shrunk(inside) - shrunk({ hits: all.hits - inside.hits, total: all.total - inside.total });
}

/** The subgroup whose rate of `hits` lies furthest above the rest's. The two lists hold samples. */
export function mostAffected(subgroups: Subgroup[], eligible: number[], hits: number[]): Subgroup | null {
  const all = { hits: hits.length, total: eligible.length };
  const gaps = subgroups.map((subgroup) => {
    const within = (samples: number[]): number => samples.filter((sample) => subgroup.members[sample]).length;
    return { subgroup, gap: shrunkGap({ hits: within(hits), total: within(eligible) }, all) };
  });
  return ranked(gaps, ({ gap }) => gap).find(({ gap }) => gap > 0)?.subgroup ?? null;
}

/** The name of a domain's measure of how often a prediction changes with a group column alone. */
export function counterfactualName(column: string): string {
  return `Counterfactual flips: ${column}`;
}
