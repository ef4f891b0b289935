import { isMeasured } from '../core/recipes/gate.js';
import type { CommonChallenge, CommonResult } from '../core/result/common.js';
import { measureWithInterval } from '../core/result/measures.js';
import type { Challenge, Group, Measure, ModelResult, RunResult, StopReason } from '../core/result/schema.js';
import type { Estimate } from '../core/statistics/index.js';
import { sum } from '../core/util/arrays.js';
import { count, differenceWithInterval, flipsOrBound, percent, percentWithInterval } from '../core/util/format.js';
import { wordsOf } from './words.js';

/** The ends of "Hardening stopped ...". */
export const STOP_REASONS: Record<StopReason, string> = {
  rounds: 'at its round limit',
  time: 'at its time budget',
  tokens: 'at its token budget',
  plateau: 'on a plateau',
};

/** Plain text, so that the page and the Markdown summary give the same figures. */
export interface Table<Cell = string> {
  head: string[];
  rows: Cell[][];
}

const GROUP_NAMES: Record<Group, string> = {
  original: 'Original',
  hardened: 'Hardened',
  static: 'Plain training (static)',
  standard: 'Standard augmentation',
  random: 'Random recipes',
  'worst-of-k': 'Worst of k random recipes',
  evolved: 'Evolved recipes',
};

export function modelName({ group, arm, name }: ModelResult): string {
  if (!arm) return name;
  return group === 'hardened' ? `Hardened (${GROUP_NAMES[arm].toLowerCase()})` : GROUP_NAMES[arm];
}

export function formatTime(iso: string): string {
  return `${iso.slice(0, 16).replace('T', ' ')} UTC`;
}

/** Why the figures may be incomplete; null for a completed run. */
export function caveatOf({ status, error }: CommonResult): string | null {
  if (status === 'completed') return null;
  const state = status === 'failed' ? 'failed' : status === 'cancelled' ? 'was cancelled' : `is ${status}`;
  return `This run ${state}, so these are its findings so far.${error ? ` ${error.message}` : ''}`;
}

/** A row for each item, with each column's heading beside what fills it. */
export function tableOf<T>(items: T[], columns: Record<string, (item: T) => string>): Table {
  return { head: Object.keys(columns), rows: items.map((item) => Object.values(columns).map((cell) => cell(item))) };
}

export function withoutEmptyColumns({ head, rows }: Table): Table {
  const isUsed = (_: string, column: number): boolean => rows.some((row) => row[column] !== 'n/a');
  return { head: head.filter(isUsed), rows: rows.map((row) => row.filter(isUsed)) };
}

/** A challenge under its number in the run's order. */
export type ListedChallenge = Challenge & { number: number };

/** Real and synthetic changes apart, and without those that flip no held-out sample. */
export function listedChallenges({ challenges }: RunResult): { real: ListedChallenge[]; synthetic: ListedChallenge[] } {
  const listed = challenges.map((each, i) => ({ ...each, number: i + 1 })).filter(({ flipRate }) => flipRate > 0);
  return { real: listed.filter((each) => !each.synthetic), synthetic: listed.filter((each) => each.synthetic) };
}

export function challengeTable(result: RunResult, challenges: ListedChallenge[]): Table {
  const { models } = result;
  const several = (challenges[0]?.targets.length ?? 0) > 1 ? challenges[0].targets.map((_, i) => models[i].name) : [];
  return {
    head: ['#', 'Change', 'Family', `${wordsOf(result).flipRate} (95% interval)`, ...several, 'Valid'],
    rows: challenges.map((challenge) => [
      String(challenge.number),
      challenge.description,
      challenge.family,
      flipRateWithInterval(challenge),
      ...several.map((_, target) => percent(challenge.targets[target].flips?.value ?? null)),
      percent(challenge.validShare),
    ]),
  };
}

export function flipRateWithInterval({ flipRate, interval: [low, high], validShare }: CommonChallenge): string {
  return flipsOrBound({ flips: { value: flipRate, low, high }, measured: isMeasured({ value: validShare }) });
}

/** A rate with its valid share, where some of its changes were turned away. */
export function gatedRate(flips: Estimate | null | undefined, validShare = 1): string {
  if (!flips || validShare === 1) return percentWithInterval(flips ?? null);
  return `${flipsOrBound({ flips, measured: isMeasured({ value: validShare }) })}, ${percent(validShare)} valid`;
}

export function roundTable({ rounds }: RunResult): Table {
  return withoutEmptyColumns({
    head: ['Round', 'First challenge', 'Its flip rate', 'After retraining', 'Queries to regain', 'Outcome'],
    rows: rounds.map(({ round, swappedIn, challenges: [first], training, queriesToRegain }) => [
      swappedIn ? `${round}, with ${swappedIn}` : String(round),
      first?.description ?? 'none',
      gatedRate(first?.targets[0].flips, first?.validShare),
      gatedRate(training?.after?.flips, training?.after?.valid?.value),
      round === 1 ? 'n/a' : queriesToRegain === null ? 'not regained' : count(queriesToRegain),
      !training ? 'search only' : training.kept ? 'kept' : 'rolled back',
    ]),
  });
}

export function evaluationTable(result: RunResult): Table {
  const evaluated = result.models.flatMap((model) => (model.evaluation ? [{ model, ...model.evaluation }] : []));
  const table = tableOf(evaluated, {
    Model: ({ model }) => modelName(model),
    [wordsOf(result).robust]: ({ model }) => percentWithInterval(model.robust),
    'Worst case': ({ fresh }) => gatedRate(fresh?.flips, fresh?.validShare),
    'Clean accuracy': ({ accuracy }) => percentWithInterval(accuracy),
    Corruptions: ({ corruptions }) => percentWithInterval(corruptions?.main ?? null),
    Seen: ({ corruptions }) => percent(corruptions?.seen ?? null),
    Unseen: ({ corruptions }) => percent(corruptions?.unseen ?? null),
    'Under attack': ({ attack }) => percentWithInterval(attack?.accuracy ?? null),
    Fragility: ({ fragility }) => (fragility.infinite ? 'infinite' : (fragility.mean?.toFixed(3) ?? 'n/a')),
  });
  return withoutEmptyColumns(table);
}

/** The task's and the domain's own figures: for each model when clean, under the first `most` challenges, and under its worst fresh one. */
export function measureTable({ models, challenges }: RunResult, most = Infinity): Table {
  const lines = models.flatMap((model, place): [string, string, Measure[]][] => [
    [modelName(model), 'clean', model.measures],
    ...(model.group === 'original' ? challenges.slice(0, most) : []).map(
      ({ measures }, i): [string, string, Measure[]] => [modelName(model), `challenge ${i + 1}`, measures[place]],
    ),
    [modelName(model), 'fresh search', model.evaluation?.fresh?.measures ?? []],
  ]);
  const names = [...new Set(lines.flatMap(([, , measures]) => measures.map(({ name }) => name)))];
  const cell = (measures: Measure[], name: string): string => {
    const found = measures.find((measure) => measure.name === name);
    return found ? measureWithInterval(found) : 'n/a';
  };
  return {
    head: ['Model', 'Samples', ...names],
    rows: lines
      .filter(([, , measures]) => measures.length > 0)
      .map(([model, samples, measures]) => [model, samples, ...names.map((name) => cell(measures, name))]),
  };
}

/** `better` is the sign of a difference that favours the hardened model. */
function difference(estimate: Estimate | null, better: 1 | -1): string {
  if (!estimate) return 'n/a';
  const { low, high } = estimate;
  const judgement = low <= 0 && high >= 0 ? 'within noise' : low * better > 0 ? 'better' : 'worse';
  return `${differenceWithInterval(estimate)}, ${judgement}`;
}

export function comparisonTable({ comparisons }: RunResult): Table {
  return withoutEmptyColumns({
    head: [
      'Hardened against',
      'It is',
      'Robust accuracy',
      'Worst case',
      'Clean accuracy',
      'Corruptions',
      'Unseen',
      'Under attack',
    ],
    rows: comparisons.map((each) => [
      GROUP_NAMES[each.against],
      each.outcome,
      difference(each.robustAccuracy, 1),
      difference(each.freshFlipRate, -1),
      ...[each.cleanAccuracy, each.corruptionAccuracy, each.unseenAccuracy ?? null, each.attackAccuracy].map(
        (estimate) => difference(estimate, 1),
      ),
    ]),
  });
}

export function corruptionTable({ models }: RunResult): Table {
  const scored = models.flatMap((model) => {
    const cases = model.evaluation?.corruptions?.cases;
    return cases ? [{ name: modelName(model), cases }] : [];
  });
  return {
    head: ['Corruption', 'Kind', ...scored.map(({ name }) => name)],
    rows: (scored[0]?.cases ?? []).map(({ name, main, own, seen }, i) => [
      name,
      `${main ? 'main' : own ? 'own' : 'extra'}, ${seen ? 'seen' : 'unseen'}`,
      ...scored.map(({ cases }) => percent(sum(cases[i].accuracy) / cases[i].accuracy.length)),
    ]),
  };
}

const PURPOSES: Record<string, string> = {
  clean: 'Clean pass',
  search: 'Search',
  control: 'Random recipes, the control',
  finalists: 'Pruning and ranking finalists',
  confirmation: 'Confirmation on held-out samples',
  curves: 'Curves',
  verdict: 'The worst case and its steps',
  diagnosis: 'Columns, slices and the smallest changes',
  hunt: 'The search for each sample',
  training: 'Choosing changes and blends in training',
  evaluation: 'Final evaluation',
  measures: 'Further figures',
};

export function costTable({ cost }: RunResult): Table {
  const spent = Object.entries(cost.queries).filter(([, queries]) => queries > 0);
  return {
    head: ['Purpose', 'Queries'],
    rows: [
      ...spent.map(([purpose, queries]) => [PURPOSES[purpose] ?? purpose, count(queries)]),
      ['Total', count(sum(spent.map(([, queries]) => queries)))],
    ],
  };
}

export function provenanceOf(result: CommonResult & Partial<Pick<RunResult, 'data'>>): [string, string][] {
  const { runId, seed, digest, data, models, versions } = result;
  const facts: [string, string | null][] = [
    ['Run', runId],
    ['Seed', String(seed)],
    ['Digest of the results', digest],
    ['SHA-256 of the test data', data?.sha256 ?? null],
    ...models.map(({ name, sha256 }): [string, string] => [`SHA-256 of ${name}`, sha256]),
    ...models
      .filter(({ group }) => group === 'original')
      .map(({ name, preprocessing }): [string, string] => [`Input of ${name}`, preprocessing.description]),
    [
      'Versions',
      Object.entries(versions)
        .map((entry) => entry.join(' '))
        .join(', '),
    ],
  ];
  return facts.filter((fact): fact is [string, string] => Boolean(fact[1]));
}
