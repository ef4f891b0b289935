import postgres from 'postgres';

/** A client that prefers TLS unless the URL or the environment says otherwise, and keeps nothing in its sessions. */
export function connectPostgres(url: string, options: postgres.Options<Record<string, never>>): postgres.Sql {
  const statesTls = /[?&]ssl(mode|rootcert|cert|key)?=/.test(url) || process.env.PGSSLMODE || process.env.PGSSL;
  // A transaction pooler hands each transaction another session, which would not know a prepared statement.
  return postgres(url, { ssl: statesTls ? undefined : 'prefer', prepare: false, onnotice: () => {}, ...options });
}
