import { connect, createServer } from 'node:net';
import { sha256 } from '../../core/util/hash.js';
import { waitUntil } from './processes.js';
import type { Context, State } from './state.js';

export const LOOPBACK = '127.0.0.1';

// Below the range that the system hands to outgoing connections, which could take a stopped service's port.
const FIRST_PORT = 20_000;
const PORT_COUNT = 12_000;

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer();
    server.once('error', () => resolve(false));
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}

/** Why a TCP connection cannot be made, or null if it can. */
export function connectionProblem(host: string, port: number): Promise<string | null> {
  return new Promise((resolve) => {
    const socket = connect({ host, port, timeout: 5000 });
    const finish = (problem: string | null): void => {
      socket.destroy();
      resolve(problem);
    };
    socket.once('connect', () => finish(null));
    socket.once('timeout', () => finish('no answer in 5 s'));
    socket.once('error', (error: NodeJS.ErrnoException) => finish(error.code ?? error.message));
  });
}

/** Keeps the service's last port if it can. New ones start from a hash of the home, so homes rarely compete. */
export async function choosePort({ state, log }: Context, service: keyof State['ports']): Promise<number> {
  const last = state.ports[service];
  // A process that was just killed holds its port for a moment longer.
  if (last && (await waitUntil(() => isFree(last), 1000))) return last;
  const offset = Number.parseInt(sha256(`${state.home}\n${service}`).slice(0, 8), 16);
  for (let step = 0; step < PORT_COUNT; step++) {
    const port = FIRST_PORT + ((offset + step) % PORT_COUNT);
    // In this order, since another server may choose its port during the wait.
    if (!(await isFree(port)) || Object.values(state.ports).includes(port)) continue;
    if (last) log(`Port ${last} is taken; ${service} moves to ${port}.`);
    state.ports[service] = port;
    return port;
  }
  throw new Error(`No port from ${FIRST_PORT} to ${FIRST_PORT + PORT_COUNT - 1} is free on ${LOOPBACK}.`);
}
