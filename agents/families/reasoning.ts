import { range } from '../../core/util/arrays.js';
import type { Random } from '../../core/util/random.js';
import type { Family, Task } from './family.js';
import { answerLine, answerWith, numberIn } from './replies.js';

interface View {
  definitions: string[];
  expression: string;
  largest: number;
}

interface Truth {
  answer: number;
  /** One line for each operation, innermost first. */
  working: string[];
}

const OPERATORS = ['+', '-', '*', 'mod'] as const;
type Operator = (typeof OPERATORS)[number];
const NAMES = 'abcdefghjkmnpqrstuvwxyzA';

/** Two operands that give `value`; none for the product of a prime. */
function operandsOf(operator: Operator, value: number, largest: number, random: Random): number[] | undefined {
  if (operator === '+') {
    const left = value < 2 ? random.int(value + 1) : 1 + random.int(value - 1);
    return [left, value - left];
  }
  const other = 1 + random.int(largest);
  if (operator === '-') return [value + other, other];
  if (operator === 'mod') return [value + (value + other) * (1 + random.int(9)), value + other];
  const divisors = range(Math.floor(Math.sqrt(value)), 1).filter((divisor) => divisor > 1 && value % divisor === 0);
  if (divisors.length === 0) return undefined;
  const divisor = random.pick(divisors);
  return random.shuffled([divisor, value / divisor]);
}

function promptOf({ view }: Task<View, Truth>): string {
  return [
    `Work out the result, a whole number from 0 to ${view.largest}. ${answerWith('number')}`,
    ...(view.expression.includes('mod') ? ['"x mod y" means the remainder of x divided by y.'] : []),
    '',
    [...view.definitions, `What is ${view.expression}?`].join(' '),
  ].join('\n');
}

/** The tree grows down from an answer that is drawn first, so that no guess is likelier than another. */
export const reasoning: Family<View, Truth> = {
  name: 'reasoning',
  summary: 'Evaluate an arithmetic expression, from a single number to a deep tree with remainders and variables.',
  genes: [
    { name: 'numbers', unit: 'numbers in the expression', min: 1, max: 24, log: true, integer: true },
    { name: 'largest', unit: 'largest possible answer', min: 5, max: 9999, log: true, integer: true },
    { name: 'operators', unit: 'of +, -, * and mod', min: 1, max: 4, integer: true },
    { name: 'named', unit: 'share of numbers given as variables', min: 0, max: 1 },
  ],

  draw({ numbers, largest, operators, named }, random) {
    const definitions: string[] = [];
    const working: string[] = [];

    function leaf(value: number): string {
      if (!random.chance(named)) return String(value);
      const name = NAMES[definitions.length];
      definitions.push(`Let ${name} = ${value}.`);
      return name;
    }

    function grow(value: number, leaves: number): { text: string; operator?: Operator } {
      if (leaves === 1) return { text: leaf(value) };
      const operator = OPERATORS[random.int(operators)];
      const operands = operandsOf(operator, value, largest, random);
      if (!operands) return grow(value, leaves);
      const onLeft = 1 + random.int(leaves - 1);
      const sides = [grow(operands[0], onLeft), grow(operands[1], leaves - onLeft)].map((side, i) => {
        const isSum = (symbol?: Operator) => symbol === '+' || symbol === '-';
        const inChain = isSum(side.operator) && (operator === '+' || (operator === '-' && i === 0));
        return side.operator && !inChain ? `(${side.text})` : side.text;
      });
      working.push(`${operands.join(` ${operator} `)} = ${value}`);
      return { text: sides.join(` ${operator} `), operator };
    }

    const answer = random.int(largest + 1);
    const expression = grow(answer, numbers).text;
    const view = { definitions: random.shuffled(definitions), expression, largest };
    const text = [...view.definitions, expression].join(' ');
    return { view, truth: { answer, working }, chance: 1 / (largest + 1), text };
  },

  async play(task, conversation) {
    const given = numberIn(await conversation.ask(promptOf(task), 160 + 48 * task.truth.working.length));
    const measures = { answered: Number(given !== undefined) };
    if (given === task.truth.answer) return conversation.end(1, measures);
    const said = given === undefined ? 'gave no single number' : `answered ${given}`;
    return conversation.end(0, measures, `It ${said}; the result is ${task.truth.answer}.`);
  },

  example: (task) => ({
    prompt: promptOf(task),
    reply: [...task.truth.working, answerLine(task.truth.answer)].join('\n'),
  }),
  singleTurn: (task) => ({ input: promptOf(task), target: String(task.truth.answer) }),
};
