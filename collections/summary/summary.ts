import { ranked } from '../../core/util/arrays.js';
import {
  count,
  differenceWithInterval,
  flipsOrBound,
  hundredths,
  percent,
  percentWithInterval,
  points,
} from '../../core/util/format.js';
import { leadingMetrics, shownMetrics } from '../../report/metrics.js';
import { warningLines } from '../../system/terminal.js';
import type { ModelMetrics, ReplayResult, Scope } from '../replay/result.js';
import { partsNote, showsValidShare, UNLABELLED_NOTE, wordsFor } from './figures.js';

/** What the terminal and the Markdown summary both say of a replay. */
interface ReplaySummary {
  facts: string[];
  /** Each with its header as the first row. */
  tables: { lead: string; rows: string[][] }[];
  /** Null where no gate was asked for. */
  verdict: string | null;
  /** The checks that did not pass. */
  problems: string[];
}

export function describeScope(scope: Scope): string[] {
  const { collection, samples } = scope;
  const source = samples.source === 'stored' ? 'stored samples' : 'samples of other data';
  const clusters = samples.clusters ? ` in ${count(new Set(samples.clusters).size)} clusters` : '';
  return [
    `The collection ${collection.name} (run ${collection.runId}) on ${count(samples.count)} ${source}${clusters}. Intervals are 95%.`,
    ...(samples.unlabelled ? [UNLABELLED_NOTE] : []),
    ...partsNote(scope),
  ];
}

function flipTable({ challenges, baseline, model, samples }: ReplayResult): ReplaySummary['tables'][number] {
  const hasValid = challenges.some(showsValidShare);
  const rows = challenges.map((challenge) => {
    const difference = baseline?.differences.find((each) => each.challenge === challenge.id);
    const flips = difference?.baselineFlips;
    return [
      challenge.id,
      flipsOrBound(challenge),
      ...(flips ? [flipsOrBound({ flips, measured: difference.baselineMeasured })] : []),
      ...(hasValid ? [percent(challenge.validShare ?? 1)] : []),
      percent(challenge.collectionFlipRate),
      challenge.description,
    ];
  });
  const names = baseline ? [model.name, baseline.name] : ['flip rate'];
  return {
    lead: samples.unlabelled ? 'Flip rates (changed predictions):' : 'Flip rates:',
    rows: [['challenge', ...names, ...(hasValid ? ['valid'] : []), 'in the run', 'recipe'], ...rows],
  };
}

/** The task's own metrics, such as mAP. Under a challenge they are of the samples with a valid change. */
export function metricTables(
  { collection }: Scope,
  models: (ModelMetrics & { model: { name: string } })[],
): ReplaySummary['tables'] {
  const lines = models.flatMap(({ model, metrics, challenges }) => [
    ...(metrics ? [{ model, name: 'clean', changed: metrics, clean: undefined }] : []),
    ...challenges.flatMap(({ id, metrics }) => (metrics ? [{ model, name: id, ...metrics }] : [])),
  ]);
  const shown = shownMetrics(
    collection.task ?? '',
    lines.map(({ changed }) => changed),
  );
  const rows = lines.map(({ model, name, clean, changed }) => [
    ...(models.length > 1 ? [model.name] : []),
    name,
    ...shown.map(({ of }) => (clean && of(clean) !== 'n/a' ? `${of(clean)} → ${of(changed)}` : of(changed))),
  ]);
  const head = [...(models.length > 1 ? [''] : []), '', ...shown.map(({ title }) => title)];
  return shown.length > 0
    ? [{ lead: 'Metrics, clean and before → after each valid change:', rows: [head, ...rows] }]
    : [];
}

function differenceTables(result: ReplayResult): ReplaySummary['tables'] {
  const { baseline, model, challenges, clean } = result;
  if (!baseline) return [];
  const rows = baseline.differences.map((each) => [
    each.challenge ?? 'clean',
    percentWithInterval(each.model),
    percentWithInterval(each.baseline),
    differenceWithInterval(each.difference) +
      (challenges.find(({ id }) => id === each.challenge)?.measured === false ? ', not measured' : ''),
    hundredths(each.smallestLoss),
  ]);
  const figure = clean
    ? 'Accuracy'
    : `Clean agreement with ${baseline.name}, and predictions kept under each challenge`;
  const pairing = baseline.paired ? 'paired' : 'unpaired, as the baseline was scored on other samples';
  return [
    {
      lead: `${figure}. Differences are in points and ${pairing}:`,
      rows: [['', model.name, baseline.name, 'difference', 'smallest visible loss'], ...rows],
    },
  ];
}

function verdictOf(result: ReplayResult): string | null {
  const { checks, outcome, baseline } = result;
  if (checks.length === 0) return null;
  const share = `${checks.filter((check) => check.outcome === outcome).length} of ${checks.length} checks`;
  if (outcome === 'fail') return `The gate failed ${share}.`;
  if (outcome === 'inconclusive') {
    const needs = checks.flatMap(({ passed, samplesNeeded }) => (passed ? [] : [samplesNeeded ?? Infinity]));
    const most = Math.max(...needs);
    const remedy = Number.isFinite(most)
      ? ` About ${count(most)} samples would settle it${result.counted ? '' : ' (--data)'}.`
      : '';
    return `The gate is inconclusive on ${share}, which is not a pass.${remedy}`;
  }
  const passed = `The gate passed all ${checks.length} checks.`;
  if (!baseline || !checks.some(({ gate }) => gate === 'baseline')) return passed;
  const [onClean, ...changed] = baseline.differences.map(({ smallestLoss }) => smallestLoss);
  const [worst] = ranked(baseline.differences, ({ difference }) => -(difference?.value ?? 0));
  const loss = -(worst.difference?.value ?? 0);
  const seen =
    loss > 0
      ? ` The largest loss measured is ${points(loss)}, ${worst.challenge ? `under ${worst.challenge}` : 'on the clean samples'}.`
      : '';
  return `${passed} That means only that no loss is beyond noise: it could miss ${points(onClean)} in ${wordsFor(result).clean.toLowerCase()}, and ${points(Math.max(...changed))} under a challenge.${seen} To hold the loss to a limit, pass --max-drop.`;
}

export function summaryOf(result: ReplayResult): ReplaySummary {
  const { model, clean, checks, collection, metrics, flipDefinition, baseline } = result;
  const leading = metrics && leadingMetrics(collection.task ?? '', metrics);
  const other = baseline?.metrics && { ...baseline.metrics, model: baseline };
  return {
    facts: [
      ...describeScope(result),
      `${model.name}: preprocessing, ${model.preprocessing}.`,
      ...(flipDefinition ? [flipDefinition] : []),
      ...(clean
        ? [`${model.name}: clean accuracy ${percentWithInterval(clean)}${leading ? `; ${leading}` : ''}.`]
        : []),
      ...warningLines(result.warnings),
    ],
    tables: [
      flipTable(result),
      ...metricTables(result, other ? [result, other] : [result]),
      ...differenceTables(result),
    ],
    verdict: verdictOf(result),
    problems: (['fail', 'inconclusive'] as const).flatMap((wanted) =>
      checks
        .filter(({ outcome }) => outcome === wanted)
        .map(({ challenge, message }) => `${wanted}: ${challenge ? `${challenge} ` : ''}${message}`),
    ),
  };
}
