import { expect, test } from 'vitest';
import { z } from 'zod';
import { parseConfig } from '../../core/config/check.js';

const options = {
  search: { depth: z.number().default(2) },
  defaults: { search: { minFidelity: 0.5 }, data: { minAccuracy: 0 } },
};
const parsed = (search?: object) => parseConfig({ models: [{ path: 'm' }], data: { test: 'd' }, search }, options);

test("a domain's keys and defaults fill in what the user leaves out, and the common limits still hold", () => {
  expect(parsed()).toMatchObject({ search: { depth: 2, minFidelity: 0.5, population: 32 }, data: { minAccuracy: 0 } });
  expect(parsed({ minFidelity: '90%' }).search.minFidelity).toBe(0.9);
  expect(() => parsed({ minFidelity: 2 })).toThrow(/search\.minFidelity is 2/);
});
