import { LIMITS } from '../../../core/config/limits.js';
import type { DataConfig } from '../../../core/config/schema.js';
import { UserError } from '../../../core/util/errors.js';
import { hashOf, sha256 } from '../../../core/util/hash.js';
import { deriveSeed } from '../../../core/util/random.js';
import { charsetOf } from '../../../files/charset.js';
import { fingerprintFiles } from '../../../files/fingerprint.js';
import { groupColumn, MissingColumn } from '../../../files/tables/columns.js';
import { LoadCache } from '../../../system/cache.js';
import { OUTCOME_NAMES } from '../../../tasks/ranking/index.js';
import { isRelevant } from '../../../tasks/ranking/lists.js';
import { CUTOFF } from '../../../tasks/ranking/metrics.js';
import type { Role, Source, SourceRecord } from '../../domain.js';
import { DEFAULT_DEPTH, dataOptions, type RetrievalView } from '../options.js';
import type { Query } from '../query.js';
import type { JudgedQuery } from './judged.js';
import { readPairs } from './pairs.js';
import { findTestCollection, type TestCollection } from './test-collection.js';
import { readTestCollection } from './test-queries.js';

type Attacking = Pick<RetrievalView, 'attackedDocuments'>;

/** A run opens its data several times, and BM25 reads the whole corpus. */
const recent = new LoadCache<JudgedQuery[]>(2);

interface Located {
  collection: TestCollection | null;
  /** Whether data.test and data.train name the same judgements. */
  isShared: boolean;
  fingerprint: string;
}

async function locate(path: string, data: DataConfig, role: Role): Promise<Located> {
  if (data.labelled === false) {
    throw new UserError('Retrieval needs judgements of which documents are relevant. Remove data.labelled: false.');
  }
  const options = dataOptions.parse(data);
  const collection = await findTestCollection(path, options, role);
  const other = role === 'test' ? 'train' : 'test';
  const others = await Promise.all(
    data[other].map(async (each) => (await findTestCollection(each, options, other))?.judgements ?? each),
  );
  const isShared = others.includes(collection?.judgements ?? path);
  const paths = collection
    ? [collection.judgements, collection.queries, collection.documents, ...collection.runs]
    : [path];
  return {
    collection,
    isShared,
    fingerprint: hashOf(['retrieval', await fingerprintFiles(paths), options, data.groups, data.encoding]),
  };
}

function problemWith({ text, candidates, problem }: JudgedQuery): string | undefined {
  if (problem) return problem;
  if (!text) return 'its text is empty';
  if (!candidates.some(isRelevant)) return `none of its ${candidates.length} candidates is judged relevant`;
  return candidates.every(isRelevant) ? 'it has no irrelevant candidate to promote' : undefined;
}

function queryOf({ id, text, candidates, grades }: JudgedQuery, { attackedDocuments }: Attacking): Query {
  const attacked = candidates.filter((each) => !isRelevant(each) && each.text).slice(0, attackedDocuments);
  return {
    id,
    text: text.slice(0, LIMITS.textLength),
    candidates: candidates.map((each) => ({
      id: each.id,
      text: each.text.slice(0, LIMITS.textLength),
      grade: each.grade,
      attacked: attacked.includes(each),
    })),
    idealGrades: grades
      .filter((grade) => grade > 0)
      .sort((a, b) => b - a)
      .slice(0, CUTOFF),
  };
}

/** By its words alone, so a query keeps its split whatever its candidates, and never both trains and tests. */
function contentHashOf({ text }: JudgedQuery): string {
  return sha256(Buffer.from(text.toLowerCase()));
}

/** Reads a TREC, BEIR or Cranfield collection, or a table of pairs. Data named for both roles gives each a half. */
export async function openQueries(path: string, data: DataConfig, role: Role = 'test'): Promise<Source<Attacking>> {
  const options = dataOptions.parse(data);
  const { collection, isShared, fingerprint } = await locate(path, data, role);
  if (collection && data.groups.length > 0) {
    const explain = (setting: string): string =>
      `${path} has no columns for ${setting}. Remove that key, or use a table of pairs.`;
    throw new MissingColumn(groupColumn(data.groups[0]), explain);
  }
  const charset = charsetOf(data);
  const read = (): Promise<JudgedQuery[]> =>
    collection
      ? readTestCollection(collection, options.depth ?? DEFAULT_DEPTH, charset)
      : readPairs(path, options, data.groups, charset);
  const roleOf = (query: JudgedQuery): Role => (deriveSeed('role', contentHashOf(query)) % 2 === 0 ? 'test' : 'train');

  async function* records(): AsyncGenerator<SourceRecord<Attacking>> {
    for (const [position, query] of (await recent.get(fingerprint, read)).entries()) {
      if (isShared && roleOf(query) !== role) continue;
      const load: SourceRecord<Attacking>['load'] = async (view) => {
        const unreadable = problemWith(query);
        if (unreadable) return { unreadable };
        return { bytes: Buffer.from(JSON.stringify(queryOf(query, view))), contentHash: contentHashOf(query) };
      };
      yield { position, name: `query ${query.id}`, label: OUTCOME_NAMES[0], groups: query.groups, load };
    }
  }
  return { classNames: OUTCOME_NAMES, labels: [OUTCOME_NAMES[0]], records };
}

export async function queriesFingerprint(path: string, data: DataConfig, role: Role = 'test'): Promise<string> {
  const { fingerprint, isShared } = await locate(path, data, role);
  return hashOf([fingerprint, isShared && role]);
}
