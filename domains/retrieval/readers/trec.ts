import { basename } from 'node:path';
import { UserError } from '../../../core/errors.js';
import { GIB } from '../../files/bytes.js';
import { readLines } from '../../files/text.js';
import { quote } from '../../files/wording.js';
import { Leaders } from './bm25.js';

const MAX_BYTES = 4 * GIB;
const MAX_HEADER_LINES = 10;

/** For each query, its judged documents' grades. Above 0 is relevant. */
export type Judgements = Map<string, Map<string, number>>;

interface Line {
  where: string;
  query: string;
  document: string;
  value: number;
}

/** For each number of fields that a line may have, the places of the document and of the number that is wanted. */
type Layouts = Record<number, [document: number, value: number]>;

function fieldsOf(text: string, layouts: Layouts): string[] {
  const split = (by: string | RegExp): string[] =>
    text
      .split(by)
      .map((field) => field.trim().replace(/^"(.*)"$/, '$1'))
      .filter(Boolean);
  // An id may hold a comma, or a space where tabs part the fields.
  return ['\t', /\s+/, ';', ','].map(split).find((fields) => fields.length in layouts) ?? [];
}

/** Lines above the first good one are a title or a header, and may come again where files were joined. */
async function* readFields(path: string, layouts: Layouts, form: string): AsyncGenerator<Line & { width: number }> {
  const headers = new Set<string>();
  let [line, width] = [0, 0];
  let firstRefusal: UserError | undefined;
  for await (const raw of readLines(path, MAX_BYTES)) {
    const [where, text] = [`${path}, line ${++line}`, raw.trim()];
    if (!/[^\s,;]/.test(text) || text.startsWith('#') || headers.has(text)) continue;
    const fields = fieldsOf(text, width ? { [width]: layouts[width] } : layouts);
    const [document, at] = layouts[fields.length] ?? [];
    const value = Number(fields[at]);
    if (Number.isFinite(value)) {
      width = fields.length;
      yield { where, query: fields[0], document: fields[document], value, width };
      continue;
    }
    const refusal = new UserError(`${where}: ${quote(text)} is not ${form}. Correct the line, or name another file.`);
    if (width) throw refusal;
    firstRefusal ??= refusal;
    if (headers.add(text).size > MAX_HEADER_LINES) throw firstRefusal;
  }
  if (!width) throw firstRefusal ?? new UserError(`${path} is empty. Each line needs to be ${form}.`);
}

/** TREC's `query 0 document grade`, or BEIR's `query document grade`. */
export async function readJudgements(path: string): Promise<Judgements> {
  const judgements: Judgements = new Map();
  const lines = readFields(path, { 3: [1, 2], 4: [2, 3] }, '"query 0 document grade" or "query document grade"');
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
    judgements.set(query, grades.set(document, grade));
  }
  return judgements;
}

/** Each query's best document ids, from TREC's `query Q0 document rank score tag` or MS MARCO's `query document rank`. */
export async function readRun(path: string, depth: number): Promise<Map<string, string[]>> {
  const leaders = new Map<string, Leaders<{ id: string }>>();
  const lines = readFields(
    path,
    { 3: [1, 2], 6: [2, 4] },
    '"query Q0 document rank score tag" or "query document rank"',
  );
  for await (const { where, query, document, value, width } of lines) {
    if (width === 3 && !Number.isInteger(value)) {
      throw new UserError(`${where}: ${value} is no rank. Write scores as "query Q0 document rank score tag".`);
    }
    const own = leaders.get(query) ?? new Leaders(depth);
    own.offer({ id: document }, width === 3 ? -value : value);
    leaders.set(query, own);
  }
  return new Map([...leaders].map(([query, { items }]) => [query, items.map(({ id }) => id)]));
}
