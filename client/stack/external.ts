import { messageOf, UserError } from '../../core/util/errors.js';
import { databaseAddress } from '../../db/address.js';
import { readTemporalConnection, type TemporalConnection } from '../../worker/temporal-connection.js';
import { connectionProblem } from './ports.js';

const TEMPORAL_DEFAULT_PORT = 7233;

const ANSWER_MS = 10_000;
const GRPC = { notFound: 5, permissionDenied: 7, unauthenticated: 16 };

async function checkNamespace({ namespace, options }: TemporalConnection): Promise<void> {
  const { Connection } = await import('@temporalio/client');
  // Without the default retries, so that a refusal is told at once and with its cause.
  const connection = Connection.lazy({ ...options, interceptors: [] });
  try {
    await connection.withDeadline(Date.now() + ANSWER_MS, () =>
      connection.workflowService.describeNamespace({ namespace }),
    );
  } catch (error) {
    const { code, details = messageOf(error) } = error as { code?: number; details?: string };
    let fix = options.tls
      ? 'Check the TEMPORAL_TLS_* variables, or set TEMPORAL_TLS=false for a server without TLS.'
      : 'If it needs TLS, set TEMPORAL_TLS=true, TEMPORAL_API_KEY or a client certificate.';
    if (code === GRPC.notFound) fix = 'Create it, or correct TEMPORAL_NAMESPACE.';
    if (code === GRPC.permissionDenied || code === GRPC.unauthenticated) {
      fix = 'Check TEMPORAL_NAMESPACE, and TEMPORAL_API_KEY or the client certificate.';
    }
    const cause = details.replace(/\s+/g, ' ').trim();
    throw new UserError(`Cannot use the namespace "${namespace}" at ${options.address} (${cause}). ${fix}`);
  } finally {
    await connection.close();
  }
}

/** Throws a `UserError` unless Temporal answers at the address, with the namespace and credentials in `env`. */
export async function checkTemporal(address: string, env: NodeJS.ProcessEnv = {}): Promise<void> {
  const [, host, port = TEMPORAL_DEFAULT_PORT] = /^([\w.-]+|\[[\da-f:.]+\])(?::(\d+))?$/i.exec(address) ?? [];
  if (!host || Number(port) < 1 || Number(port) > 65535) {
    throw new UserError('TEMPORAL_ADDRESS is not of the form host:port. Write it like temporal.example.com:7233.');
  }
  const connection = readTemporalConnection(address, env);
  const problem = await connectionProblem(host.replace(/^\[|\]$/g, ''), Number(port));
  if (!problem) return checkNamespace(connection);
  throw new UserError(
    `Cannot reach Temporal at ${address} (${problem}). Start it, correct TEMPORAL_ADDRESS, or unset that variable ` +
      'and aeb runs its own.',
  );
}

/** Throws a `UserError` unless the database accepts a login. */
export async function checkDatabase(url: string): Promise<void> {
  const address = databaseAddress(url);
  const { connectPostgres } = await import('../../db/postgres.js');
  try {
    const sql = connectPostgres(url, { max: 1, connect_timeout: 5, fetch_types: false });
    // The driver keeps trying for good if the other end is no Postgres and hangs up.
    const deadline = setTimeout(() => sql.end({ timeout: 0 }), 6000);
    await sql`select 1`.finally(() => {
      clearTimeout(deadline);
      return sql.end({ timeout: 0 });
    });
  } catch (error) {
    const cause = messageOf(error) || (error as NodeJS.ErrnoException).code;
    throw new UserError(
      `Cannot use Postgres at ${address} (${cause}). Start it, correct DATABASE_URL, or unset that variable and aeb ` +
        'runs its own.',
    );
  }
}
