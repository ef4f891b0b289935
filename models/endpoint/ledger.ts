// What all the processes of one home know of an endpoint. It is a file, so it also outlives them.

import { randomUUID } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import { UserError } from '../../core/util/errors.js';
import { count, duration } from '../../core/util/format.js';
import { writeWhole } from '../../system/files.js';
import { homeFolder } from '../../system/folders.js';
import { LONGEST_HOLD_MS } from '../../system/http/retry.js';
import { withLock } from '../../system/programs/lock.js';
import { type Endpoint, IN_THE_FILE } from './settings.js';

interface Entries {
  /** Those that were made under a cap. */
  calls: number;
  /** These two are times since 1970: by the rate limit, and by the server's `Retry-After`. */
  nextStartAt: number;
  heldUntil: number;
  open: { id: string; host: string; pid: number; until: number }[];
  /** What the first reply to a run showed, for its other replies to agree with. */
  firstSeen: [what: string, value: string][];
}

export interface CallEnd {
  /** The request reached no server, so it is not counted. */
  isUnsent?: boolean;
  holdMs?: number;
}

/** Its code has a run wait, as it does for any server that is away. */
export class EndpointAway extends Error {
  readonly code = 'OUTAGE';
}

const EMPTY: Entries = { calls: 0, nextStartAt: 0, heldUntil: 0, open: [], firstSeen: [] };
const [LOCK_POLL_MS, TURN_POLL_MS] = [3, 20];
/** A longer wait is handed to the caller, who can show it. */
const LONGEST_QUIET_HOLD_MS = 60_000;
/** A call that is still listed this long after its time-out belongs to a process that is frozen or gone. */
const LAPSE_MS = 10_000;
const MOST_FIRST_SEEN = 200;

/** So that only other processes compete for the lock. */
const changes = new PQueue({ concurrency: 1 });

const pathOf = (name: string): string => join(homeFolder(), 'endpoints', `${encodeURIComponent(name)}.json`);

async function read(path: string): Promise<Entries> {
  const text = await readFile(path, 'utf8').catch((error: NodeJS.ErrnoException) =>
    error.code === 'ENOENT' ? '{}' : Promise.reject(error),
  );
  try {
    return { ...structuredClone(EMPTY), ...JSON.parse(text) };
  } catch {
    throw new UserError(`${path}, which counts an endpoint's calls, is damaged. Delete it to count from 0 again.`);
  }
}

function change<T>(name: string, edit: (entries: Entries) => T): Promise<T> {
  const path = pathOf(name);
  const work = async (): Promise<T> => {
    const entries = await read(path);
    const before = JSON.stringify(entries);
    const result = edit(entries);
    const after = JSON.stringify(entries);
    if (after !== before) await writeWhole(path, (part) => writeFile(part, after));
    return result;
  };
  return changes.add(async () => {
    await mkdir(dirname(path), { recursive: true });
    return withLock(path, work, undefined, LOCK_POLL_MS);
  });
}

function isOpen({ host, pid, until }: Entries['open'][number]): boolean {
  if (until < Date.now()) return false;
  try {
    return host !== hostname() || process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

/** Enters the call, or gives the time to wait before asking again. */
function enter(entries: Entries, { name, settings }: Endpoint, id: string, isCounted: boolean): number {
  const { maxCalls = Infinity, requestsPerMinute = Infinity, concurrency, timeoutSeconds } = settings;
  if (isCounted && entries.calls >= maxCalls) {
    throw new UserError(
      `The endpoint "${name}" has had ${count(entries.calls)} calls, and its "maxCalls" is ${count(maxCalls)}. Raise that ${IN_THE_FILE}. ` +
        'A run keeps what it has measured, and "aeb retry ID" then takes it on from there.',
    );
  }
  const [now, gap] = [Date.now(), 60_000 / requestsPerMinute];
  if (entries.heldUntil - now > LONGEST_QUIET_HOLD_MS)
    throw new EndpointAway(
      `The endpoint "${name}" asks to be left alone for ${duration((entries.heldUntil - now) / 1000)}.`,
    );
  // The rate may have been raised, or the clock set back.
  entries.nextStartAt = Math.min(entries.nextStartAt, now + gap);
  const wait = Math.max(entries.nextStartAt, entries.heldUntil) - now;
  if (wait > 0) return wait;
  entries.open = entries.open.filter(isOpen);
  if (entries.open.length >= concurrency) return TURN_POLL_MS;
  entries.open.push({ id, host: hostname(), pid: process.pid, until: now + 1000 * timeoutSeconds + LAPSE_MS });
  entries.nextStartAt = now + gap;
  entries.calls += Number(isCounted);
  return 0;
}

/**
 * Waits until the endpoint's limits allow one more call, and returns the way to end it. A call that asks for
 * predictions is counted before it is sent, so that no crash can hide one from the cap.
 */
export async function takeTurn(
  endpoint: Endpoint,
  isPrediction: boolean,
  signal?: AbortSignal,
): Promise<(end: CallEnd) => Promise<void>> {
  const [id, isCounted] = [randomUUID(), isPrediction && endpoint.settings.maxCalls !== undefined];
  for (;;) {
    signal?.throwIfAborted();
    const wait = await change(endpoint.name, (entries) => enter(entries, endpoint, id, isCounted));
    if (wait === 0) break;
    await sleep(wait, null, { signal });
  }
  return ({ isUnsent, holdMs }) =>
    change(endpoint.name, (entries) => {
      entries.open = entries.open.filter((call) => call.id !== id);
      if (isUnsent && isCounted) entries.calls = Math.max(0, entries.calls - 1);
      if (holdMs) entries.heldUntil = Math.max(entries.heldUntil, Date.now() + Math.min(holdMs, LONGEST_HOLD_MS));
    });
}

/** The first value that any process has given for `what`. */
export function firstSeen(name: string, what: string, value: string): Promise<string> {
  return change(name, (entries) => {
    const first = new Map(entries.firstSeen).get(what) ?? value;
    const others = entries.firstSeen.filter(([each]) => each !== what);
    entries.firstSeen = [...others.slice(1 - MOST_FIRST_SEEN), [what, first]];
    return first;
  });
}
