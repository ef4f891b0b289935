import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { sql } from 'drizzle-orm';
import { expect, onTestFinished, test } from 'vitest';
import { startStack } from '../../client/stack/index.js';
import { range } from '../../core/util/arrays.js';
import { databaseId, openDatabase } from '../../db/database.js';
import { connectPostgres } from '../../db/postgres.js';
import { useHome } from '../support/stack.js';

const { env } = useHome();
const SSL_REQUEST = 80_877_103;

test.each([
  ['', true],
  ['?sslmode=disable', false],
])('with "%s" in the URL, asking for TLS first is %s', async (query, asks) => {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const client = connectPostgres(`postgres://me@127.0.0.1:${(server.address() as AddressInfo).port}/x${query}`, {});
  client`select 1`.catch(() => {});
  const [socket] = await once(server, 'connection');
  const [first] = await once(socket, 'data');
  await client.end({ timeout: 0 });
  socket.destroy();
  server.close();
  expect(first.readUInt32BE(4) === SSL_REQUEST).toBe(asks);
});

test('clients migrate at once, and leave in their sessions nothing that a transaction pooler would lose', async () => {
  const { databaseUrl } = await startStack({ env, worker: false });
  const opened = await Promise.all(range(4).map(() => openDatabase(databaseUrl, 1)));
  onTestFinished(async () => void (await Promise.all(opened.map(({ close }) => close()))));
  expect(new Set(await Promise.all(opened.map(({ db }) => databaseId(db)))).size).toBe(1);
  for (const { db } of opened) expect(await db.execute(sql`select from pg_prepared_statements`)).toHaveLength(0);
});
