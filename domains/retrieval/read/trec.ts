import { basename } from 'node:path';
import { checkCount, LIMITS } from '../../../core/config/limits.js';
import { UserError } from '../../../core/util/errors.js';
import type { Charset } from '../../../files/charset.js';
import { isJsonLines } from '../../../files/json.js';
import { cleanLabel } from '../../../files/labels.js';
import { splitLine } from '../../../files/tables/cells.js';
import { type Column, findColumn } from '../../../files/tables/columns.js';
import { numberIn } from '../../../files/tables/numbers.js';
import { MAX_TITLE_LINES, readColumnNames, readTable } from '../../../files/tables/stream.js';
import { readLines } from '../../../files/text.js';
import { quote } from '../../../files/wording.js';
import { TopK } from './bm25.js';

const column = (...names: string[]): Column => ({ names, setting: 'its header' });
const QUERY = column('query_id', 'qid', 'topic', 'query');
const DOCUMENT = column('corpus_id', 'doc_id', 'docno', 'pid', 'document_id', 'passage_id', 'document');
const GRADE = column('relevance', 'rel', 'grade', 'label', 'score');
const [SCORE, RANK] = [column('score'), column('rank')];

/** For each query, its judged documents' grades. Above 0 is relevant. */
export type Judgements = Map<string, Map<string, number>>;

interface Line {
  where: string;
  query: string;
  document: string;
  value: number;
  /** How many fields it has, in a file without a header. */
  width?: number;
}

/** For each number of fields that a line may have, the places of the document and of the number that is wanted. */
type Layouts = Record<number, [document: number, value: number]>;

function fieldsOf(text: string, layouts: Layouts): string[] {
  // An id may hold a comma, or a space where tabs part the fields.
  for (const delimiter of ['\t', ';', ...(/, /.test(text) ? [',', ' '] : [' ', ','])]) {
    const fields = splitLine(text, delimiter).filter(Boolean);
    if (fields.length in layouts) return fields;
  }
  return [];
}

/** The first of the `values` that the file's header has, if it also names the query and the document. */
async function namedValue(path: string, values: Column[], charset?: Charset): Promise<Column | undefined> {
  const names = await readColumnNames(path, [QUERY, DOCUMENT], undefined, charset);
  const has = (each: Column): boolean => findColumn(names, each) !== undefined;
  return (has(QUERY) && has(DOCUMENT)) || isJsonLines(path) ? (values.find(has) ?? values[0]) : undefined;
}

async function* readNamed(path: string, valueColumn: Column, charset?: Charset): AsyncGenerator<Line> {
  for await (const { line, cells } of readTable(path, [QUERY, DOCUMENT, valueColumn], undefined, charset)) {
    const [where, value] = [`${path}, line ${line}`, numberIn(cells[2])];
    if (!cells[0] || !cells[1] || Number.isNaN(value)) {
      throw new UserError(`${where}: the row needs a query, a document and a number. Correct or remove it.`);
    }
    yield { where, query: cleanLabel(cells[0]), document: cleanLabel(cells[1]), value };
  }
}

/** Lines above the first good one are a title or a header, and may come again where files were joined. */
async function* readFields(path: string, layouts: Layouts, form: string, charset?: Charset): AsyncGenerator<Line> {
  const headers = new Set<string>();
  let [line, width] = [0, 0];
  let firstRefusal: UserError | undefined;
  for await (const raw of readLines(path, LIMITS.streamedBytes, charset)) {
    const [where, text] = [`${path}, line ${++line}`, raw.trim()];
    if (!/[^\s,;]/.test(text) || /^#(\s|$)/.test(text) || headers.has(text)) continue;
    const fields = fieldsOf(text, width ? { [width]: layouts[width] } : layouts);
    const [document, at] = layouts[fields.length] ?? [];
    const value = numberIn(fields[at] ?? '');
    if (!Number.isNaN(value)) {
      width = fields.length;
      yield { where, query: cleanLabel(fields[0]), document: cleanLabel(fields[document]), value, width };
      continue;
    }
    const refusal = new UserError(`${where}: ${quote(text)} is not ${form}. Correct the line, or name another file.`);
    // A line that starts with an id such as 7 or q7 is no title.
    if (width || /^[^\s,;]*\d/.test(text)) throw refusal;
    firstRefusal ??= refusal;
    if (headers.add(text).size > MAX_TITLE_LINES) throw firstRefusal;
  }
  if (!width) throw firstRefusal ?? new UserError(`${path} is empty. Each line needs to be ${form}.`);
}

/** TREC's `query 0 document grade`, or BEIR's `query document grade`. */
export async function readJudgements(path: string, charset?: Charset): Promise<Judgements> {
  const judgements: Judgements = new Map();
  const form = '"query 0 document grade" or "query document grade"';
  const named = await namedValue(path, [GRADE], charset);
  const lines = named ? readNamed(path, named, charset) : readFields(path, { 3: [1, 2], 4: [2, 3] }, form, charset);
  let pairs = 0;
  for await (const { where, query, document, value, width } of lines) {
    // Cranfield's own file counts from 1, the best, to 4.
    const isReversed = width === 3 && /^cranqrel/i.test(basename(path));
    const grade = Math.max(0, isReversed && value > 0 ? 5 - value : value);
    const grades = judgements.get(query) ?? new Map<string, number>();
    if ((grades.get(document) ?? grade) !== grade) {
      throw new UserError(
        `${where}: document ${quote(document)} already has another grade for query ${quote(query)}. Keep one of them.`,
      );
    }
    checkCount(path, ++pairs, LIMITS.judgedPairs, 'judgements');
    judgements.set(query, grades.set(document, grade));
  }
  return judgements;
}

/** The best document ids of each of the `queries`, from TREC's `query Q0 document rank score tag` or MS MARCO's `query document rank`. */
export async function readRun(
  path: string,
  queries: Set<string>,
  depth: number,
  charset?: Charset,
): Promise<Map<string, string[]>> {
  const best = new Map<string, TopK<{ id: string }>>();
  const form = '"query Q0 document rank score tag" or "query document rank"';
  const named = await namedValue(path, [SCORE, RANK], charset);
  const lines = named ? readNamed(path, named, charset) : readFields(path, { 3: [1, 2], 6: [2, 4] }, form, charset);
  for await (const { where, query, document, value, width } of lines) {
    const isRank = named === RANK || width === 3;
    if (isRank && !Number.isInteger(value)) {
      throw new UserError(`${where}: ${value} is no rank. Write scores as "query Q0 document rank score tag".`);
    }
    if (!queries.has(query)) continue;
    const own = best.get(query) ?? new TopK(depth);
    own.offer({ id: document }, isRank ? -value : value);
    best.set(query, own);
  }
  return new Map([...best].map(([query, { items }]) => [query, items.map(({ id }) => id)]));
}
