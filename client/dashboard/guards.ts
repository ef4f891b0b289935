import type { MiddlewareHandler } from 'hono';
import { DASHBOARD_POLICY } from '../../report/dashboard/layout.js';

/** Any port, since an SSH tunnel may change it. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

/**
 * Listening on loopback is not enough: any page in the user's browser can send requests there, and can read the
 * answers by pointing its own host name at this machine.
 */
export const onlyOwnPages: MiddlewareHandler = async (c, next) => {
  const { host = '', origin, 'sec-fetch-site': site = '', 'sec-fetch-dest': destination } = c.req.header();
  if (!LOOPBACK_HOST.test(host)) return c.text('The dashboard answers only as 127.0.0.1 or localhost.\n', 403);
  const isForeign = origin === undefined ? c.req.method === 'POST' : origin !== `http://${host.toLowerCase()}`;
  // Browsers name no origin when a page embeds an image, a script or a frame. A link from elsewhere is fine.
  const isEmbedded = /^(cross|same)-site$/.test(site) && destination !== 'document';
  return isForeign || isEmbedded ? c.text('The dashboard takes requests only from its own pages.\n', 403) : next();
};

function isReadable(path: string): boolean {
  try {
    return !/\p{Cc}/u.test(decodeURIComponent(path));
  } catch {
    return false;
  }
}

/** Hono decodes a malformed path as far as it can, and Postgres would fail on a name with NUL. */
export const onlyReadablePaths: MiddlewareHandler = async (c, next) =>
  isReadable(new URL(c.req.url).pathname) ? next() : c.notFound();

/** A route may state a content security policy of its own. */
export const securityHeaders: MiddlewareHandler = async (c, next) => {
  await next();
  const policy = c.res.headers.get('content-security-policy') ?? DASHBOARD_POLICY;
  c.header('content-security-policy', `${policy}; frame-ancestors 'none'`);
  c.header('cross-origin-resource-policy', 'same-origin');
  c.header('x-content-type-options', 'nosniff');
  // With `no-referrer`, browsers would not name the origin of our own forms.
  c.header('referrer-policy', 'same-origin');
  c.header('cache-control', 'no-store');
};
