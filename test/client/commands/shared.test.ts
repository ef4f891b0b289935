import { expect, test } from 'vitest';
import { createProgram } from '../../../client/commands/index.js';

test.each([
  ['weights', '--novelty'],
  ['replay', '--max-flip-rate'],
])('%s %s takes a share as a fraction or in percent, and nothing else', (name, flag) => {
  const { options } = createProgram().commands.find((command) => command.name() === name);
  const { parseArg } = options.find(({ long }) => long === flag);
  expect(['0.25', '25%', ' 1 '].map((text) => parseArg(text, undefined))).toEqual([0.25, 0.25, 1]);
  for (const text of ['', '25', '-0.1', '0,25', '0x1']) expect(() => parseArg(text, undefined)).toThrow('0 to 1');
});
