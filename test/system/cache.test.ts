import { expect, test, vi } from 'vitest';
import { LoadCache } from '../../system/cache.js';

test('the entry used longest ago is disposed of, and the others are loaded once', async () => {
  const [loaded, disposed]: string[][] = [[], []];
  const cache = new LoadCache<string>(2, (value) => disposed.push(value));
  for (const key of ['a', 'b', 'a', 'c', 'a']) await cache.get(key, async () => loaded[loaded.push(key) - 1]);
  expect([loaded, disposed]).toEqual([['a', 'b', 'c'], ['b']]);
  cache.clear();
  await vi.waitFor(() => expect(disposed.toSorted()).toEqual(['a', 'b', 'c']));
});

test('a load that fails is tried again', async () => {
  const cache = new LoadCache<number>(2);
  await expect(cache.get('a', () => Promise.reject(new Error('busy')))).rejects.toThrow('busy');
  expect(await cache.get('a', async () => 1)).toBe(1);
});
