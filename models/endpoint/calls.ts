import { once, setMaxListeners } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import { InputRefused, ServerFault, UserError } from '../../core/util/errors.js';
import { duration } from '../../core/util/format.js';
import { ACCESS_FIXES } from '../../files/named-servers.js';
import { connectionFailure, type HttpRequest, type HttpResponse, request } from '../../system/http/request.js';
import { backoff, MOST_THROTTLED_TRIES, retryAfterMs } from '../../system/http/retry.js';
import { EndpointAway, takeTurn } from './ledger.js';
import { type Endpoint, IN_THE_FILE } from './settings.js';

interface Failure {
  /** A `fault` is an error of the model's own, and `rejected` one of the request. */
  kind: 'unreachable' | 'away' | 'throttled' | 'timeout' | 'fault' | 'rejected';
  /** May hold secrets. */
  detail: string;
  status?: number;
  waitMs?: number;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** The endpoint has never been seen to work, so silence is more likely a wrong address than an outage. */
  isFirst?: boolean;
}

const CONNECT_SECONDS = 10;
const LONGEST_QUOTE = 20_000;

const FIXES: Record<number, string> = {
  ...ACCESS_FIXES,
  404: 'Check its "url", and for Open Inference its "model" and "version",',
  405: 'Check its "url"',
  413: 'Lower its "batch"',
};

/** A proxy answers 502 to 504 while the server behind it is away. */
function kindOf(status: number): Failure['kind'] {
  if (status === 429) return 'throttled';
  if (status === 408 || status >= 502) return 'away';
  return status >= 500 ? 'fault' : 'rejected';
}

async function attempt(endpoint: Endpoint, given: HttpRequest, signal?: AbortSignal): Promise<HttpResponse | Failure> {
  const { timeoutSeconds } = endpoint.settings;
  const own = new AbortController();
  const abort = (): void => own.abort();
  const timer = setTimeout(abort, 1000 * timeoutSeconds);
  signal?.addEventListener('abort', abort);
  try {
    signal?.throwIfAborted();
    const response = await request({ ...given, headers: { ...given.headers, ...endpoint.headers } }, own.signal);
    const { status, headers, body } = response;
    if (status < 300) return response;
    const detail = `HTTP ${status} ${body.toString('utf8', 0, LONGEST_QUOTE)}`;
    const kind = kindOf(status);
    return { kind, status, detail, waitMs: kind === 'rejected' ? undefined : retryAfterMs(headers) };
  } catch (error) {
    if (own.signal.aborted) return { kind: 'timeout', detail: `no reply in ${duration(timeoutSeconds)}` };
    const { kind, detail } = connectionFailure(error);
    return { kind: kind === 'fault' ? 'away' : kind, detail };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
}

/** A run waits out an outage, tries a fault a few more times, and stops at a user's error. */
function errorOf({ name, settings, redact }: Endpoint, { kind, detail, status = 0 }: Failure, isFirst = false): Error {
  const says = (what: string): string => `The endpoint "${name}" ${what} (${redact(detail)}).`;
  if (kind === 'rejected') {
    const usual = settings.request === undefined ? 'Check its "batch" and "inputs"' : 'Check its "request" and "batch"';
    const fix = status < 400 ? 'Put the address that it redirects to as its "url"' : (FIXES[status] ?? usual);
    const [problem, advice] = [says('rejects the request'), `${fix} ${IN_THE_FILE}.`];
    return [400, 422].includes(status) ? new InputRefused(problem, advice) : new UserError(`${problem} ${advice}`);
  }
  if (kind === 'fault') return new ServerFault(`${says('fails')} Its server's log should say why.`);
  if (kind === 'timeout')
    return new Error(`${says('does not answer')} Raise its "timeoutSeconds", or lower its "batch", ${IN_THE_FILE}.`);
  if (kind === 'throttled')
    return new EndpointAway(`${says('is over its rate limit')} Set its "requestsPerMinute" ${IN_THE_FILE}.`);
  const message = `${says('does not answer')} Start its server, or correct its "url" ${IN_THE_FILE}.`;
  return isFirst ? new UserError(message) : new EndpointAway(message);
}

/** Sends one request within the endpoint's limits, until it gets a reply or more tries would not help. */
export async function call(
  endpoint: Endpoint,
  given: HttpRequest,
  { signal, isFirst }: CallOptions = {},
): Promise<HttpResponse> {
  for (let [faults, throttles] = [0, 0]; ; ) {
    const endTurn = await takeTurn(endpoint, given.body !== undefined, signal);
    const outcome = await attempt(endpoint, given, signal);
    if (!('kind' in outcome)) {
      await endTurn({});
      return outcome;
    }
    const { kind, waitMs } = outcome;
    await endTurn({ isUnsent: kind === 'unreachable', holdMs: waitMs });
    signal?.throwIfAborted();
    const isThrottled = kind === 'throttled';
    const isLast = isThrottled ? throttles++ >= MOST_THROTTLED_TRIES : faults++ >= endpoint.settings.retries;
    if (isLast || kind === 'rejected' || (isFirst && kind === 'unreachable')) throw errorOf(endpoint, outcome, isFirst);
    // A wait that the server has named is kept before the next turn, by every process.
    if (!waitMs) await sleep(backoff((isThrottled ? throttles : faults) - 1), null, { signal });
  }
}

/** Works on some items at a time, and keeps their order. The first failure ends the rest, which would be wasted calls. */
export async function concurrently<Item, Result>(
  { settings }: Endpoint,
  items: Item[],
  work: (item: Item, signal: AbortSignal) => Promise<Result>,
): Promise<Result[]> {
  const queue = new PQueue({ concurrency: settings.concurrency });
  const failed = new AbortController();
  setMaxListeners(0, failed.signal);
  const results: Result[] = [];
  const workOn = async (item: Item, place: number): Promise<void> => {
    try {
      failed.signal.throwIfAborted();
      results[place] = await work(item, failed.signal);
    } catch (error) {
      failed.abort(error);
    }
  };
  await queue.addAll(items.map((item, place) => () => workOn(item, place)));
  failed.signal.throwIfAborted();
  return results;
}

/** Tells a wrong address at once, and costs no call. */
export async function checkListening(endpoint: Endpoint): Promise<void> {
  const { hostname, port, protocol } = new URL(endpoint.settings.url);
  const socket = connect(Number(port || (protocol === 'https:' ? 443 : 80)), hostname.replace(/^\[|\]$/g, ''));
  socket.setTimeout(1000 * CONNECT_SECONDS, () => socket.destroy(new Error(`no connection in ${CONNECT_SECONDS} s`)));
  try {
    await once(socket, 'connect');
  } catch (error) {
    throw errorOf(endpoint, { ...connectionFailure(error), kind: 'unreachable' }, true);
  } finally {
    socket.destroy();
  }
}

export function wrongReply(
  { name }: Endpoint,
  problem: string,
  fix = 'Check that its "url" is that of the model',
): Error {
  return new UserError(`The reply of the endpoint "${name}" ${problem}. ${fix} ${IN_THE_FILE}.`);
}

export function jsonIn(endpoint: Endpoint, body: Uint8Array): unknown {
  const text = new TextDecoder().decode(body);
  try {
    return JSON.parse(text);
  } catch {
    throw wrongReply(endpoint, `is no JSON (${endpoint.redact(text.slice(0, LONGEST_QUOTE)) || 'it is empty'})`);
  }
}
