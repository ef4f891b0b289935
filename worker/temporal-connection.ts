import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import type { TLSConfig } from '@temporalio/client';
import { messageOf, UserError } from '../core/util/errors.js';

/** The way to a Temporal namespace. `options` suit a client's and a worker's connection alike, and hold secrets. */
export interface TemporalConnection {
  namespace: string;
  options: { address: string; tls: TLSConfig | false; apiKey?: string };
}

const PEM_VARIABLES = ['TEMPORAL_TLS_CLIENT_CERT', 'TEMPORAL_TLS_CLIENT_KEY', 'TEMPORAL_TLS_SERVER_CA_CERT'];

export const CONNECTION_VARIABLES = [
  'TEMPORAL_NAMESPACE',
  'TEMPORAL_API_KEY',
  'TEMPORAL_TLS',
  'TEMPORAL_TLS_SERVER_NAME',
  ...PEM_VARIABLES.flatMap((name) => [`${name}_PATH`, `${name}_DATA`]),
];

/** Those that are set, with paths made absolute for a process that runs in another folder. */
export function connectionVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  const entries = CONNECTION_VARIABLES.flatMap((name) => {
    const value = env[name]?.trim();
    return value ? [[name, name.endsWith('_PATH') ? resolve(value) : value]] : [];
  });
  return Object.fromEntries(entries);
}

function readPem(set: Record<string, string>, name: string): Buffer | undefined {
  const [path, data] = [set[`${name}_PATH`], set[`${name}_DATA`]];
  if (path && data) throw new UserError(`Both ${name}_PATH and ${name}_DATA are set. Unset one of them.`);
  if (!path && !data) return undefined;
  let text = data;
  try {
    text ??= readFileSync(path, 'utf8');
  } catch (error) {
    // Not the path itself: it may be a key that was put in the wrong variable.
    const { code } = error as NodeJS.ErrnoException;
    throw new UserError(`Cannot read the file that ${name}_PATH names (${code}). Correct the path.`);
  }
  const start = text.indexOf('-----BEGIN ');
  // An env file has no line breaks within a value, so they come written as \n.
  if (start >= 0) return Buffer.from(`${text.slice(start).replaceAll('\\n', '\n')}\n`);
  throw new UserError(`${name}_${path ? 'PATH' : 'DATA'} gives no PEM text. It has to hold a "-----BEGIN" block.`);
}

function readTls(set: Record<string, string>): TLSConfig | false {
  const wanted = set.TEMPORAL_TLS?.toLowerCase();
  if (wanted === 'false' || wanted === '0') return false;
  if (wanted && wanted !== 'true' && wanted !== '1') throw new UserError('Set TEMPORAL_TLS to true or false.');
  const [crt, key, serverRootCACertificate] = PEM_VARIABLES.map((name) => readPem(set, name));
  const serverNameOverride = set.TEMPORAL_TLS_SERVER_NAME;
  if (!crt !== !key) {
    throw new UserError(
      'A client certificate and its key go together. Set both TEMPORAL_TLS_CLIENT_CERT_PATH and ' +
        'TEMPORAL_TLS_CLIENT_KEY_PATH, or their _DATA forms.',
    );
  }
  if (!(wanted || crt || serverRootCACertificate || serverNameOverride || set.TEMPORAL_API_KEY)) return false;
  try {
    createSecureContext({ cert: crt, key });
  } catch (error) {
    throw new UserError(
      `The client certificate and key cannot be used (${messageOf(error)}). Give a matching pair with no passphrase.`,
    );
  }
  return { clientCertPair: crt && key && { crt, key }, serverRootCACertificate, serverNameOverride };
}

/** Reads the variables that Temporal's own tools read. An API key or any TLS setting turns TLS on. */
export function readTemporalConnection(address: string, env: NodeJS.ProcessEnv): TemporalConnection {
  const set = connectionVariables(env);
  return {
    namespace: set.TEMPORAL_NAMESPACE ?? 'default',
    options: { address, tls: readTls(set), apiKey: set.TEMPORAL_API_KEY },
  };
}
