import { and, eq, isNotNull, sql } from 'drizzle-orm';
import type { RunResult } from '../core/result/schema.js';
import { searchNames } from '../core/run/search-names.js';
import type { Shown } from '../core/samples/shown.js';
import { archiveOf, nicheOf } from '../core/search/archive.js';
import { flipRateOf } from '../core/search/candidate.js';
import type { Database } from '../db/database.js';
import { kinds } from '../db/kinds.js';
import { StoredResults } from '../db/results.js';
import { candidates } from '../db/schema.js';
import { getSearch } from '../db/searches.js';
import type { RunRecord } from './record.js';

/** One sample before and after a recipe. */
export interface Example {
  clean: Shown;
  changed: Shown;
  description: string;
  label: string;
  prediction: string;
  /** Those two then say what was found and what was lost. */
  hasParts?: boolean;
  flipped: boolean;
  fidelity: number;
  /** Null where the run has one target. */
  target: string | null;
}

/** What the first round's search tried and kept. All of it is measured on the search split. */
export interface SearchMap {
  tried: { flipRate: number; fidelity: number; samples: number }[];
  niches: { kind: string; strength: number; flipRate: number }[];
}

/** All that a report shows. */
export interface ReportContent {
  record: RunRecord;
  result: RunResult;
  map: SearchMap;
  /** By challenge id: its examples, or the reason why they cannot be made. */
  examples: Map<string, Example[] | string>;
  /** Likewise, of the worst case of the model that the verdict leads with. */
  worstExamples: Example[] | string;
  /** Likewise, of the per-sample search. */
  flips: Example[] | string;
}

/** More points would only make the file large and the plot solid. */
export const MOST_TRIED = 1500;

export async function readSearchMap(db: Database, { run, rounds }: RunRecord): Promise<SearchMap> {
  if (rounds.length === 0) return { tried: [], niches: [] };
  const search = searchNames.round(1);
  const { space } = await new StoredResults(db, run.id).need(kinds.searchPlan(search));
  const { state } = await getSearch(db, run.id, search);
  const tried = await db
    .select({
      flipRate: candidates.flipRate,
      fidelity: sql<number>`${candidates.meanFidelity}`.mapWith(Number),
      samples: candidates.samples,
    })
    .from(candidates)
    .where(and(eq(candidates.runId, run.id), eq(candidates.search, search), isNotNull(candidates.meanFidelity)))
    // A fair draw, and the same one each time.
    .orderBy(sql`md5(${candidates.id})`)
    .limit(MOST_TRIED);
  const niches = archiveOf(state.candidates, space).map((elite) => {
    const niche = nicheOf(elite, space);
    const cut = niche.lastIndexOf('/');
    return { kind: niche.slice(0, cut), strength: Number(niche.slice(cut + 1)), flipRate: flipRateOf(elite) };
  });
  return { tried, niches };
}
