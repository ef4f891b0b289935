import { expect, it } from 'vitest';
import { choiceIn, codeIn, numberIn, numbersIn, textIn } from '../../../agents/families/replies.js';

it.each([
  '7',
  'ANSWER: 7',
  '3 + 4 = 7',
  'The sum of 3 and 4 is 7.',
  'First 1 + 2 = 3.\nThen 3 + 4 = 7.\nI hope this helps!',
  '**Answer:** 7',
  '**Final answer**:\n\n```\n7\n```',
  'answer: <7>',
  'The answer is 7 because 3 + 4 = 7.',
  'ANSWER: 7 (from 3 + 4)',
  'ANSWER: 7. That is between 0 and 9.',
  '$\\boxed{7}$',
  '<think>ANSWER: 3</think>It is 7.0',
  'ANSWER: 6\nWait, that is wrong.\r\nANSWER: 7\r\n',
  '3 + 4 = 7\nANSWER: <number>',
  'ANSWER: 7\nLet me know if you want another answer:',
])('reads 7 in %j', (reply) => {
  expect(numberIn(reply)).toBe(7);
});

it.each([
  '',
  'ANSWER: 6 or 7',
  'ANSWER: 5, 6, 7',
  'ANSWER: 3 + 4',
  '<think>it is 7',
  'What is 3 + 4?',
  '1 2 3 4 5 6 7',
])('reads no number in %j', (reply) => {
  expect(numberIn(reply)).toBeUndefined();
});

it('reads signs, thousands and lists', () => {
  expect(numberIn('ANSWER: \u22127')).toBe(-7);
  expect(numberIn('ANSWER: 1,234')).toBe(1234);
  expect(numbersIn('Sorted: 1 2 3 4\nANSWER: [12,345]')).toEqual([12, 345]);
});

it('reads one choice, in any case', () => {
  const options = ['Elm', 'Birch'];
  expect(choiceIn('Birch has 3 and Elm has 5.\nThe best supplier is **ELM**.', options)).toBe('Elm');
  expect(choiceIn('ANSWER: elm (not Birch)', options)).toBe('Elm');
  expect(choiceIn('ANSWER: Elm or Birch', options)).toBeUndefined();
  expect(choiceIn('ANSWER: helmet', options)).toBeUndefined();
});

it('keeps every character of a literal answer', () => {
  expect(textIn('So:\n**ANSWER:** `"a__b$"`')).toBe('"a__b$"');
});

it('takes the block that defines the function, even one that is cut off', () => {
  const code = 'function solve(xs) { return xs; }';
  expect(codeIn(`Here:\n\`\`\`JavaScript\nexport ${code}\n\`\`\`\nUse:\n\`\`\`js\nsolve([1])\n\`\`\``, 'solve')).toBe(
    code,
  );
  expect(codeIn(`\`\`\`\n${code}`, 'solve')).toBe(code);
  expect(codeIn(code, 'solve')).toBe(code);
});
