import type { LogLevel } from '@temporalio/common';

export type Log = (level: LogLevel, message: string, fields?: Record<string, unknown>) => void;

const SECRET_VARIABLES = [
  'AEB_WEBHOOK_URL',
  'AWS_SECRET_ACCESS_KEY',
  'AWS_SESSION_TOKEN',
  'PGPASSWORD',
  'TEMPORAL_API_KEY',
  'TEMPORAL_TLS_CLIENT_KEY_DATA',
];
/** Hiding a shorter value would cut holes in ordinary words, and so give it away. */
const MIN_SECRET_LENGTH = 8;
const HIDDEN = '[hidden]';

/** The fields as plain data: errors spelled out, and cycles cut by a bound on depth. */
function plain(value: unknown, hide: (text: string) => string, depth = 0): unknown {
  if (typeof value === 'string') return hide(value);
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null) return value;
  if (depth > 5) return '...';
  if (Array.isArray(value)) return value.map((item) => plain(item, hide, depth + 1));
  const fields = value instanceof Error ? { name: value.name, message: value.message, stack: value.stack } : value;
  // Whoever has a task's token can complete that task.
  const entries = Object.entries(fields).filter(([name]) => name !== 'taskToken');
  return Object.fromEntries(entries.map(([name, item]) => [name, plain(item, hide, depth + 1)]));
}

/** Writes one JSON object a line, or a line of text to a terminal, with the secrets in `env` hidden. */
export function createLog(
  env: NodeJS.ProcessEnv,
  output: { isTTY?: boolean; write(line: string): unknown } = process.stderr,
): Log {
  const secrets = SECRET_VARIABLES.map((name) => env[name]?.trim() ?? '').filter(
    ({ length }) => length >= MIN_SECRET_LENGTH,
  );
  const hide = (text: string): string =>
    secrets
      .reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text)
      .replace(/(:\/\/[^\s:/@]*:)[^\s/]+@/g, `$1${HIDDEN}@`);
  return (level, text, fields = {}) => {
    const head = { time: new Date().toISOString(), level: level.toLowerCase(), message: hide(text) };
    const rest = plain(fields, hide) as Record<string, unknown>;
    if (!output.isTTY) {
      // The head comes first, and no field of the same name replaces it.
      output.write(`${JSON.stringify({ ...head, ...rest, ...head })}\n`);
      return;
    }
    const cause = (rest.error as { message?: string } | undefined)?.message ?? rest.error;
    const details = [rest.workflowId, rest.activityType, cause].filter((part) => typeof part === 'string').join(': ');
    output.write(`${head.time} ${level.padEnd(5)} ${head.message}${details && ` (${details})`}\n`);
  };
}
