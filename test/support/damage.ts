import fc from 'fast-check';
import { expect } from 'vitest';
import { UserError } from '../../core/util/errors.js';

/** AEB_FUZZ=20 makes twenty times the runs. */
const EFFORT = Number(process.env.AEB_FUZZ || 1);
/** Far more than any of these small inputs needs, in kB. */
const MOST_GROWTH = 400_000;

/** A few changed bytes, half of them in the header, and sometimes a cut. */
export function damaged(original: Uint8Array): fc.Arbitrary<Buffer> {
  const position = fc.oneof(fc.nat(Math.min(80, original.length - 1)), fc.nat(original.length - 1));
  const value = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('0149,;"\t\n(){}[fU')));
  const edits = fc.array(fc.tuple(position, value), { maxLength: 4 });
  return fc.tuple(edits, fc.option(fc.nat(original.length), { freq: 2 })).map(([changes, length]) => {
    const bytes = Buffer.from(original);
    for (const [at, byte] of changes) bytes[at] = byte;
    return bytes.subarray(0, length ?? undefined);
  });
}

const ODD_VALUES = [
  undefined,
  null,
  true,
  -1,
  0,
  0.5,
  1,
  7,
  1e9,
  2 ** 53,
  1e308,
  '',
  'x',
  '__proto__',
  '../x',
  [],
  {},
  [[]],
];

function pathsIn(value: unknown, path: string[] = []): string[][] {
  const inner =
    typeof value === 'object' && value !== null ? Object.entries(value).slice(0, Array.isArray(value) ? 2 : 50) : [];
  return [path, ...inner.flatMap(([key, item]) => pathsIn(item, [...path, key]))];
}

/** The JSON of a value in which one part is missing, or of another size or type. */
export function altered(original: unknown): fc.Arbitrary<string> {
  return fc
    .tuple(fc.constantFrom(...pathsIn({ original }).slice(1)), fc.constantFrom(...ODD_VALUES))
    .map(([path, odd]) => {
      const copy = JSON.parse(JSON.stringify({ original }));
      path.slice(0, -1).reduce((part, key) => part[key], copy)[path.at(-1)] = odd;
      return JSON.stringify(copy.original) ?? '';
    });
}

/** Each input gives a result or a `UserError`, soon and in little memory, and both outcomes occur. */
export async function expectReadOrRefused<T>(
  inputs: fc.Arbitrary<T>,
  runs: number,
  read: (input: T) => unknown,
  intact: T[] = [],
): Promise<void> {
  const outcomes = new Set<string>();
  const peak = process.resourceUsage().maxRSS;
  const property = fc.asyncProperty(inputs, async (input) => {
    try {
      await read(input);
      outcomes.add('read');
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      outcomes.add('refused');
    }
  });
  const examples = intact.map((input): [T] => [input]);
  await fc.assert(property, { seed: 8, numRuns: runs * EFFORT, examples, timeout: 20_000, endOnFailure: true });
  expect([...outcomes].sort()).toEqual(['read', 'refused']);
  expect(process.resourceUsage().maxRSS - peak).toBeLessThan(MOST_GROWTH);
}
