import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import { type AddressInfo, connect, type Server } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { checkTemporal } from '../../client/stack/external.js';
import { type Stack, startStack } from '../../client/stack/index.js';
import { TEMPORAL_PACKAGES } from '../../client/stack/temporal.js';
import { findEnvironment, provideEnvironment } from '../../system/programs/environment.js';
import { readTemporalConnection } from '../../worker/temporal-connection.js';
import { asFlags, DEMO, QUICK, repoPath, useHome } from '../support/stack.js';

const [servers, user] = [useHome(), useHome({ AEB_PROCESSES: '1' })];
const file = (name: string): string => join(user.folder, name);
const listening: Server[] = [];
let stack: Stack;
let secured: string;

const openssl = join(await provideEnvironment('openssl', ['openssl>=3,<4'], console.error), 'bin', 'openssl');

/** Each certificate is its own authority. */
function makeCertificate(name: string): { cert: Buffer; key: Buffer } {
  const subject = ['-subj', `/CN=${name}.test`, '-addext', `subjectAltName=DNS:${name}.test`];
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', file(`${name}.key`)];
  const leaf = ['-config', '/dev/null', '-addext', 'basicConstraints=CA:FALSE'];
  execFileSync(openssl, ['req', '-x509', ...key, ...subject, ...leaf, '-out', file(`${name}.pem`)], {
    stdio: 'pipe',
  });
  return { cert: readFileSync(file(`${name}.pem`)), key: readFileSync(file(`${name}.key`)) };
}

const [ofServer, ofClient] = ['server', 'client', 'stranger'].map(makeCertificate);
const TRUST = { TEMPORAL_TLS_SERVER_CA_CERT_PATH: file('server.pem'), TEMPORAL_TLS_SERVER_NAME: 'server.test' };
const identity = (name: string): Record<string, string> => ({
  TEMPORAL_TLS_CLIENT_CERT_PATH: file(`${name}.pem`),
  TEMPORAL_TLS_CLIENT_KEY_DATA: readFileSync(file(`${name}.key`), 'utf8').replaceAll('\n', '\\n'),
});

async function addressOf(server: Server): Promise<string> {
  listening.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

beforeAll(async () => {
  stack = await startStack({ env: servers.env, worker: false });
  const PATH = `${findEnvironment('temporal', TEMPORAL_PACKAGES)}/bin:${process.env.PATH}`;
  const env = { PATH, HOME: servers.folder, TEMPORAL_ADDRESS: stack.temporalAddress, TEMPORAL_NAMESPACE: 'team' };
  execFileSync('sh', [repoPath('deploy/temporal-namespace.sh')], { env });
  const options = { ...ofServer, ca: ofClient.cert, requestCert: true, ALPNProtocols: ['h2'] };
  const port = Number(stack.temporalAddress.split(':')[1]);
  secured = await addressOf(
    createServer(options, (socket) => pipeline(socket, connect(port, '127.0.0.1'), socket, () => {})),
  );
});
afterAll(() => {
  for (const server of listening) server.close();
});

test('a run goes through mTLS in a namespace of its own, on a worker that the client announces', async () => {
  const { code, stderr, json } = await user.aeb(
    ['start-run', '--model', DEMO.model, '--data', DEMO.test, ...asFlags(QUICK), '--json'],
    {
      ...TRUST,
      ...identity('client'),
      // Relative to the client's folder, which is not the worker's.
      TEMPORAL_TLS_CLIENT_CERT_PATH: 'client.pem',
      TEMPORAL_ADDRESS: secured,
      TEMPORAL_NAMESPACE: 'team',
      DATABASE_URL: stack.databaseUrl,
    },
  );
  expect(code, stderr).toBe(0);
  expect(json.status).toBe('completed');
  expect(stderr).toContain(`worker takes work of any run at ${secured}`);
});

test.each([
  ['no TLS', {}, /If it needs TLS/],
  ['no client certificate', TRUST, /TEMPORAL_TLS_\*/],
  ['an unknown client certificate', { ...TRUST, ...identity('stranger') }, /TEMPORAL_TLS_\*/],
  ['another server name', { ...TRUST, ...identity('client'), TEMPORAL_TLS_SERVER_NAME: 'x.test' }, /TEMPORAL_TLS_\*/],
  ['an unknown namespace', { ...TRUST, ...identity('client'), TEMPORAL_NAMESPACE: 'x' }, /correct TEMPORAL_NAMESPACE/],
])('a connection with %s is refused with the fix', async (_, env, fix) => {
  await expect(checkTemporal(secured, env)).rejects.toThrow(fix);
});

test('an API key travels as a bearer token, and its refusal does not quote it', async () => {
  let authorization: string | undefined;
  const refusing = createSecureServer(ofServer).on('stream', (stream, headers) => {
    authorization = headers.authorization;
    stream.respond({ 'content-type': 'application/grpc', 'grpc-status': '16' }, { endStream: true });
  });
  const checking = checkTemporal(await addressOf(refusing), { ...TRUST, TEMPORAL_API_KEY: 'sesame' });
  await expect(checking).rejects.toThrow(/^(?!.*sesame).*TEMPORAL_API_KEY/);
  expect(authorization).toBe('Bearer sesame');
});

test.each([
  [{}, false],
  [{ TEMPORAL_TLS: 'TRUE' }, true],
  [{ TEMPORAL_API_KEY: 'key' }, true],
  [{ TEMPORAL_API_KEY: 'key', TEMPORAL_TLS: 'false' }, false],
])('with %o, TLS is %s', (env, isOn) => {
  expect(readTemporalConnection('host:7233', env).options.tls !== false).toBe(isOn);
});

test.each([
  ['a certificate alone', { TEMPORAL_TLS_CLIENT_CERT_PATH: file('client.pem') }, /go together/],
  ['both forms', { ...identity('client'), TEMPORAL_TLS_CLIENT_KEY_PATH: file('client.key') }, /Unset one/],
  ['a missing file', { TEMPORAL_TLS_SERVER_CA_CERT_PATH: file('absent') }, /CA_CERT_PATH names \(ENOENT/],
  ['text that is no PEM', { TEMPORAL_TLS_SERVER_CA_CERT_DATA: 'abc' }, /no PEM/],
  ['a foreign key', { ...identity('client'), TEMPORAL_TLS_CLIENT_CERT_PATH: file('stranger.pem') }, /matching pair/],
  ['an unclear switch', { TEMPORAL_TLS: 'maybe' }, /true or false/],
])('%s is refused before any connection', (_, env, message) => {
  expect(() => readTemporalConnection('host:7233', env)).toThrow(message);
});
