/** A server is away, starting or stopping, so that waiting will help. */
export class Outage extends Error {
  override readonly name = 'Outage';
  /** Unlike the class, a code survives the way from a compute process. */
  readonly code = 'OUTAGE';
}

/** Postgres's full disk (53100) is among them, since a run could not even record that it failed. */
const OUTAGE_CODES = /^(OUTAGE|ECONN|EPIPE|ETIMEDOUT|EHOST|ENET|ENOTFOUND|EAI_AGAIN|CONNECT|08|57P|53[13]00)/;

/** Also knows the network's and Postgres's codes for an outage, and looks under a wrapper such as drizzle's. */
export function isOutage(error: unknown): boolean {
  if (typeof error !== 'object' || error === null) return false;
  const { code, cause } = error as { code?: unknown; cause?: unknown };
  return (typeof code === 'string' && OUTAGE_CODES.test(code)) || isOutage(cause);
}

/** The cause of a failed query: drizzle's own message would list the whole query with its parameters. */
export function withoutQuery(error: unknown): unknown {
  return error instanceof Error && 'query' in error && 'params' in error ? error.cause : error;
}
