import type { IncomingMessage } from 'node:http';

/** Any port, since an SSH tunnel may change it. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

/**
 * Why a request is refused, or null. Listening on loopback is not enough: any page in the user's browser can send
 * requests there, and can read the answers by pointing its own host name at this machine.
 */
export function refusalOf({ method, headers }: IncomingMessage): string | null {
  const { host = '', origin } = headers;
  if (!LOOPBACK_HOST.test(host)) return 'The dashboard answers only as 127.0.0.1 or localhost.';
  const isForeign = origin === undefined ? method === 'POST' : origin !== `http://${host.toLowerCase()}`;
  // Browsers name no origin when a page embeds an image, a script or a frame. A link from elsewhere is fine.
  const isEmbedded =
    /^(cross|same)-site$/.test(String(headers['sec-fetch-site'])) && headers['sec-fetch-dest'] !== 'document';
  return isForeign || isEmbedded ? 'The dashboard takes requests only from its own pages.' : null;
}
