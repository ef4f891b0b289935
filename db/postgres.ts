import postgres from 'postgres';

/** A client that prefers TLS unless the URL or the environment says otherwise, and keeps nothing in its sessions. */
export function connectPostgres(url: string, options: postgres.Options<Record<string, never>>): postgres.Sql {
  const statesTls = /[?&]ssl(mode|rootcert|cert|key)?=/.test(url) || process.env.PGSSLMODE || process.env.PGSSL;
  // A transaction pooler hands each transaction another session: a prepared statement would be unknown there, and the
  // answer to a query that was sent ahead would be lost.
  const pooled = { prepare: false, max_pipeline: 1 };
  return postgres(url, { ssl: statesTls ? undefined : 'prefer', ...pooled, onnotice: () => {}, ...options });
}
