import type { Estimate } from '../core/statistics/index.js';
import {
  count,
  differenceWithInterval,
  flipsOrBound,
  percent,
  percentWithInterval,
  points,
  shortList,
} from '../core/util/format.js';
import { table } from '../system/terminal.js';
import type { ComparedRate, ComparedRun, RunComparison } from './compare-runs.js';
import { challengeOf } from './contrast.js';
import { showsValidShare } from './figures.js';
import type { ModelComparison } from './replay.js';
import type { ReplayResult } from './replay-result.js';
import type { Shrunk } from './shrink.js';
import { describeScope, summaryOf, warningLines } from './summary.js';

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
    ...warningLines(models.flatMap(({ warnings }) => warnings)),
    '',
    table([header, header.map((_, column) => figures[column] ?? ''), ...flipRates]),
  ].join('\n');
}

function flipRows(name: string, { flipRate, validShare, measured }: ComparedRate, flips: string): [string, string][] {
  const valid: [string, string][] = validShare < 1 ? [[`${name} valid`, percent(validShare)]] : [];
  return [[`${name} ${flips}`, flipsOrBound({ flips: flipRate, measured })], ...valid];
}

/** A run's figures by the name of their row. */
function cellsOf(run: ComparedRun): Map<string, string> {
  const flips = run.unlabelled ? 'changes predictions' : 'flips';
  const estimates: [string, Estimate | null][] = [];
  for (const [place, { group, clean, freshFlips, corruptions }] of run.models.entries()) {
    const row = group === 'original' && place > 0 ? `original ${place + 1}` : group;
    estimates.push(
      [`${row}: clean accuracy`, clean],
      [`${row}: fresh flips`, freshFlips],
      [`${row}: corruption accuracy`, corruptions],
    );
  }
  return new Map([
    ['status', run.status],
    ['models', run.models.flatMap(({ name, group }) => (group === 'original' ? [name] : [])).join(', ')],
    [
      'search',
      `${run.strategy}, seed ${run.seed}, ${run.gate === 'none' ? 'no gate' : `fidelity ${run.minFidelity}${run.gate === 'every' ? '' : ' for combinations'}`}`,
    ],
    ['cost', `${count(run.generations)} generations, ${count(run.queries)} queries`],
    [
      'conditions',
      typeof run.conditions === 'string' ? run.conditions : `own: ${shortList(Object.keys(run.conditions), 3)}`,
    ],
    ...(run.firstChallenge ? flipRows('first challenge', run.firstChallenge, flips) : []),
    ...run.families.flatMap((best) => flipRows(`best ${best.family}`, best, flips)),
    ...estimates.flatMap(([row, estimate]): [string, string][] =>
      estimate ? [[row, percentWithInterval(estimate)]] : [],
    ),
  ]);
}

export function describeRuns({ runs, warnings }: RunComparison): string {
  const columns = runs.map(cellsOf);
  const names = [...new Set(columns.flatMap((cells) => [...cells.keys()]))];
  const rows = names.map((name) => [name, ...columns.map((cells) => cells.get(name) ?? '-')]);
  return [
    table([['', ...runs.map(({ runId }) => runId)], ...rows]),
    '',
    ...runs.flatMap(({ runId, firstChallenge }) =>
      firstChallenge ? [`First challenge of ${runId}: ${firstChallenge.description}`] : [],
    ),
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
