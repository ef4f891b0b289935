import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { messageOf } from '../../core/util/errors.js';
import { VERSION } from '../package.js';

export interface HttpRequest {
  url: URL;
  headers?: Record<string, string>;
  /** Without one, the request is a GET. */
  body?: string | Uint8Array;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** Under the longest text that Node.js can hold. */
const MOST_REPLY_BYTES = 500 * 2 ** 20;

/**
 * Follows no redirect. Not `fetch`, which follows one with the caller's headers and gives up on a reply after five
 * minutes, and not a vendor's client, which sends what it finds in the environment to any server.
 */
export async function request({ url, headers, body }: HttpRequest, signal: AbortSignal): Promise<HttpResponse> {
  const options = {
    method: body === undefined ? 'GET' : 'POST',
    headers: { 'user-agent': `aeb/${VERSION}`, ...headers },
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    (url.protocol === 'https:' ? https : http)
      .request(url, { ...options, signal }, resolve)
      .on('error', reject)
      .end(body);
  });
  const parts: Buffer[] = [];
  let bytes = 0;
  for await (const part of response) {
    bytes += part.length;
    if (bytes > MOST_REPLY_BYTES) throw new Error('a reply of over 500 MB');
    parts.push(part);
  }
  return { status: response.statusCode ?? 0, headers: response.headers, body: Buffer.concat(parts) };
}

/** `unreachable` means that the request never got to a server. */
export function connectionFailure(error: unknown): { kind: 'unreachable' | 'fault'; detail: string } {
  const detail = (error as NodeJS.ErrnoException).code ?? messageOf(error);
  return {
    kind: /REFUSED|NOTFOUND|EAI_AGAIN|UNREACH|CERT|SSL|VERIFY|EPROTO/.test(detail) ? 'unreachable' : 'fault',
    detail,
  };
}
