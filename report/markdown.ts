import type { CommonResult } from '../core/result/common.js';
import type { RunResult } from '../core/result/schema.js';
import { count } from '../core/util/format.js';
import { checkTable } from './checks.js';
import { curveTable } from './curves.js';
import { diagnosisTables } from './diagnosis.js';
import { gapTable, groupTable, subgroupTable } from './fairness.js';
import { FAMILY_NOTE, familyTable } from './families.js';
import { escaped, markdownTable } from './markdown-text.js';
import { metricTable } from './metrics.js';
import { perSampleTable } from './per-sample.js';
import { verdictLines } from './summary.js';
import {
  caveatOf,
  challengeTable,
  comparisonTable,
  evaluationTable,
  formatTime,
  listedChallenges,
  measureTable,
  provenanceOf,
  roundTable,
  type Table,
} from './tables.js';
import { wordsOf } from './words.js';

const CHECKS_LISTED = 30;

export function tableSection(heading: string, lead: string, { head, rows }: Table): string[] {
  if (rows.length === 0) return [];
  return [`### ${heading}`, lead, markdownTable(head, rows)];
}

function listSection(heading: string, items: string[]): string[] {
  return items.length === 0 ? [] : [`### ${heading}`, items.map((item) => `- ${escaped(item)}`).join('\n')];
}

function sections(result: RunResult): string[] {
  const { data } = result;
  const { real, synthetic } = listedChallenges(result);
  return [
    ...tableSection('Limits', 'On held-out samples, with 95% intervals.', checkTable(result, CHECKS_LISTED)),
    ...tableSection('By family', FAMILY_NOTE, familyTable(result)),
    ...tableSection('Breaking points', 'Each operator alone, on held-out samples.', curveTable(result)),
    ...tableSection(
      'Challenges',
      `${wordsOf(result).definition} The rates are from held-out samples (the split has ${count(data?.heldOut ?? 0)}), which the search never saw.`,
      challengeTable(result, real),
    ),
    ...tableSection(
      'Synthetic challenges',
      'Nothing makes these changes by accident.',
      challengeTable(result, synthetic),
    ),
    ...diagnosisTables(result).flatMap((each) => tableSection(each.title, escaped(each.note), each)),
    ...tableSection('The usual metrics', 'A change is measured on held-out samples.', metricTable(result)),
    ...tableSection('Sample by sample', 'On held-out samples, with 95% intervals.', perSampleTable(result)),
    ...tableSection('The arms race', 'Flip rates on held-out samples, with 95% intervals.', roundTable(result)),
    ...tableSection('Final evaluation', 'On held-out samples, with 95% intervals.', evaluationTable(result)),
    ...tableSection(
      'Hardened against the others',
      'Differences in points, with paired 95% intervals.',
      comparisonTable(result),
    ),
    ...tableSection('Groups', 'Clean figures on all test samples; flips on held-out ones.', groupTable(result)),
    ...tableSection('Gaps between groups', 'On clean samples.', gapTable(result)),
    ...tableSection('The worst subgroups', 'Chosen on the search split, measured held-out.', subgroupTable(result)),
    ...tableSection('Further figures', 'On held-out samples, with 95% intervals.', measureTable(result)),
  ];
}

/** The summary for a model card or a pull request. */
export function markdownOf(result: RunResult): string {
  const verdict = [...verdictLines(result), result.promotion?.reason ?? ''];
  return framedMarkdown('Robustness', result, verdict, sections(result));
}

/** A summary of any kind of run: its verdict in plain lines, then `body` in Markdown, then how to repeat it. */
export function framedMarkdown(kind: string, result: CommonResult, verdict: string[], body: string[]): string {
  const { name, notes, changes } = result;
  const blocks = [
    `## ${kind} of ${escaped(name)}`,
    caveatOf(result) && `> ${escaped(caveatOf(result) ?? '')}`,
    ...verdict.map(escaped),
    ...body,
    ...listSection(
      'Warnings',
      notes.filter(({ level }) => level === 'warning').map(({ text }) => text),
    ),
    ...listSection(
      'Changes during the run',
      changes.map(({ at, description }) => `${formatTime(at)}: ${description}`),
    ),
    ...listSection(
      'To repeat it',
      provenanceOf(result).map((fact) => fact.join(': ')),
    ),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
