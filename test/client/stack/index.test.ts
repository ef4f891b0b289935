import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import postgres from 'postgres';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { diagnose } from '../../../client/stack/doctor.js';
import { inspectStack, type Stack, startStack, stopStack } from '../../../client/stack/index.js';
import { logPath, MAX_LOG_BYTES } from '../../../client/stack/logs.js';
import { findProcesses, identify, type ProcessId, stopProcess } from '../../../client/stack/processes.js';
import { readState, saveState, statePath } from '../../../client/stack/state.js';
import { UserError } from '../../../core/util/errors.js';
import { descendantsOf, living } from '../../../drill/processes.js';
import { listen, makeHome } from './homes.js';

const PATIENT = { timeout: 60_000 };
const pidsOf = ({ services }: Pick<Stack, 'services'>): number[] =>
  Object.values(services).map(({ pid }) => pid as number);
const portOf = (address: string | null): number => Number(address?.split(':')[1]);

async function kill(pid: number | null): Promise<void> {
  await stopProcess(identify(pid as number) as ProcessId, 'SIGKILL');
}

async function query(url: string, text: string): Promise<unknown[]> {
  const sql = postgres(url, { max: 1 });
  return [...(await sql.unsafe(text).finally(() => sql.end()))];
}

async function withTemporal<T>(address: string, use: (client: Client) => Promise<T>): Promise<T> {
  const connection = await Connection.connect({ address });
  return use(new Client({ connection })).finally(() => connection.close());
}

describe('one home, from its first start to its deletion', () => {
  const { home, env, options, workerReport, remove } = makeHome();
  let first: Stack;
  let twin: Stack;

  async function expectDataKept(stack: Stack): Promise<void> {
    expect(await query(stack.databaseUrl, 'select n from kept')).toEqual([{ n: 7 }]);
    const run = await withTemporal(stack.temporalAddress, (client) => client.workflow.getHandle('kept').describe());
    expect(run.status.name).toBe('RUNNING');
  }

  beforeAll(async () => {
    [first, twin] = await Promise.all([startStack(options()), startStack(options())]);
    await query(first.databaseUrl, 'create table kept as select 7 as n');
    await withTemporal(first.temporalAddress, (client) =>
      client.workflow.start('any', { workflowId: 'kept', taskQueue: 'none' }),
    );
  });
  afterAll(remove);

  test('two starts at once, and a later one, share one stack', async () => {
    expect(twin).toEqual(first);
    expect(await startStack(options())).toEqual(first);
    expect(await workerReport(first.services.worker.pid)).toEqual({
      AEB_HOME: home,
      DATABASE_URL: first.databaseUrl,
      TEMPORAL_ADDRESS: first.temporalAddress,
    });
  });

  test('Temporal serves its UI and keeps closed runs for years', async () => {
    expect((await fetch(first.uiUrl as string)).status).toBe(200);
    const { config } = await withTemporal(first.temporalAddress, (client) =>
      client.workflowService.describeNamespace({ namespace: 'default' }),
    );
    expect(Number(config?.workflowExecutionRetentionTtl?.seconds)).toBe(3650 * 86_400);
  });

  test('Postgres needs its password, which is in a private file and in no status or command line', async () => {
    const { password } = new URL(first.databaseUrl);
    await expect(query(first.databaseUrl.replace(password, 'guess'), 'select 1')).rejects.toThrow(/password/);
    expect(await query(first.databaseUrl, 'show listen_addresses')).toEqual([{ listen_addresses: '127.0.0.1' }]);
    expect(statSync(join(home, 'postgres', 'password')).mode & 0o777).toBe(0o600);
    expect(JSON.stringify(await inspectStack({ env }))).not.toContain(password);
    expect(findProcesses(new RegExp(password))).toEqual([]);
  });

  test('the store is private, and the private folder above the home stays so', () => {
    expect(statSync(join(home, 'artifacts')).mode & 0o777).toBe(0o700);
    expect(statSync(dirname(home)).mode & 0o777).toBe(0o700);
  });

  test("variables that name the home's own servers change nothing", async () => {
    const own = {
      TEMPORAL_ADDRESS: first.temporalAddress.replace('127.0.0.1', 'localhost'),
      DATABASE_URL: first.databaseUrl,
    };
    expect(await startStack(options(own))).toEqual(first);
  });

  test('a second home runs beside it, and can borrow one of its servers', async () => {
    const other = makeHome();
    onTestFinished(other.remove);
    const second = await startStack({ ...other.options({ TEMPORAL_ADDRESS: first.temporalAddress }), worker: false });
    expect(second.services.temporal).toEqual({ pid: null, address: first.temporalAddress, managed: false });
    expect(second.services.worker).toEqual({ pid: null, address: null, managed: false });
    await expect(query(second.databaseUrl, 'select n from kept')).rejects.toThrow(/does not exist/);

    const borrowing = await startStack(
      other.options({ TEMPORAL_ADDRESS: first.temporalAddress, DATABASE_URL: first.databaseUrl }),
    );
    expect((await other.workerReport(borrowing.services.worker.pid)).DATABASE_URL).toBe(first.databaseUrl);
    await stopStack({ env: other.env });
    expect(await startStack(options())).toEqual(first);
  });

  test('a worker of another build or with other settings is replaced, and an unset variable keeps its value', async () => {
    const changed = await startStack(options({ AEB_PROCESSES: '3', AEB_ARTIFACTS: 'store' }));
    expect(identify(first.services.worker.pid as number)).toBeNull();
    expect(await startStack(options())).toEqual(changed);
    expect(await startStack({ ...options({ AEB_PROCESSES: '4' }), worker: false })).toEqual(changed);

    const rebuilt = await startStack(options({}, 'second'));
    expect(rebuilt.services.worker.pid).not.toBe(changed.services.worker.pid);
    expect(rebuilt.services.postgres).toEqual(first.services.postgres);
    expect(await workerReport(rebuilt.services.worker.pid)).toMatchObject({
      AEB_PROCESSES: '3',
      AEB_ARTIFACTS: resolve('store'),
    });
  });

  test('killed services come back by themselves, at the same addresses and with their data', async () => {
    const killed = pidsOf(await startStack(options()));
    await Promise.all(killed.map(kill));
    await expect
      .poll(async () => pidsOf(await inspectStack({ env })).every((pid) => pid && !killed.includes(pid)), PATIENT)
      .toBe(true);
    await expectDataKept(first);
  });

  test('a start recovers from a killed supervisor and a killed Postgres that left a busy backend', async () => {
    const sql = postgres(first.databaseUrl, { max: 1, onnotice: () => {} });
    const [{ pid: backend }] = await sql<[{ pid: number }]>`select pg_backend_pid() as pid`;
    const busy = sql.unsafe('do $$ begin loop end loop; end $$').catch(() => 'cut off');
    const active = `select 1 from pg_stat_activity where pid = ${backend} and state = 'active'`;
    await expect.poll(() => query(first.databaseUrl, active), PATIENT).toHaveLength(1);
    const before = await inspectStack({ env });
    await kill(before.supervisorPid);
    await kill(before.services.postgres.pid);
    expect(identify(backend)).not.toBeNull();
    const failed = (await diagnose({ ...env, AEB_PYTHON: 'false' })).filter(({ ok }) => !ok).map(({ name }) => name);
    expect(failed).toEqual(['postgres', 'supervisor', 'python']);

    await expectDataKept(await startStack(options()));
    expect(await busy).toBe('cut off');
    expect(identify(backend)).toBeNull();
    await sql.end({ timeout: 0 });
  });

  test("a killed worker's compute process is ended, even in a job that hangs", async () => {
    const { pid } = (await startStack(options({ AEB_PROVIDER: 'stuck' }))).services.worker;
    await workerReport(pid);
    const stuck = descendantsOf(pid as number, /compute-process/);
    await kill(pid);
    expect(stuck.length).toBeGreaterThan(0);
    await expect.poll(() => living(stuck), PATIENT).toEqual([]);
    await startStack(options({ AEB_PROVIDER: '' }));
  });

  test('a log that outgrows its limit is cut, and one older part is kept', async () => {
    const path = logPath(home, 'worker');
    appendFileSync(path, '.'.repeat(MAX_LOG_BYTES + 1));
    await expect.poll(() => statSync(path).size, PATIENT).toBe(0);
    expect(statSync(`${path}.1`).size).toBeGreaterThan(MAX_LOG_BYTES);
  });

  test('a home that is in use on another machine is refused', async () => {
    await kill((await inspectStack({ env })).supervisorPid);
    const saved = readFileSync(statePath(home), 'utf8');
    writeFileSync(statePath(home), JSON.stringify({ ...JSON.parse(saved), host: 'other-machine' }));
    await expect(startStack(options())).rejects.toThrow(/is running on other-machine/);
    writeFileSync(statePath(home), saved);
  });

  test('after a reboot, strangers with the old pids are left alone, and a taken port moves the worker along', async () => {
    const stale = readState(home);
    expect(await stopStack({ env })).toEqual(['worker', 'temporal', 'postgres']);
    const stranger = spawn('sleep', ['600']);
    const { server } = await listen(portOf(first.services.postgres.address));
    onTestFinished(() => {
      stranger.kill();
      server.close();
    });
    for (const id of [stale.temporal, stale.postgres, stale.worker, stale.supervisor])
      Object.assign(id ?? {}, { pid: stranger.pid });
    saveState(stale);
    writeFileSync(join(home, 'postgres', 'data', 'postmaster.pid'), `${stranger.pid}\n`);

    const stack = await startStack(options());
    expect(identify(stranger.pid as number)).not.toBeNull();
    expect(stack.temporalAddress).toBe(first.temporalAddress);
    expect(stack.databaseUrl).not.toBe(first.databaseUrl);
    expect((await workerReport(stack.services.worker.pid)).DATABASE_URL).toBe(stack.databaseUrl);
    await expectDataKept(stack);
  });

  test('a worker that keeps failing is reported with the end of its log', async () => {
    await startStack(options({ AEB_PROVIDER: 'abacus' }));
    await expect
      .poll(async () => (await inspectStack({ env })).workerProblem, PATIENT)
      .toMatch(/No provider is called abacus/);
    await startStack(options({ AEB_PROVIDER: '' }));
    expect((await inspectStack({ env })).workerProblem).toBeNull();
  });

  test('deleting the home ends its processes', async () => {
    const status = await inspectStack({ env });
    await workerReport(status.services.worker.pid);
    rmSync(home, { recursive: true, maxRetries: 5 });
    await expect.poll(() => [...pidsOf(status), status.supervisorPid as number].filter(identify), PATIENT).toEqual([]);
  });
});

describe('a stack that cannot start', () => {
  const { home, env, options, remove } = makeHome();
  afterAll(remove);

  test('an unreachable server is named, without the password, before anything starts', async () => {
    const { server, port } = await listen();
    await new Promise((closed) => server.close(closed));
    await expect(startStack(options({ TEMPORAL_ADDRESS: `127.0.0.1:${port}` }))).rejects.toThrow(
      /Cannot reach Temporal.*ECONNREFUSED/,
    );
    const error = await startStack(options({ DATABASE_URL: `postgres://me:sesame@127.0.0.1:${port}/x` })).catch(
      (thrown) => thrown,
    );
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toContain(`127.0.0.1:${port}`);
    expect(error.message).not.toContain('sesame');
    expect(existsSync(home)).toBe(false);
  });

  test('a home that is a file is refused with the fix', async () => {
    await expect(startStack(options({ AEB_HOME: import.meta.filename }))).rejects.toThrow(/Set AEB_HOME/);
  });

  test('stopping or inspecting a home that never started creates nothing', async () => {
    expect(await stopStack({ env })).toEqual([]);
    expect((await inspectStack({ env })).started).toBe(false);
    expect(existsSync(home)).toBe(false);
  });
});
