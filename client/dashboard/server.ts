import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { UserError } from '../../core/util/errors.js';
import type { AebClient } from '../client.js';
import { dashboardApp } from './routes.js';

const ADDRESS = '127.0.0.1';
const USUAL_PORT = 8234;
const LAST_PORT = 65_535;

interface Dashboard {
  url: string;
  close(): Promise<void>;
}

async function listen(server: Server, port: number): Promise<void> {
  await once(server.listen(port, ADDRESS), 'listening').catch(({ code }: NodeJS.ErrnoException) => {
    throw new UserError(`Cannot listen on port ${port} (${code}). Pass another --port, or 0 for any free one.`);
  });
}

/** Without `port` it takes the usual one, or any free one if that is taken. */
export async function serveDashboard(client: AebClient, port?: number): Promise<Dashboard> {
  if (port !== undefined && port > LAST_PORT)
    throw new UserError(`${port} is no port. Pass a --port up to ${LAST_PORT}.`);
  await client.backend.services();
  const engine = await client.backend.engine();
  // The global `Request` and `Response` stay Node's own, as the store's and the hub's clients use them.
  const server = createServer(getRequestListener(dashboardApp(client, engine).fetch, { overrideGlobalObjects: false }));
  if (port === undefined) await listen(server, USUAL_PORT).catch(() => listen(server, 0));
  else await listen(server, port);
  return {
    url: `http://${ADDRESS}:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
      engine.models.close();
    },
  };
}
