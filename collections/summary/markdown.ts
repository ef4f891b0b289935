import { escaped, markdownTable } from '../../report/markdown-text.js';
import { withChecksum } from '../../system/output-kinds.js';
import type { ReplayResult } from '../replay/result.js';
import { summaryOf } from './summary.js';

const listOf = (items: string[]): string => items.map((item) => `- ${escaped(item)}`).join('\n');
const documentOf = (blocks: (string | null)[]): string => withChecksum(`${blocks.filter(Boolean).join('\n\n')}\n`);

/** The summary for a pull request. */
export function markdownOfReplay(result: ReplayResult): string {
  const { facts, tables, verdict, problems } = summaryOf(result);
  return documentOf([
    `## Replay of ${escaped(result.model.name)}${verdict ? `: ${result.outcome}` : ''}`,
    verdict && escaped(verdict),
    listOf(problems),
    ...tables.flatMap(({ lead, rows: [head, ...rows] }) => [escaped(lead), markdownTable(head, rows)]),
    listOf(facts),
  ]);
}

/** For a replay that could not be done, so that CI does not show an earlier, green summary. */
export function markdownOfError(message: string): string {
  return documentOf(['## Replay: error', escaped(message)]);
}
