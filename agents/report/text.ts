import { framedMarkdown, tableSection } from '../../report/markdown.js';
import { statusLine } from '../../report/run-facts.js';
import { table } from '../../system/terminal.js';
import type { AgentResult } from '../result.js';
import { outcomeLines } from './limits.js';
import { ownTables } from './own-tasks.js';
import { unscoredWarning } from './result.js';
import { summaryTables, type TitledTable } from './tables.js';

const tablesOf = (result: AgentResult): TitledTable[] => (result.tasks.isOwn ? ownTables : summaryTables)(result);
const verdictLines = (result: AgentResult): string[] => [...outcomeLines(result), ...result.verdict.summary];

export function agentMarkdown(result: AgentResult): string {
  const tables = tablesOf(result).flatMap((each) => tableSection(each.title, each.note, each));
  return framedMarkdown('Benchmark', result, verdictLines(result), tables);
}

/** A run's result in words, for the terminal. */
export function describeAgentResult(result: AgentResult): string {
  const adapted = result.models.find(({ group }) => group === 'hardened');
  return [
    statusLine(result),
    ...tablesOf(result).map(({ title, note, head, rows }) => `${title}. ${note}\n${table([head, ...rows], '  ')}`),
    ...result.tasks.usage.flatMap(unscoredWarning).map(({ text }) => `Warning: ${text}`),
    verdictLines(result).join('\n'),
    adapted && `Hardened model: ${adapted.file}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
