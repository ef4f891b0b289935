import type { Estimate } from '../core/statistics/index.js';
import { count, flipsOrBound, percent, percentWithInterval, shortList } from '../core/util/format.js';
import { table, warningLines } from '../system/terminal.js';
import type { ComparedRate, ComparedRun, RunComparison } from './compare-runs.js';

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

export function describeRunComparison({ runs, warnings }: RunComparison): string {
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
