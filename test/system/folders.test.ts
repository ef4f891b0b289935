import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { cacheFolder, homeFolder } from '../../system/folders.js';

test('relative folders become absolute, and an empty variable counts as unset', () => {
  expect(homeFolder({ AEB_HOME: 'my home/' })).toBe(resolve('my home'));
  expect(cacheFolder({ AEB_CACHE: '../cache' })).toBe(resolve('../cache'));
  expect(homeFolder({ AEB_HOME: '' })).toBe(homeFolder({}));
});
