import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { resolveModel } from '../../models/hub.js';
import { folderWith } from './scratch-files.js';

/** A hub with the one repository `acme/model`. */
export async function hubWith(files: Record<string, string | Uint8Array>) {
  const state = {
    sha: 'a'.repeat(40),
    isCutting: false,
    isGated: false,
    tokens: new Set<string | undefined>(),
    downloads: 0,
  };
  const server = createServer((request, response) => {
    const path = decodeURIComponent(request.url ?? '');
    const content = files[path.replace(`/acme/model/resolve/${state.sha}/`, '')];
    state.tokens.add(request.headers.authorization);
    if (path.startsWith('/api/models/acme/model/')) {
      response.end(
        JSON.stringify({ sha: state.sha, siblings: Object.keys(files).map((rfilename) => ({ rfilename })) }),
      );
    } else if (content === undefined) response.writeHead(404).end();
    else if (state.isGated) response.writeHead(401).end();
    else if (state.isCutting) response.writeHead(200, { 'content-length': 99 }).write('x', () => response.destroy());
    else response.end(content, () => state.downloads++);
  });
  await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
  const stop = (): void => server.close().closeAllConnections();
  onTestFinished(stop);
  const cache = folderWith({});
  const env = {
    HF_ENDPOINT: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    AEB_CACHE: cache,
    HF_HOME: cache,
  };
  const get = (name = 'hf:acme/model', more = {}) =>
    resolveModel(name, ['tokenizer.json'], { env: { ...env, ...more } });
  return { state, get, stop, cache };
}
