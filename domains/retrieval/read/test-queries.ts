import { checkCount, LIMITS } from '../../../core/config/limits.js';
import { UserError } from '../../../core/util/errors.js';
import type { Charset } from '../../../files/charset.js';
import { quote, quoteSome } from '../../../files/wording.js';
import { searchCorpus } from './bm25.js';
import { type Entry, readEntries } from './entries.js';
import type { JudgedQuery } from './judged.js';
import type { TestCollection } from './test-collection.js';
import { readJudgements, readRun } from './trec.js';

async function textsOf(
  path: string,
  kind: 'documents' | 'queries',
  ids: Set<string>,
  charset?: Charset,
): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for await (const { id, text } of readEntries(path, kind, charset)) {
    if (!ids.has(id)) continue;
    if ((texts.get(id) ?? text) !== text) {
      throw new UserError(`${path} has two different ${kind} with the id ${quote(id)}. Give each its own id.`);
    }
    texts.set(id, text);
  }
  return texts;
}

function mismatch(path: string, lacks: string, ids: string[], namedIn: string): UserError {
  return new UserError(
    `${path} has ${lacks} that ${namedIn} names, such as ${quoteSome(ids, 3)}. Name files of one collection.`,
  );
}

async function listedCandidates(
  files: TestCollection,
  ids: string[],
  depth: number,
  charset?: Charset,
): Promise<Entry[][]> {
  const run = files.runs.join(', ');
  const listed = new Map<string, string[]>();
  for (const path of files.runs)
    for (const [id, list] of await readRun(path, new Set(ids), depth, charset)) listed.set(id, list);
  if (!ids.some((id) => listed.has(id))) throw mismatch(run, 'none of the queries', ids, files.judgements);
  const lists = ids.map((id) => listed.get(id) ?? []);
  const wanted = new Set(lists.flat());
  const texts = await textsOf(files.documents, 'documents', wanted, charset);
  const missing = [...wanted].filter((id) => !texts.has(id));
  if (missing.length > 0) throw mismatch(files.documents, 'not all of the documents', missing, run);
  return lists.map((list) => list.map((id) => ({ id, text: texts.get(id) as string })));
}

/** The judged queries, in the order of the judgements, each with its first `depth` candidates. */
export async function readTestCollection(
  files: TestCollection,
  depth: number,
  charset?: Charset,
): Promise<JudgedQuery[]> {
  const judgements = await readJudgements(files.judgements, charset);
  const ids = [...judgements.keys()];
  checkCount(
    files.judgements,
    ids.length * depth,
    LIMITS.candidates,
    'candidates',
    'Lower data.depth, or pass fewer queries.',
  );
  const texts = await textsOf(files.queries, 'queries', new Set(ids), charset);
  if (texts.size === 0) throw mismatch(files.queries, 'none of the queries', ids, files.judgements);
  const queries = ids.map((id) => texts.get(id) ?? '');
  const lists =
    files.runs.length > 0
      ? await listedCandidates(files, ids, depth, charset)
      : await searchCorpus(queries, () => readEntries(files.documents, 'documents', charset), depth);
  return [...judgements].map(([id, grades], place) => ({
    id,
    text: queries[place],
    candidates: lists[place].map((document) => ({ ...document, grade: grades.get(document.id) ?? 0 })),
    grades: [...grades.values()],
    problem: texts.has(id) ? undefined : `it is not in ${files.queries}`,
  }));
}
