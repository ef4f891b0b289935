import { count, differenceWithInterval, percent, percentWithInterval } from '../../core/format.js';
import type { Estimate } from '../../core/statistics/index.js';
import { table } from '../terminal/text.js';
import type { ComparedRun, RunComparison } from './compare-runs.js';
import type { ModelComparison } from './replay.js';
import type { ReplayResult, Scope } from './replay-result.js';

const warningLines = (warnings: string[]): string[] => [...new Set(warnings)].map((text) => `Warning: ${text}`);

function describeScope({ collection, samples }: Scope): string {
  const source =
    samples.source === 'stored'
      ? 'stored samples'
      : `samples of other data, at fidelity ${collection.minFidelity} or more`;
  return `The collection ${collection.name} (run ${collection.runId}) on ${count(samples.count)} ${source}. Intervals are 95%.`;
}

function describeGate({ checks, passed, baseline }: ReplayResult): string[] {
  if (checks.length === 0) return [];
  const failed = checks.filter((check) => !check.passed);
  return [
    '',
    ...(baseline && !baseline.paired
      ? ['The baseline was scored on other samples, so the tests are unpaired and less sensitive.']
      : []),
    passed
      ? `The gate passed all ${checks.length} checks.`
      : `The gate failed ${failed.length} of ${checks.length} checks:`,
    ...failed.map(({ challenge, message }) => `  ${challenge ? `${challenge} ` : ''}${message}`),
  ];
}

export function describeReplay(result: ReplayResult): string {
  const { model, clean, challenges, warnings } = result;
  const rows = challenges.map(({ id, flips, collectionFlipRate, description }) => [
    id,
    percentWithInterval(flips),
    percent(collectionFlipRate),
    description,
  ]);
  return [
    describeScope(result),
    `${model.name}: preprocessing, ${model.preprocessing}.`,
    `${model.name}: clean accuracy ${percentWithInterval(clean)}.`,
    ...warningLines(warnings),
    '',
    table([['challenge', 'flip rate', 'in the run', 'recipe'], ...rows]),
    ...describeGate(result),
  ].join('\n');
}

export function describeModels(comparison: ModelComparison): string {
  const { models, differences } = comparison;
  const [first] = models;
  const header = [
    '',
    ...models.map(({ model }) => model.name),
    ...differences.map(({ model }) => `${model} less ${first.model.name}`),
    '',
  ];
  const accuracy = [
    'clean accuracy',
    ...models.map(({ clean }) => percentWithInterval(clean)),
    ...differences.map(({ cleanAccuracy }) => differenceWithInterval(cleanAccuracy)),
    '',
  ];
  const flipRates = first.challenges.map(({ id, description }, place) => [
    `flips ${id}`,
    ...models.map(({ challenges }) => percentWithInterval(challenges[place].flips)),
    ...differences.map(({ challenges }) => differenceWithInterval(challenges[place].flipRate)),
    description,
  ]);
  return [
    describeScope(comparison),
    ...models.map(({ model }) => `${model.name}: preprocessing, ${model.preprocessing}.`),
    ...warningLines(models.flatMap(({ warnings }) => warnings)),
    '',
    table([header, accuracy, ...flipRates]),
  ].join('\n');
}

/** A run's figures by the name of their row. */
function cellsOf(run: ComparedRun): Map<string, string> {
  const estimates: [string, Estimate | null | undefined][] = [
    ['first challenge flips', run.firstChallenge?.flipRate],
    ...run.families.map(({ family, flipRate }): [string, Estimate] => [`best ${family} flips`, flipRate]),
  ];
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
    ['search', `${run.strategy}, seed ${run.seed}, fidelity ${run.minFidelity}`],
    ['cost', `${count(run.generations)} generations, ${count(run.queries)} queries`],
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
