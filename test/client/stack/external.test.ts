import { expect, onTestFinished, test } from 'vitest';
import { checkDatabase, checkTemporal } from '../../../client/stack/external.js';
import { databaseAddress } from '../../../db/address.js';
import { listen } from './homes.js';

test.each([
  ['postgres://me:p@ss@db:5433/x', 'db:5433'],
  ['postgresql://db/x?password=sesame', 'db'],
  ['postgres://me:sesame@[::1]:5432,b:5433/x', '[::1]:5432,b:5433'],
  ['postgres:///x?host=/run/postgresql', '/run/postgresql'],
])('the printable address of %s is %s', (url, address) => {
  expect(databaseAddress(url)).toBe(address);
});

test.each(['postgres://me:12/sesame@db/x', 'postgres://me:sesame/x', 'mysql://me:sesame@db/x', 'password=sesame'])(
  'the malformed %s is refused without an echo',
  (url) => {
    expect(() => databaseAddress(url)).toThrow(/^DATABASE_URL is not of the form(?!.*sesame)/);
  },
);

test('a Temporal address with a scheme is refused with the right form', async () => {
  await expect(checkTemporal('http://localhost:7233')).rejects.toThrow(/host:port/);
});

test('a port where no Postgres answers ends in an error', async () => {
  const { server, port } = await listen();
  onTestFinished(() => void server.close());
  await expect(checkDatabase(`postgres://me@127.0.0.1:${port}/x`)).rejects.toThrow(/Cannot use Postgres/);
});
