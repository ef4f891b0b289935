import { checkCount, LIMITS } from '../../../core/config/limits.js';
import { UserError } from '../../../core/util/errors.js';
import { count } from '../../../core/util/format.js';
import { hashOf } from '../../../core/util/hash.js';
import type { Charset } from '../../../files/charset.js';
import { cleanLabel } from '../../../files/labels.js';
import { type Column, findColumn, groupColumn } from '../../../files/tables/columns.js';
import { numberIn } from '../../../files/tables/numbers.js';
import { readColumnNames, readTable } from '../../../files/tables/stream.js';
import { quote } from '../../../files/wording.js';
import { orderOf } from '../../../tasks/ranking/lists.js';
import type { RetrievalData } from '../options.js';
import { Bm25 } from './bm25.js';
import { tidy } from './entries.js';
import type { JudgedQuery } from './judged.js';

const ID_COLUMNS: Column[] = [
  { names: ['query_id', 'qid', 'question_id'], setting: '' },
  // WikiQA's DocumentID is the article that a sentence comes from.
  { names: ['sentence_id', 'passage_id', 'pid', 'doc_id', 'document_id'], setting: '' },
];
const WORDED_GRADES = new Map(Object.entries({ true: 1, yes: 1, relevant: 1, false: 0, no: 0, irrelevant: 0 }));

function columnsOf(data: RetrievalData): Column[] {
  const column = (setting: 'queryColumn' | 'documentColumn' | 'labelColumn', names: string[]): Column => ({
    names: data[setting] ? [data[setting]] : names,
    setting: `data.${setting}`,
  });
  return [
    column('queryColumn', ['query', 'question']),
    column('documentColumn', ['document', 'passage', 'sentence', 'answer', 'text']),
    column('labelColumn', ['label', 'relevance', 'grade', 'score']),
  ];
}

function gradeOf(cell: string, where: string): number {
  const grade = WORDED_GRADES.get(cell.toLowerCase()) ?? (cell === '' ? 0 : numberIn(cell));
  if (Number.isInteger(grade)) return Math.max(0, grade);
  throw new UserError(`${where}: ${quote(cell)} is no grade. Write 0 for irrelevant, and 1 or more for relevant.`);
}

/** A table has no first stage, and its own order may follow the labels. */
function orderByBm25(queries: JudgedQuery[], depth: number): JudgedQuery[] {
  const bm25 = new Bm25(queries.map(({ text }) => text));
  for (const { candidates } of queries) for (const { text } of candidates) bm25.count(text);
  return queries.map((query, place) => {
    const scores = query.candidates.map(({ text }) => bm25.score(text, place));
    const best = orderOf(query.candidates, scores).slice(0, depth);
    return { ...query, candidates: best.map((at) => query.candidates[at]) };
  });
}

/** A table with a row for each pair of query and document, such as WikiQA. */
export async function readPairs(
  path: string,
  data: RetrievalData,
  groups: string[],
  charset?: Charset,
): Promise<JudgedQuery[]> {
  const columns = [...columnsOf(data), ...groups.map(groupColumn)];
  const names = await readColumnNames(path, columns, undefined, charset);
  const idColumns = ID_COLUMNS.filter((column) => findColumn(names, column) !== undefined);
  const queries = new Map<string, JudgedQuery>();
  const grades = new Map<string, number>();
  for await (const { line, cells } of readTable(path, [...columns, ...idColumns], undefined, charset)) {
    const where = `${path}, line ${line}`;
    const [question, text] = cells.slice(0, 2).map(tidy);
    const [queryId, documentId] = ID_COLUMNS.map((column) =>
      cleanLabel(cells.slice(columns.length)[idColumns.indexOf(column)] ?? ''),
    );
    const key = JSON.stringify([queryId, question]);
    const query = queries.get(key) ?? {
      id: queryId || String(queries.size + 1),
      text: question,
      candidates: [],
      grades: [],
      groups: Object.fromEntries(groups.map((name, i) => [name, cells[3 + i]])),
    };
    queries.set(key, query);
    const document = { id: documentId || hashOf(text).slice(0, 8), text, grade: gradeOf(cells[2], where) };
    const pair = hashOf([key, document.id, text]);
    if ((grades.get(pair) ?? document.grade) !== document.grade) {
      throw new UserError(`${where}: this query and document already have another grade. Keep one of the rows.`);
    }
    if (grades.has(pair)) continue;
    checkCount(path, grades.set(pair, document.grade).size, LIMITS.judgedPairs, 'pairs');
    query.grades.push(document.grade);
    if (query.candidates.push(document) > LIMITS.candidatesPerQuery && data.depth === undefined) {
      throw new UserError(
        `${where}: a query has more than ${count(LIMITS.candidatesPerQuery)} documents. Set data.depth.`,
      );
    }
  }
  return orderByBm25([...queries.values()], data.depth ?? LIMITS.candidatesPerQuery);
}
