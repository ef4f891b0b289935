import { framedMarkdown, tableSection } from '../../report/markdown.js';
import { statusLine } from '../../report/run-facts.js';
import { table } from '../../system/terminal.js';
import type { AgentResult } from '../result.js';
import { unscoredWarning } from './result.js';
import { summaryTables } from './tables.js';

export function agentMarkdown(result: AgentResult): string {
  const tables = summaryTables(result).flatMap((each) => tableSection(each.title, each.note, each));
  return framedMarkdown('Benchmark', result, result.verdict.summary, tables);
}

/** A run's result in words, for the terminal. */
export function describeAgentResult(result: AgentResult): string {
  const adapted = result.models.find(({ group }) => group === 'hardened');
  return [
    statusLine(result),
    ...summaryTables(result).map(({ title, note, head, rows }) => `${title}. ${note}\n${table([head, ...rows], '  ')}`),
    ...result.tasks.usage.flatMap(unscoredWarning).map(({ text }) => `Warning: ${text}`),
    result.verdict.summary.join('\n'),
    adapted && `Hardened model: ${adapted.file}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
