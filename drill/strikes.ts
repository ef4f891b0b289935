import { once } from 'node:events';
import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startStack, UserError } from '../client/index.js';
import { identify, waitUntil } from '../client/stack/processes.js';
import type { ServiceName } from '../client/stack/services.js';
import { sha256 } from '../core/util/hash.js';
import type { Random } from '../core/util/random.js';
import { ENDLESS_SWITCH } from './endless-operator.js';
import { type DiskName, filesUnder, type ServerName } from './home.js';
import type { Kind } from './plan.js';
import { descendantsOf, living, signalAll } from './processes.js';
import type { WatchedRun } from './watched-run.js';

/** Makes a fault and lifts it again. It says what happened, or returns null if the run gave it no chance. */
type Strike = (run: WatchedRun, random: Random) => Promise<string | null>;

const S3_AWAY_MS = 60_000;
/** Longer than an activity may go without a heartbeat. */
const CUT_MS = 30_000;
const FULL_FOR_MS = 5000;
/** With every disk full no log can tell that it was felt, but this long a standstill does. */
const STANDSTILL_MS = 20_000;
const COMPUTE = /compute-process/;
const TRAINER = /-m aeb_trainer \//;
const NO_SPACE = /no space left|disk is full/i;

/** Whether the request came in time. */
async function ask(run: WatchedRun, request: 'pause' | 'cancel', wanted: string): Promise<boolean> {
  await run.handle[request]().catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
  });
  await run.watch(() => run.status !== 'running');
  if (run.status === wanted) run.asked.push(request);
  return run.status === wanted;
}

const pause: Strike = async (run, random) => {
  if (!(await ask(run, 'pause', 'paused'))) return null;
  const [rows, until] = [run.rows, Date.now() + random.between(500, 2000)];
  await run.watch(() => Date.now() > until);
  if (run.rows > rows) throw new Error('The run went on while it was paused.');
  await run.handle.resume();
  await run.watch(() => run.status !== 'paused');
  run.asked.push('resume');
  return 'stood still, and was resumed';
};

const cancel: Strike = async (run) => {
  if (!(await ask(run, 'cancel', 'cancelled'))) return null;
  const left = await run.home.leftovers();
  if (left.length > 0) throw new Error(`The cancel left ${left.join(', ')}.`);
  await run.retry();
  return 'left nothing, and was retried';
};

function kill(service: ServiceName): Strike {
  return async ({ home }) => {
    const pid = await home.pidOf(service);
    signalAll([pid], 'SIGKILL');
    // On a busy machine it lives on for a moment, and would pass for its successor.
    await waitUntil(() => identify(pid) === null, 30_000);
    return 'killed';
  };
}

/** Waits for the worker to have such children, and returns those that got the signal. */
async function signalChildren(run: WatchedRun, command: RegExp, signal: NodeJS.Signals): Promise<number[]> {
  const worker = await run.home.pidOf('worker');
  let children: number[] = [];
  const found = (): boolean => {
    children = descendantsOf(worker, command);
    return children.length > 0;
  };
  await run.watch(() => found() || run.status !== 'running', 300);
  signalAll(children, signal);
  return children;
}

function killChildren(command: RegExp): Strike {
  return async (run) => ((await signalChildren(run, command, 'SIGKILL')).length > 0 ? 'killed' : null);
}

function freezeChildren(command: RegExp): Strike {
  return async (run) => {
    const frozen = await signalChildren(run, command, 'SIGSTOP');
    const frozenAt = Date.now();
    await run.watch(() => living(frozen).length === 0 || run.status !== 'running', 300);
    signalAll(living(frozen), 'SIGCONT');
    if (frozen.length === 0 || run.status === 'completed') return null;
    return `was replaced after ${Math.round((Date.now() - frozenAt) / 1000)} s`;
  };
}

const endlessOperator: Strike = async (run) => {
  const file = join(run.home.path, ENDLESS_SWITCH);
  writeFileSync(file, '');
  try {
    // A new process tries each operator out, so the strike does not depend on what the search draws.
    await signalChildren(run, COMPUTE, 'SIGKILL');
    await run.watch(() => run.status !== 'running', 300);
  } finally {
    rmSync(file);
  }
  run.excuses.push(/hung in the operator dimmer.*aeb retry/);
  return run.status === 'failed' ? 'ended the run' : null;
};

const killEverything: Strike = async ({ home }) => {
  const family = await home.family();
  signalAll(family, 'SIGKILL');
  await sleep(1000);
  await startStack({ env: home.env });
  return `killed ${family.length} processes, then "aeb up"`;
};

const freeze: Strike = async (run, random) => {
  const frozen = await run.home.pidOf('worker');
  signalAll([frozen], 'SIGSTOP');
  const frozenAt = Date.now();
  const successor = run.home.addWorker();
  const ended = once(successor, 'exit');
  try {
    // Its trainer still has a few batches, and a write may be on its way.
    await run.watch(() => Date.now() > frozenAt + 5000);
    if (run.status !== 'running') return null;
    const { work } = run;
    await run.advance(() => run.work > work);
    await sleep(random.between(0, 1000));
    const seconds = Math.round((Date.now() - frozenAt) / 1000);
    signalAll([frozen], 'SIGCONT');
    await sleep(4000);
    return `woke after ${seconds} s, when a second worker had its work`;
  } finally {
    signalAll([frozen], 'SIGCONT');
    successor.kill('SIGTERM');
    await ended;
  }
};

/** What has been cut in each run. A trained model is in the store twice, and is lost for good with both. */
const truncated = new WeakMap<WatchedRun, string[]>();

const truncate: Strike = async (run, random) => {
  const { store } = run.home;
  const spared = truncated.get(run) ?? [];
  const checkpoints = filesUnder(join(store, 'work')).filter((file) => file.endsWith('.pt'));
  const kept = ['blobs', 'models'].flatMap((folder) => filesUnder(join(store, folder)));
  for (const file of [...(random.chance(0.5) ? checkpoints : []), ...random.shuffled(kept.sort())]) {
    try {
      const content = readFileSync(file);
      if (spared.includes(sha256(content))) continue;
      const rest = random.int(content.length);
      truncateSync(file, rest);
      truncated.set(run, [...spared, sha256(content), sha256(content.subarray(0, rest))]);
      // The second is a model's copy that was cut between its check and its reading.
      run.excuses.push(/is missing or damaged|ONNX model/);
      return `${relative(store, file).slice(0, 16)} cut from ${content.length} to ${rest} bytes`;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    }
  }
  return null;
};

/** Keeps disks full until the run has felt it. With all of them full, the worker is killed too. */
function fill(names: DiskName[]): Strike {
  return async (run) => {
    const { home } = run;
    const disks = names.flatMap((name) => home.disks.get(name) ?? []);
    const complaints = (): number => home.mentions('postgres', NO_SPACE) + home.mentions('temporal', NO_SPACE);
    const whileFull = (isOver: () => boolean): Promise<void> =>
      run.watch(() => {
        for (const disk of disks) disk.fill();
        return isOver();
      }, 200);
    const [before, worker] = [complaints(), await home.pidOf('worker')];
    const standsStill = (): boolean => disks.length > 1 && Date.now() - run.movedAt > STANDSTILL_MS;
    try {
      run.excuses.push(/is full\. Free some space/);
      await whileFull(() => run.status !== 'running' || complaints() > before || standsStill());
      if (run.status === 'completed') return null;
      if (disks.length > 1) signalAll([worker], 'SIGKILL');
      const until = Date.now() + FULL_FOR_MS;
      await whileFull(() => Date.now() > until);
      return run.status === 'failed' ? 'ended the run' : 'writes were refused, and the run waited';
    } finally {
      for (const disk of disks) disk.free();
    }
  };
}

const s3Away: Strike = async (run) => {
  const { home } = run;
  const refusals = (): number => home.mentions('worker', /"message":"The S3 server/);
  const [before, until] = [refusals(), Date.now() + S3_AWAY_MS];
  await home.s3?.stop();
  await run.watch(() => Date.now() > until && (refusals() > before || run.status !== 'running'), 500);
  await home.s3?.start();
  return refusals() > before ? `${refusals() - before} tries failed, and the run waited` : null;
};

/** It stays cut until the run has stood still for that long, since a run may not need the server at once. */
function cut(server: ServerName): Strike {
  return async (run) => {
    const link = run.home.links.get(server);
    const cutAt = Date.now();
    link?.cut();
    await run.watch(() => run.status !== 'running' || Date.now() - Math.max(cutAt, run.movedAt) > CUT_MS, 500);
    link?.mend();
    return run.status === 'completed' ? null : `nothing arrived for ${Math.round((Date.now() - cutAt) / 1000)} s`;
  };
}

export const STRIKES: Record<Kind, Strike> = {
  pause,
  cancel,
  'kill-worker': kill('worker'),
  'kill-compute': killChildren(COMPUTE),
  'kill-trainer': killChildren(TRAINER),
  'kill-temporal': kill('temporal'),
  'kill-postgres': kill('postgres'),
  'kill-everything': killEverything,
  freeze,
  'freeze-compute': freezeChildren(COMPUTE),
  'freeze-trainer': freezeChildren(TRAINER),
  'endless-operator': endlessOperator,
  truncate,
  'full-store': fill(['artifacts']),
  'full-postgres': fill(['postgres']),
  'full-temporal': fill(['temporal']),
  'full-home': fill(['', 'artifacts', 'postgres', 'temporal']),
  's3-away': s3Away,
  'cut-temporal': cut('temporal'),
  'cut-postgres': cut('postgres'),
  'cut-s3': cut('s3'),
};
