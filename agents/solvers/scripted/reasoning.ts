import { type Expression, type PrivateIdentifier, parseExpressionAt } from 'acorn';
import { reasoning } from '../../families/reasoning.js';
import { answerLine } from '../../families/replies.js';
import { captured, difficultyOf, type Policy } from './policy.js';

const OPERATIONS: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '%': (a, b) => a % b,
};

function evaluate(node: Expression | PrivateIdentifier, variables: Map<string, number>): number {
  if (node.type === 'BinaryExpression') {
    return OPERATIONS[node.operator](evaluate(node.left, variables), evaluate(node.right, variables));
  }
  return Number(node.type === 'Identifier' ? variables.get(node.name) : node.type === 'Literal' && node.value);
}

export const reasoningPolicy: Policy = (prompt, random) => {
  const largest = Number(captured(prompt, /^Work out the result, a whole number from 0 to (\d+)/));
  if (!largest) return undefined;
  const expression = captured(prompt, /What is (.*)\?/).replaceAll('mod', '%');
  const variables = new Map([...prompt.matchAll(/Let (\w) = (\d+)/g)].map(([, name, value]) => [name, Number(value)]));
  const numbers = expression.split(/[-+*%]/).length;
  const operators = 1 + Object.keys(OPERATIONS).findLastIndex((symbol) => expression.includes(symbol));
  return {
    difficulty: difficultyOf(reasoning, { numbers, largest, operators, named: variables.size / numbers }),
    best: answerLine(evaluate(parseExpressionAt(expression, 0, { ecmaVersion: 'latest' }), variables)),
    guess: answerLine(random.int(largest + 1)),
  };
};
