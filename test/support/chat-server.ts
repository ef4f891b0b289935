import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll } from 'vitest';

export const completion = (content, finish_reason = 'stop') => ({
  body: { choices: [{ finish_reason, message: { role: 'assistant', content } }], usage: { total_tokens: 100 } },
});

export const refusal = (status, message, headers = {}, more = {}) => ({
  status,
  headers,
  body: { error: { message, ...more } },
});

export const isGreeting = ({ messages }) => messages.at(-1).content === 'Reply with the word OK.';

const servers = [];
afterAll(() => Promise.all(servers.map((server) => server.stop())));

/**
 * A chat endpoint on loopback. `respond` gets a request's body and headers, and gives `{ status, headers, body }`,
 * or `{ hang: 'before' | 'midway' }`.
 */
export async function chatServer(respond) {
  const seen = { requests: [], open: 0, mostOpen: 0 };
  const server = createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    seen.requests.push({ ...body, path: request.url, headers: request.headers, at: performance.now() });
    seen.mostOpen = Math.max(seen.mostOpen, ++seen.open);
    const reply = await respond(body, request.headers);
    seen.open--;
    if (reply.hang === 'before') return;
    response.writeHead(reply.status ?? 200, { 'content-type': 'application/json', ...reply.headers });
    if (reply.hang) response.write('{"choices":');
    else response.end(typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const stop = () => new Promise((done) => server.close(done).closeAllConnections());
  servers.push({ stop });
  return { url: `http://127.0.0.1:${port}/v1`, host: `127.0.0.1:${port}`, seen, stop };
}
