import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { test } from 'vitest';

const folder = resolve(process.env.AEB_TEST_DATA ?? resolve(import.meta.dirname, '../../../shared/data'));

if (!existsSync(folder))
  console.warn(`Tests on the real data are skipped: ${folder} is absent. AEB_TEST_DATA names another folder.`);

export const sharedPath = (...parts) => resolve(folder, ...parts);

/** A test on the real models and data, which are not part of the repository. */
export function testWithData(name, body, timeout?) {
  if (existsSync(folder)) test(name, body, timeout);
  else test.skip(`${name} (skipped: no real data in ${folder}; set AEB_TEST_DATA)`, body);
}
