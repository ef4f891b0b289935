import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { agentKinds } from '../../agents/db/kinds.js';
import { startStack } from '../../client/stack/index.js';
import { type Connection, openDatabase } from '../../db/database.js';
import { kinds } from '../../db/kinds.js';
import { connectPostgres } from '../../db/postgres.js';
import { nameOf, oneOf, StoredResults } from '../../db/results.js';
import { insertRun } from '../../db/runs.js';
import { results } from '../../db/schema.js';
import { insertSearch, invalidateRun, searchesOf } from '../../db/searches.js';
import * as sources from '../../db/sources.js';
import { useHome } from '../support/stack.js';
import { fileOf, postgresTool, SETS } from '../upgrades/fixture-sets.js';

const { env } = useHome();
let url: string;
beforeAll(async () => {
  url = (await startStack({ env, worker: false })).databaseUrl;
});

describe('a change deletes what is derived from it, and nothing else:', () => {
  const SEARCHES = ['round-1', 'round-2', 'control', 'fresh-0'];
  const ofSearch = (search: string) => [
    kinds.searchPlan(search),
    kinds.generationPlan(search, 3),
    kinds.finalists(search),
  ];
  const declaredElsewhere = oneOf('new-kind', sources.roundOutcome(2));
  const clean = kinds.cleanPart('abc', 0);
  const ALL = [
    ...SEARCHES.flatMap(ofSearch),
    ...[1, 2].flatMap((round) => [kinds.reviewDeadline(round), kinds.roundStop(round)]),
    ...[clean, kinds.prepared, kinds.perSamplePlan, kinds.evaluation, kinds.trained('hardened', 1)],
    ...[agentKinds.survey, agentKinds.adaptedSurvey, declaredElsewhere],
  ];
  let connection: Connection;
  beforeAll(async () => {
    connection = await openDatabase(url);
  });
  afterAll(() => connection.close());

  async function storeAll(id: string): Promise<StoredResults> {
    const stored = new StoredResults(connection.db, id);
    await insertRun(connection.db, id, {});
    for (const key of ALL) await stored.once(key, async () => ({}));
    for (const search of SEARCHES) await insertSearch(connection.db, id, search, {});
    return stored;
  }

  test.each([
    ['a generation', sources.searchState('round-1'), [kinds.generationPlan('round-1', 3)], []],
    ["a round's limit", sources.roundLimit(2), [kinds.roundStop(2)], []],
    [
      'more of the first search',
      sources.roundOutcome(1),
      [kinds.finalists('round-1'), kinds.reviewDeadline(1), kinds.perSamplePlan, ...ofSearch('control')],
      ['control'],
    ],
    [
      'more of a later search',
      sources.roundOutcome(2),
      [kinds.finalists('round-2'), kinds.reviewDeadline(2), declaredElsewhere],
      [],
    ],
    ['the budget', sources.budget, [kinds.evaluation, agentKinds.adaptedSurvey, ...ofSearch('fresh-0')], ['fresh-0']],
    ['the targets', sources.targets, ALL.filter((key) => key !== clean), SEARCHES],
  ])('%s', async (id, changed, deleted, deletedSearches) => {
    const [stored, other] = [await storeAll(id), await storeAll(`beside ${id}`)];
    await invalidateRun(connection.db, id, changed);
    const missingIn = async (run: StoredResults) => {
      const values = await Promise.all(ALL.map((key) => run.get(key)));
      return new Set(ALL.filter((_, i) => values[i] === null).map(nameOf));
    };
    expect(await missingIn(stored)).toEqual(new Set(deleted.map(nameOf)));
    expect(await missingIn(other)).toEqual(new Set());
    const left = (await searchesOf(connection.db, id)).map(({ search }) => search);
    expect(SEARCHES.filter((search) => !left.includes(search))).toEqual(deletedSearches);
  });
});

describe('the migration from string keys', () => {
  /** Those that no dump holds, each with the key that it becomes. */
  const UNRECORDED = [
    ['generation/control/4/trials', kinds.generationPlan('control', 4)],
    ['generation/fresh-1/1700000000000/2', kinds.shard('fresh-1', 1700000000000, 2)],
    ['round/2/injected', kinds.injected(2)],
    ['tasks/allowance/round-1/3/score', agentKinds.allowance('round-1/3/score')],
    ['tasks/last/round-1', agentKinds.lastGeneration('round-1')],
    ['tasks/proposals/1/2', agentKinds.proposals(1, 2)],
    ['tasks/rewards/1/2', agentKinds.rewards(1, 2)],
  ];
  const ADDED = {
    'round-matrix': { challenges: expect.any(Array) },
    'model-scores': { met: expect.any(Array) },
    'agent-check': { temperatures: expect.any(Array) },
  };
  const declared = (kind: string, parts: string[]) =>
    [...Object.values(kinds), ...Object.values(agentKinds)]
      .map((each) => (typeof each === 'function' ? each(...parts) : each))
      .find((each) => each.kind === kind);

  test.each(SETS.filter((set) => /^00[23]/.test(set)))('gives each row of %s what its kind declares', async (set) => {
    const empty = 'drop schema if exists aeb, aeb_migrations cascade';
    const dump = gunzipSync(readFileSync(fileOf(set, 'database.sql.gz')));
    postgresTool('psql', ['--set=ON_ERROR_STOP=1', '--command', empty, '--file=-', url], dump);
    const sql = connectPostgres(url, { max: 1 });
    for (const [key] of UNRECORDED)
      await sql`insert into aeb.steps values ('race', ${key}, ${JSON.stringify({ name: 'a\0b' })}::text::json)`;
    const before = await sql`select value from aeb.steps`.finally(() => sql.end());

    const { db, close } = await openDatabase(url);
    onTestFinished(close);
    const rows = await db.select().from(results);
    for (const { kind, key, sources, value } of rows) {
      expect({ kind, key, sources }).toEqual(declared(kind, key.split('/')));
      if (kind in ADDED) expect(value).toMatchObject(ADDED[kind]);
    }
    expect(rows).toHaveLength(before.length);
    for (const [, key] of UNRECORDED) expect(await new StoredResults(db, 'race').get(key)).toEqual({ name: 'a\0b' });
  });
});
