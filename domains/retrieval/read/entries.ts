import { formatBytes, LIMITS } from '../../../core/config/limits.js';
import { UserError } from '../../../core/util/errors.js';
import type { Charset } from '../../../files/charset.js';
import { cleanLabel } from '../../../files/labels.js';
import { type Column, findColumn } from '../../../files/tables/columns.js';
import { readColumnNames, readTable } from '../../../files/tables/stream.js';
import { readLines } from '../../../files/text.js';

/** A document or a query. */
export interface Entry {
  id: string;
  text: string;
}

export type EntryKind = 'documents' | 'queries';

const ID_NAMES = { documents: ['_id', 'doc_id', 'docno', 'pid', 'id'], queries: ['_id', 'query_id', 'qid', 'id'] };
const TEXT_NAMES = {
  documents: ['text', 'contents', 'passage', 'body'],
  queries: ['text', 'query', 'question', 'title'],
};
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

export function tidy(text: string): string {
  return text.normalize('NFC').replace(/\s+/g, ' ').trim();
}

function titled(title: string, body: string): string {
  const [head, rest] = [tidy(title), tidy(body)];
  return rest.startsWith(head) ? rest : `${head} ${rest}`.trim();
}

function checkLength(where: string, record: string): void {
  if (record.length <= LIMITS.rowBytes) return;
  throw new UserError(
    `${where}: a record is longer than the limit of ${formatBytes(LIMITS.rowBytes)}. Split it into passages.`,
  );
}

/** BEIR's JSONL, a table with a header, or MS MARCO's lines of an id, a tab and a text. */
async function* readRows(path: string, kind: EntryKind, charset?: Charset): AsyncGenerator<Entry> {
  const column = (names: string[]): Column => ({ names, setting: 'its header, with one of those names' });
  const columns = [column(ID_NAMES[kind]), column(TEXT_NAMES[kind])];
  const [title, headerless] = [column(['title']), ['id', 'text']];
  if (
    kind === 'documents' &&
    findColumn(await readColumnNames(path, columns, headerless, charset), title) !== undefined
  ) {
    columns.push(title);
  }
  for await (const { line, cells } of readTable(path, columns, headerless, charset)) {
    if (!cells[0]) throw new UserError(`${path}, line ${line}: there is no id. Give each of the ${kind} one.`);
    yield { id: cleanLabel(cells[0]), text: titled(cells[2] ?? '', cells[1]) };
  }
}

/** The SMART layout of Cranfield and CISI: `.I` and an id, then `.T` for the title and `.W` for the words. */
async function* readTagged(path: string, kind: EntryKind, charset?: Charset): AsyncGenerator<Entry> {
  let [id, tag, count] = ['', '', 0];
  let fields = new Map<string, string>();
  const entry = (): Entry => ({ id, text: titled(fields.get('T') ?? '', fields.get('W') ?? '') });
  for await (const line of readLines(path, LIMITS.streamedBytes, charset)) {
    const [, next, own] = /^\s*\.(?:([A-Z])|I\s+(\S+))\s*$/.exec(line) ?? [];
    if (own) {
      if (count++ > 0) yield entry();
      // Cranfield's judgements count the queries by position, whatever their own numbers.
      [id, tag, fields] = [kind === 'queries' ? String(count) : own, '', new Map()];
    } else if (!next) fields.set(tag, `${fields.get(tag) ?? ''} ${line}`);
    // A repeated tag is a slip in the middle of a text.
    else if (!fields.has(next)) tag = next;
    checkLength(path, fields.get(tag) ?? '');
  }
  yield entry();
}

function plainText(markup: string): string {
  return tidy(
    markup.replace(/<\/?[a-z][^<>]*>/gi, ' ').replace(/&(amp|lt|gt|quot|apos);/g, (_, name) => ENTITIES[name]),
  );
}

function documentOf(record: string): Partial<Entry> {
  const within = (tags: string): string =>
    Array.from(record.matchAll(new RegExp(`<(${tags})(?:\\s[^<>]*)?>(.*?)</\\1>`, 'gis')), (each) => each[2]).join(' ');
  const body = within('text') || record.replace(/<(docno|dochdr)>.*?<\/\1>/gis, '');
  return { id: tidy(within('docno')), text: titled(plainText(within('title|headline|head|hl')), plainText(body)) };
}

/** Old topics never close their fields, and number them 051 where the judgements say 51. */
function topicOf(record: string): Partial<Entry> {
  const id = /<num>\s*(?:Number:)?\s*([^\s<]+)|<topic\s[^<>]*number="([^"]+)"/i.exec(record);
  const text = /<(?:title|query)>\s*(?:Topic:)?([^<]*)/i.exec(record)?.[1];
  return { id: (id?.[1] ?? id?.[2])?.replace(/^0+(?=\d+$)/, ''), text: text && plainText(text) };
}

/** TREC's `<DOC>` and `<top>` records, which are SGML and seldom well-formed XML. */
async function* readMarkup(path: string, kind: EntryKind, charset?: Charset): AsyncGenerator<Entry> {
  const [tags, parse] = kind === 'documents' ? ['doc', documentOf] : ['top|topic', topicOf];
  const [opening, closing] = [new RegExp(`<(?:${tags})[\\s>]`, 'i'), new RegExp(`</(?:${tags})>`, 'i')];
  let [open, line] = ['', 0];
  for await (const text of readLines(path, LIMITS.streamedBytes, charset)) {
    const where = `${path}, line ${++line}`;
    const pieces = text.split(closing);
    for (const piece of pieces.slice(0, -1)) {
      const { id, text } = parse(open + piece);
      if (!id || text === undefined) {
        const needs = kind === 'documents' ? '<DOCNO>' : '<num> and <title>';
        throw new UserError(`${where}: the record that ends here needs ${needs}. Add that, or name another file.`);
      }
      yield { id, text };
      open = '';
    }
    open += `${pieces.at(-1)}\n`;
    checkLength(where, open);
  }
  if (opening.test(open)) throw new UserError(`${path} ends inside a record. Copy or download it again.`);
}

async function firstLine(path: string, charset?: Charset): Promise<string> {
  for await (const line of readLines(path, LIMITS.streamedBytes, charset)) if (line.trim()) return line.trim();
  return '';
}

/** Streams a file of documents or of queries. Its first line tells its layout. */
export async function* readEntries(path: string, kind: EntryKind, charset?: Charset): AsyncGenerator<Entry> {
  const first = await firstLine(path, charset);
  const read = /^\.I\s+\S+$/.test(first) ? readTagged : first.startsWith('<') ? readMarkup : readRows;
  yield* read(path, kind, charset);
}
