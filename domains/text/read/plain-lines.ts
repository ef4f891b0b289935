import { basename } from 'node:path';
import { LIMITS } from '../../../core/config/limits.js';
import { UserError } from '../../../core/util/errors.js';
import { charsetOf } from '../../../files/charset.js';
import { splitLine } from '../../../files/tables/cells.js';
import { hasColumn } from '../../../files/tables/columns.js';
import { DELIMITERS, MAX_TITLE_LINES } from '../../../files/tables/stream.js';
import { readLines } from '../../../files/text.js';
import { quote } from '../../../files/wording.js';
import { labelColumn, type ReadOptions, textMark } from './columns.js';
import type { Row } from './tables.js';

const LINES_SNIFFED = 200;
/** Where files without a header put a label: fastText's prefix, beside a tab or another mark, or as a bare number. */
const LABEL_PLACES = [/(__label__\S+)/, /^([^\t]*)\t/, /\t([^\t]*)$/];
const LIKELY_PLACES = [/^([^,;|@:]{1,30})[,;|@:]/, /[,;|@] ?([^,;|@]{1,30})$/, /^([+-]?\d+)\s/, /\s([+-]?\d+)$/];

function hasHeader(lines: string[], options: ReadOptions): boolean {
  return lines.slice(0, MAX_TITLE_LINES + 1).some((text, line) =>
    DELIMITERS.map((delimiter) => splitLine(text, delimiter)).some(
      // A sentence may have the word "review" between commas, so below the first line it takes both names.
      (names) =>
        names.length > 1 &&
        hasColumn(names, textMark(options)) &&
        (line === 0 || hasColumn(names, labelColumn(options))),
    ),
  );
}

/** What looks like a label in nearly all the lines, if anything does. */
function labelIn(lines: string[]): string | undefined {
  for (const place of [...LABEL_PLACES, ...LIKELY_PLACES]) {
    const found = lines.flatMap((line) => place.exec(line)?.[1] ?? []);
    const isFew = LABEL_PLACES.includes(place) || new Set(found).size <= Math.max(2, found.length / 2);
    if (isFew && found.length >= 0.9 * lines.length) return found[0];
  }
  return undefined;
}

function checkUnlabelled(path: string, lines: string[], { labelled, labelColumn }: ReadOptions): void {
  const label = labelIn(lines);
  if (labelled === false || (!labelled && !labelColumn && label === undefined)) return;
  const hint = label === undefined ? '' : `, and its lines seem to have several cells, as in ${quote(lines[0])}`;
  throw new UserError(
    `${path} has no header${hint}. Name its columns in data.header, as in [text, label], ` +
      'or set data.labelled: false to read each whole line as a sentence without a label.',
  );
}

/** The rows of a .txt file with a sentence on each line. Null for any other file. */
export async function readPlainLines(path: string, options: ReadOptions): Promise<(() => AsyncIterable<Row>) | null> {
  const namesColumns = options.header || options.textColumns || options.groups.length > 0;
  if (namesColumns || !/\.txt(\.gz)?$/i.test(path)) return null;
  async function* rows(): AsyncGenerator<Row> {
    let line = 0;
    for await (const text of readLines(path, LIMITS.streamedBytes, charsetOf(options))) {
      line++;
      if (text.trim()) yield { name: `${basename(path)}, line ${line}`, cells: [text.trim()] };
    }
  }
  const top: string[] = [];
  for await (const { cells } of rows()) if (top.push(cells[0]) === LINES_SNIFFED) break;
  if (hasHeader(top, options)) return null;
  checkUnlabelled(path, top, options);
  return rows;
}
