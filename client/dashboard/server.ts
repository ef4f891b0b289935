import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { isGrpcServiceError } from '@temporalio/client';
import { messageOf, UserError } from '../../core/util/errors.js';
import { isOutage, withoutQuery } from '../../db/outage.js';
import { DASHBOARD_POLICY, outagePage, problemPage } from '../../report/dashboard/layout.js';
import type { AebClient } from '../client.js';
import { refusalOf } from './guards.js';
import { type Reply, type Route, routesOf } from './routes.js';

const ADDRESS = '127.0.0.1';
const USUAL_PORT = 8234;
const LAST_PORT = 65_535;
/** DEADLINE_EXCEEDED and UNAVAILABLE. */
const GRPC_AWAY = [4, 14];

export interface Dashboard {
  url: string;
  close(): Promise<void>;
}

function problem(status: number, title: string, message: string): Reply {
  return { status, body: problemPage(title, message) };
}

function isTemporalAway(error: unknown): boolean {
  if (isGrpcServiceError(error)) return GRPC_AWAY.includes(error.code);
  return error instanceof Error && isTemporalAway(error.cause);
}

/** What stands in a path for each `*` of a route, or null if the path is another one. */
function match(route: Route, path: string): string[] | null {
  const [wanted, given] = [route.path.split('/'), path.split('/')];
  if (wanted.length !== given.length || wanted.some((part, i) => part !== '*' && part !== given[i])) return null;
  try {
    const values = given.filter((_, i) => wanted[i] === '*').map(decodeURIComponent);
    return values.some((value) => /\p{Cc}/u.test(value)) ? null : values;
  } catch {
    return null;
  }
}

async function answer(routes: Route[], request: IncomingMessage): Promise<Reply> {
  const refusal = refusalOf(request);
  if (refusal) return { status: 403, body: `${refusal}\n`, type: 'text/plain' };
  const [path, ...search] = (request.url ?? '/').split('?');
  const matching = routes.filter((route) => match(route, path));
  if (matching.length === 0) return problem(404, 'Not found', 'The dashboard has no such page.');
  const route = matching.find(({ method }) => method === (request.method === 'HEAD' ? 'GET' : request.method));
  if (!route) {
    const allow = matching.map(({ method }) => method).join(', ');
    return { ...problem(405, 'Not allowed', `This address takes ${allow} only.`), headers: { allow } };
  }
  try {
    return await route.reply(match(route, path) ?? [], new URLSearchParams(search.join('?')));
  } catch (error) {
    if (isOutage(error) || isTemporalAway(error)) return { status: 503, body: outagePage(route.method === 'GET') };
    if (error instanceof UserError) {
      return route.method === 'GET'
        ? problem(404, 'Not found', error.message)
        : problem(409, 'Not done', error.message);
    }
    return problem(500, 'Something failed', `${messageOf(withoutQuery(error))} (“aeb doctor” checks the services.)`);
  }
}

function send(response: ServerResponse, reply: Reply): void {
  const { status = 200, body = '', type = 'text/html', policy = DASHBOARD_POLICY, headers } = reply;
  response.writeHead(status, {
    'content-type': `${type}; charset=utf-8`,
    'content-security-policy': `${policy}; frame-ancestors 'none'`,
    'cross-origin-resource-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
    // With `no-referrer`, browsers would not name the origin of our own forms.
    'referrer-policy': 'same-origin',
    'cache-control': 'no-store',
    ...headers,
  });
  response.end(body);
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
  const lab = await client.backend.lab();
  const routes = routesOf(client, lab);
  const server = createServer(async (request, response) => send(response, await answer(routes, request)));
  if (port === undefined) await listen(server, USUAL_PORT).catch(() => listen(server, 0));
  else await listen(server, port);
  return {
    url: `http://${ADDRESS}:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
      lab.close();
    },
  };
}
