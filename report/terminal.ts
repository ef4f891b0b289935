import { isMeasured } from '../core/recipes/gate.js';
import type { RunResult } from '../core/result/schema.js';
import { count, differenceWithInterval, percent, percentWithInterval } from '../core/util/format.js';
import { table } from '../system/terminal.js';
import { checkTable } from './checks.js';
import { curveTable } from './curves.js';
import { diagnosisTables } from './diagnosis.js';
import { gapTable, groupTable } from './fairness.js';
import { FAMILY_NOTE, familyTable } from './families.js';
import { metricTable } from './metrics.js';
import { perSampleTable } from './per-sample.js';
import { statusLine } from './run-facts.js';
import { verdictLines } from './summary.js';
import {
  flipRateWithInterval,
  gatedRate,
  type ListedChallenge,
  listedChallenges,
  measureTable,
  STOP_REASONS,
  withoutEmptyColumns,
} from './tables.js';
import { wordsOf } from './words.js';

const CURVES_LISTED = 8;
const DIAGNOSIS_ROWS = 5;
const CHECKS_LISTED = 10;

function challengeLines(challenge: ListedChallenge, result: RunResult): string {
  const { models } = result;
  const { flips: verb, answers } = wordsOf(result);
  const { recipe, targets, family, validShare, coverage, description } = challenge;
  const within = percentWithInterval(targets[0].flipsWithinSelection);
  const facts = [
    isMeasured({ value: validShare })
      ? `${verb} ${flipRateWithInterval(challenge)}${result.unlabelled ? ` of the ${answers}` : ''}`
      : flipRateWithInterval(challenge),
    family,
    `${percent(validShare)} valid`,
    ...(recipe.select ? [`covers ${percent(coverage)} of the samples and flips ${within} of those`] : []),
    ...(targets.length > 1 ? targets.map(({ flips }, i) => `${models[i].name} ${percent(flips?.value ?? null)}`) : []),
  ];
  return `${String(challenge.number).padStart(3)}. ${description}\n     ${facts.join(', ')}`;
}

function challengeSection(result: RunResult): string[] {
  const { real, synthetic } = listedChallenges(result);
  const list = (heading: string, challenges: ListedChallenge[]): string[] =>
    challenges.length > 0 ? [[heading, ...challenges.map((each) => challengeLines(each, result))].join('\n')] : [];
  const sections = [
    ...list('Challenges, on held-out samples, with 95% intervals:', real),
    ...list('Synthetic challenges, which nothing makes by accident:', synthetic),
  ];
  const idle = result.challenges.length - real.length - synthetic.length;
  if (idle > 0) sections.push(`Not listed: ${count(idle)} that flipped search samples and no held-out one.`);
  if (!result.challenges[0]?.flipRate || result.unlabelled || wordsOf(result).parts) return sections;
  const { flips, alreadyWrong, accuracyUnderChange } = result.challenges[0].targets[0];
  const counts =
    `Challenge 1 flips ${count(flips?.count ?? 0)} of the ${count(flips?.total ?? 0)} that ${result.models[0].name} gets right, which leaves ` +
    `${percent(accuracyUnderChange?.value ?? null)} accuracy; ${count(alreadyWrong)} were wrong already.`;
  return [`${sections.join('\n\n')}\n${counts}`];
}

function curveSection(result: RunResult): string[] {
  const { head, rows } = curveTable(result);
  if (rows.length === 0) return [];
  const rest = rows.length > CURVES_LISTED ? `\n  The report has ${rows.length - CURVES_LISTED} more.` : '';
  const figures = table([head.map((name) => name.toLowerCase()), ...rows.slice(0, CURVES_LISTED)], '  ');
  return [`Each operator alone, for ${result.verdict.model}:\n${figures}${rest}`];
}

function familySection(result: RunResult): string[] {
  const { head, rows } = familyTable(result);
  return rows.length > 0
    ? [`By family. ${FAMILY_NOTE}\n${table([head.map((name) => name.toLowerCase()), ...rows], '  ')}`]
    : [];
}

function diagnosisSection(result: RunResult): string[] {
  return diagnosisTables(result).map(({ title, note, head, rows }) => {
    const figures = table([head.map((name) => name.toLowerCase()), ...rows.slice(0, DIAGNOSIS_ROWS)], '  ');
    return `${title}, on held-out rows. ${note}\n${figures}`;
  });
}

function checkSection(result: RunResult): string[] {
  const { rows } = checkTable(result, CHECKS_LISTED);
  return rows.length > 1 ? [`Limits:\n${table(rows, '  ')}`] : [];
}

function perSampleSection(result: RunResult): string[] {
  const { head, rows } = perSampleTable(result);
  if (rows.length === 0) return [];
  const figures = table([head.map((name) => name.toLowerCase()), ...rows], '  ');
  return [
    `Sample by sample, on held-out samples:\n${figures}\n"aeb flips ${result.runId} --out FOLDER" saves the flips.`,
  ];
}

function roundSection({ rounds, stoppedBy }: RunResult): string[] {
  if (rounds.length === 0) return [];
  const rows = rounds.map(({ round, challenges, training, queriesToRegain }, i) => [
    String(round),
    gatedRate(challenges[0]?.targets[0].flips, challenges[0]?.validShare),
    gatedRate(training?.after?.flips, training?.after?.valid?.value),
    !rounds[i - 1]?.challenges.length ? 'n/a' : queriesToRegain === null ? 'never' : count(queriesToRegain),
    !training ? '' : training.kept ? 'kept' : 'rolled back',
  ]);
  const heading = `Hardening${stoppedBy ? `, which stopped ${STOP_REASONS[stoppedBy]}` : ''}:`;
  return [
    `${heading}\n${table([['round', 'first challenge', 'after retraining', 'queries to regain', ''], ...rows], '  ')}`,
  ];
}

function filled(header: string[], cells: string[][]): string {
  const { head, rows } = withoutEmptyColumns({ head: header, rows: cells });
  return table([head, ...rows], '  ');
}

function measureSection(result: RunResult): string[] {
  const { head, rows } = measureTable(result, 1);
  return rows.length > 0 ? [`Further figures, on held-out samples, with 95% intervals:\n${filled(head, rows)}`] : [];
}

function metricSection(result: RunResult): string[] {
  const { head, rows } = metricTable(result, 0);
  // A column for each row of the table, since a task may have many metrics.
  const turned = head.map((name, i) => [name, ...rows.map((row) => row[i])]);
  return rows.length > 0 ? [`The usual metrics:\n${table(turned, '  ')}`] : [];
}

function groupSection(result: RunResult): string[] {
  if (!result.fairness) return [];
  const [groups, gaps] = [groupTable(result), gapTable(result)].map(({ head, rows }) => filled(head, rows));
  return [`Groups, for ${result.models[0].name}:\n${groups}`, `Gaps between groups, on clean samples:\n${gaps}`];
}

function evaluationSection({ models, comparisons }: RunResult): string[] {
  const rows = models.flatMap(({ name, arm, robustAccuracy, evaluation: figures }) => {
    if (!figures) return [];
    const { accuracy, fresh, corruptions, attack, fragility } = figures;
    const shares = [accuracy?.value, corruptions?.main?.value, corruptions?.unseen, attack?.accuracy?.value].map(
      (share) => percent(share ?? null),
    );
    const index = fragility.infinite ? 'infinite' : (fragility.mean?.toFixed(3) ?? 'n/a');
    return [[arm ?? name, percent(robustAccuracy), gatedRate(fresh?.flips, fresh?.validShare), ...shares, index]];
  });
  if (rows.length === 0) return [];
  const header = ['', 'robust', 'worst case', 'clean', 'corruptions', 'unseen', 'attacked', 'fragility'];
  const sections = [`Final evaluation, on held-out samples:\n${filled(header, rows)}`];
  if (comparisons.length === 0) return sections;
  const differences = comparisons.map((each) => [
    each.against,
    ...[each.robustAccuracy, each.freshFlipRate, each.cleanAccuracy, each.unseenAccuracy ?? null].map(
      differenceWithInterval,
    ),
  ]);
  return [
    ...sections,
    `Hardened less each other model, in points, with paired intervals:\n${filled([...header.slice(0, 4), 'unseen'], differences)}`,
  ];
}

const SECTIONS = [
  challengeSection,
  familySection,
  curveSection,
  diagnosisSection,
  metricSection,
  perSampleSection,
  roundSection,
  evaluationSection,
  groupSection,
  measureSection,
  checkSection,
];

/** A run's result in words, for the terminal. */
export function describeResult(result: RunResult): string {
  const { models, promotion } = result;
  const hardened = models.find(({ group }) => group === 'hardened');
  return [
    statusLine(result),
    ...SECTIONS.flatMap((section) => section(result)),
    verdictLines(result).join('\n'),
    promotion
      ? `${promotion.promoted ? 'Promoted' : 'Not promoted'}; the champion is version ${promotion.version}. ${promotion.reason}`
      : '',
    hardened ? `Hardened model, from the ${hardened.arm} arm: ${hardened.file}` : '',
  ]
    .filter(Boolean)
    .join('\n\n');
}
