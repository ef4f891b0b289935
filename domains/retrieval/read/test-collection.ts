import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { UserError } from '../../../core/util/errors.js';
import { explainFileError, statPath } from '../../../files/bytes.js';
import { quoteSome } from '../../../files/wording.js';
import type { Role } from '../../domain.js';
import type { RetrievalData } from '../options.js';

/** A test collection's files. */
export interface TestCollection {
  judgements: string;
  queries: string;
  documents: string;
  /** Without a first stage's runs, BM25 picks the candidates. */
  runs: string[];
}

const JUDGEMENTS = /qrel/i;
const QUERIES = /^(queries|topics)|\.(qry|topics)(\.gz)?$/i;
const DOCUMENTS = /^(corpus|collection|documents|docs)\b|^\w+\.all\b/i;
const ROLE_NAMES: Record<Role, RegExp[]> = { test: [/test/i, /dev|valid/i], train: [/train/i] };

async function namesIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch((error: unknown) => Promise.reject(explainFileError(folder, error)));
  return names.filter((name) => !name.startsWith('.')).sort();
}

function pick(folder: string, names: string[], role: Role, what: string, setting: string): string {
  const ofRole = ROLE_NAMES[role].map((pattern) => names.filter((name) => pattern.test(name)));
  const [found] = [names, ...ofRole].find((fitting) => fitting.length === 1) ?? [];
  if (found) return join(folder, found);
  const problem =
    names.length > 0 ? `several files of ${what}: ${quoteSome(names)}` : `no file of ${what} under a usual name`;
  throw new UserError(`${folder} has ${problem}. Name the file in ${setting}.`);
}

async function judgementsIn(folder: string, role: Role): Promise<string> {
  const names = await namesIn(folder);
  const setting = `data.${role}`;
  const inner = names.includes('qrels') && (await statPath(join(folder, 'qrels'))).isDirectory();
  if (inner) return pick(join(folder, 'qrels'), await namesIn(join(folder, 'qrels')), role, 'judgements', setting);
  const judgements = names.filter((name) => JUDGEMENTS.test(name));
  return pick(folder, judgements, role, 'judgements', setting);
}

/** `path` is a collection's folder or its judgements. Null for any other file, which is then a table of pairs. */
export async function findTestCollection(
  path: string,
  data: RetrievalData,
  role: Role,
): Promise<TestCollection | null> {
  const isFolder = (await statPath(path)).isDirectory();
  const judgements = isFolder ? await judgementsIn(path, role) : path;
  const inQrels = basename(dirname(judgements)) === 'qrels';
  if (!(isFolder || inQrels || JUDGEMENTS.test(basename(path)) || data.queries || data.documents)) return null;
  const folder = dirname(inQrels ? dirname(judgements) : judgements);
  const beside = async (pattern: RegExp, what: string): Promise<string> => {
    const names = (await namesIn(folder)).filter((name) => pattern.test(name) && !JUDGEMENTS.test(name));
    return pick(folder, names, role, what, `data.${what}`);
  };
  return {
    judgements,
    queries: data.queries ?? (await beside(QUERIES, 'queries')),
    documents: data.documents ?? (await beside(DOCUMENTS, 'documents')),
    runs: [data.candidates ?? []].flat(),
  };
}
