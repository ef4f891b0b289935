import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { findModel, kindOf } from '../../../models/index.js';
import { folderWith } from '../../support/scratch-files.js';

/**
 * A server on loopback. `respond` gets `{ method, path, headers, bytes, json }`, and gives `{ status, headers, body }`,
 * or `{ hang: true }`. After `stop`, `start` listens on the same port again.
 */
export async function serve(respond) {
  const seen = { requests: [] };
  const server = createServer(async (incoming, response) => {
    const { method, url: path, headers } = incoming;
    const bytes = Buffer.concat(await incoming.toArray().catch(() => []));
    const text = bytes.subarray(0, Number(headers['inference-header-content-length'] ?? bytes.length)).toString();
    const request = { method, path, headers, bytes, json: text ? JSON.parse(text) : undefined, at: Date.now() };
    seen.requests.push(request);
    const { status = 200, body = '', hang, ...reply } = await respond(request);
    if (hang) return;
    response.writeHead(status, reply.headers);
    response.end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const stop = () => new Promise((done) => server.close(done).closeAllConnections());
  onTestFinished(stop);
  const start = () => once(server.listen(port, '127.0.0.1'), 'listening');
  const posts = () => seen.requests.filter(({ method }) => method === 'POST');
  return { url: `http://127.0.0.1:${port}`, host: `127.0.0.1:${port}`, seen, posts, stop, start };
}

/** Makes these the settings of the endpoint "it", in a new home. Returns the way to change some. */
export function register(settings, files = {}) {
  const home = folderWith({ 'endpoints.yaml': JSON.stringify({ it: settings }), ...files });
  const file = join(home, 'endpoints.yaml');
  vi.stubEnv('AEB_HOME', home);
  vi.stubEnv('AEB_ENDPOINTS', file);
  return (changes) => writeFileSync(file, JSON.stringify({ it: { ...settings, ...changes } }));
}

/** Returns the way to load it, as each process of a run does. */
export async function stored(source = 'endpoint:it') {
  const found = await findModel(source);
  const folder = folderWith(found.files);
  return () => kindOf(found).load(join(folder, found.main), found.name);
}

export const loaded = async () => (await stored())();

export const texts = (...all: string[]) => ({ texts: all.map((text) => [text]) });

export const scoresIn = (answers) => answers.map(({ scores }) => [...scores.data]);

/** As `tableModel(2)` has them. */
export const tableScores = (a: number): number[] => [0, a - 2.5];
