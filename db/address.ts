import { UserError } from '../core/util/errors.js';

/** The host and port of a database URL, which are safe to print. */
export function databaseAddress(url: string): string {
  const [, hosts, rest] = /^postgres(?:ql)?:\/\/(?:[^/?#]*@)?([^/?#]*)(.*)$/.exec(url) ?? [];
  // An "@" further on means that a "/", "?" or "#" cut the password short, and part of it would pass for the host.
  if (hosts === undefined || rest?.includes('@') || /:(?!\d+(,|$))/.test(hosts.replace(/\[.*?\]/g, ''))) {
    throw new UserError(
      'DATABASE_URL is not of the form postgres://user:password@host:port/database. Percent-encode any of / ? # @ % ' +
        'in the password.',
    );
  }
  return hosts || new URLSearchParams(rest?.split('?')[1]).get('host') || 'localhost';
}
