import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client, Connection, type WorkflowHandle } from '@temporalio/client';
import postgres from 'postgres';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';
import { openDatabase } from '../../db/database.js';
import { nameOf } from '../../db/results.js';
import { writeDemoSamples } from '../../drill/demo.js';
import { historiesOf } from '../../drill/histories.js';
import { asFlags, DEMO, QUICK, useHome } from '../support/stack.js';

export { descendantsOf, living, signalAll } from '../../drill/processes.js';

export const PATIENCE_MS = 600_000;
/** A part of the demo's test data, in the scenario's folder. Every model of a run is scored on all of it. */
export const FEW_SAMPLES = 'few/test-images-idx3-ubyte';

/** The first truthy value of `look`, which may throw meanwhile. */
export function until<T>(look: () => T | Promise<T>): Promise<NonNullable<T>> {
  const attempt = async (): Promise<NonNullable<T>> => (await look()) || Promise.reject(new Error(`Never: ${look}`));
  return vi.waitFor(attempt, { timeout: PATIENCE_MS / 2, interval: 25 });
}

export function startArgs(id: string, settings: string[] = [], model = DEMO.model, data = FEW_SAMPLES): string[] {
  return ['start-run', '--id', id, '--model', model, '--data', data, ...asFlags([...QUICK, ...settings])];
}

/**
 * Makes the write of a result wait while a test holds the lock of its name, in which * stands for a time. The write of a
 * finished generation has the name `stored/SEARCH/GENERATION`.
 */
const TURNSTILE = `
  create function public.turnstile() returns trigger language plpgsql as
    $$ begin
      if tg_table_name = 'results' then
        perform pg_advisory_xact_lock_shared(1,
          hashtext(regexp_replace(concat_ws('/', new.kind, nullif(new.key, '')), '/[0-9]{13}/', '/*/')));
      else
        perform pg_advisory_xact_lock_shared(1, hashtext(concat_ws('/', 'stored', new.search, new.generation)));
      end if;
      return new;
    end $$;
  create trigger turnstile before insert on aeb.results for each row execute function public.turnstile();
  create trigger turnstile before insert on aeb.generations for each row execute function public.turnstile()`;

/** Every generation is shared out as shards, at each of which a test can hold the run. */
export const IN_SHARDS = { AEB_STRETCH_SECONDS: '0' };

export interface Hold {
  /** Resolves once a run is waiting to store the result. */
  reached(): Promise<unknown>;
  release(): Promise<void>;
  /** Drops the waiting write, as if it had never left the worker, and releases. */
  discard(): Promise<void>;
}

/** A test home with its stack up, direct lines to its servers, and ways to catch a run at an exact write. */
export function useScenario(settings: Record<string, string> = {}) {
  // Scenarios hold a run still by stopping its compute processes.
  const home = useHome({ AEB_HANG_SECONDS: '3600', ...settings });
  writeDemoSamples(join(home.folder, dirname(FEW_SAMPLES)), 'test', 600);
  vi.setConfig({ testTimeout: PATIENCE_MS });
  let databaseUrl: string;
  let sql: postgres.Sql;
  let temporal: Client;
  const connect = (): postgres.Sql => postgres(databaseUrl, { max: 1, onnotice: () => {} });

  beforeAll(async () => {
    const { temporalAddress, services } = await home.json(['up']);
    const password = readFileSync(join(home.env.AEB_HOME, 'postgres', 'password'), 'utf8').trim();
    databaseUrl = `postgres://aeb:${password}@${services.postgres.address}/postgres`;
    await (await openDatabase(databaseUrl)).close();
    sql = connect();
    await sql.unsafe(TURNSTILE);
    temporal = new Client({ connection: await Connection.connect({ address: temporalAddress }) });
  });
  afterAll(() => Promise.all([sql?.end({ timeout: 1 }), temporal?.connection.close()]));

  const workflow = (id: string): WorkflowHandle => temporal.workflow.getHandle(id);

  async function holdAt(key: string): Promise<Hold> {
    const holder = connect();
    await holder`select pg_advisory_lock(1, hashtext(${key}))`;
    const release = (): Promise<void> => holder.end({ timeout: 0 });
    onTestFinished(release);
    const waiting = () => sql`
      select pid from pg_locks
      where locktype = 'advisory' and not granted and classid = 1 and objid = hashtext(${key})::oid`;
    return {
      reached: () => until(async () => (await waiting()).length > 0),
      release,
      async discard() {
        for (const { pid } of await waiting()) await sql`select pg_terminate_backend(${pid}, 30000)`;
        await release();
      },
    };
  }

  /** Runs `aeb pause` or `aeb cancel` on a held run, and lets the run go once its workflow has acted on that. */
  async function interrupt(command: 'pause' | 'cancel', id: string, hold: Hold) {
    await hold.reached();
    const ended = home.json([command, id]);
    await cancelRequested(id);
    await hold.release();
    return ended;
  }

  function cancelRequested(id: string): Promise<unknown> {
    return until(async () =>
      (await historiesOf(temporal, id)).flat().some((event) => event.activityTaskCancelRequestedEventAttributes),
    );
  }

  /** How many connections wait for a lock. It asks on one of its own, since the test's may be among them. */
  async function lockWaits(): Promise<number> {
    const own = connect();
    return (await own`select from pg_locks where not granted`.finally(() => own.end())).length;
  }

  const resultsOf = async (id: string): Promise<string[]> =>
    (await sql`select kind, key from aeb.results where run_id = ${id} order by kind, key`).map(nameOf);

  const rowsOf = async (id: string) => ({
    results: await resultsOf(id),
    generations: [
      ...(await sql`select search, summary from aeb.generations where run_id = ${id} order by 1, generation`),
    ],
    candidates: [
      ...(await sql`select search, id, parents, samples, flip_rate from aeb.candidates where run_id = ${id} order by 1, 2`),
    ],
  });

  /** The same digest, figures and rows, so nothing was lost and nothing counted twice. */
  async function expectSameRun(result, reference): Promise<void> {
    const { digest, generations, queries, challenges } = reference;
    expect(result.error).toBeNull();
    expect(result).toMatchObject({ status: 'completed', digest, generations, queries, challenges });
    expect(result.cost.queries).toEqual(reference.cost.queries);
    expect(await rowsOf(result.runId)).toEqual(await rowsOf(reference.runId));
  }

  const pidOf = async (service: 'worker' | 'temporal' | 'postgres'): Promise<number> =>
    (await home.json(['up'])).services[service].pid;

  return {
    ...home,
    sql: () => sql,
    temporal: () => temporal,
    workflow,
    holdAt,
    interrupt,
    cancelRequested,
    lockWaits,
    resultsOf,
    expectSameRun,
    pidOf,
  };
}
