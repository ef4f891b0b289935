// The small errors of recording a row. Each has to pass the plausibility gate.
import type { ParameterValues } from '../../../core/recipes/operator.js';
import { clamp } from '../../../core/util/arrays.js';
import type { Random } from '../../../core/util/random.js';
import type { Cell, Choice, Field, Quantity } from '../view.js';
import { pick, roundStep, short, type TableOperator, written } from './table-operator.js';

/** The ratios of common pairs of units. */
const UNIT_SLIPS = [1.0936, 1.201, 1.6093, 2.2046, 2.54, 10, 12, 100, 1000];
const ROUNDINGS = ['to the nearest', 'down to a', 'up to a'];
const SD = 'standard deviations';

/** The value nearest to `wanted` that is in range, within the allowed move and written as the column's are. */
export function nearestAllowed(field: Quantity, from: number, wanted: number, maxMove: number): number {
  const reach = maxMove * field.sd;
  const [low, high] = [Math.min(field.min, from), Math.max(field.max, from)];
  const bounded = clamp(clamp(wanted, from - reach, from + reach), low, high);
  const towardsStart = Math.sign(from - bounded) * 10 ** -field.decimals;
  const fitting = [bounded, bounded + towardsStart]
    .map((value) => Number(value.toFixed(field.decimals)) + 0)
    .find((value) => value >= low && value <= high && Math.abs(value - from) <= reach);
  return wanted === from ? from : (fitting ?? from);
}

function quantityOperators(field: Quantity, maxMove: number): TableOperator[] {
  const { name, sd, column } = field;
  const onValue =
    (change: (value: number, values: ParameterValues, random: Random) => Cell[]): TableOperator['change'] =>
    ({ [column]: value }, values, { random }) =>
      typeof value === 'number' ? change(value, values, random) : null;
  const stepOf = ({ size }: ParameterValues): number => Math.max(10 ** -field.decimals, roundStep(size * sd));
  const least = maxMove / 50;
  const operators: Omit<TableOperator, 'field'>[] = [
    {
      name: `noise:${name}`,
      family: 'measurement',
      resembles: ['noise'],
      parameters: [{ name: 'size', unit: SD, min: least, max: maxMove, weakest: least }],
      change: onValue((value, { size }, random) => [
        nearestAllowed(field, value, value + size * sd * random.normal(), maxMove),
      ]),
      describe: ({ size }) => `add noise of ${short(size * sd)} to ${name}`,
    },
    {
      name: `shift:${name}`,
      family: 'measurement',
      resembles: [],
      parameters: [{ name: 'by', unit: SD, min: -maxMove, max: maxMove, weakest: 0 }],
      change: onValue((value, { by }) => [nearestAllowed(field, value, value + by * sd, maxMove)]),
      describe: ({ by }) => `${by < 0 ? 'lower' : 'raise'} ${name} by up to ${short(Math.abs(by) * sd)}`,
    },
    {
      name: `round:${name}`,
      family: 'rounding',
      resembles: ['rounding'],
      parameters: [
        { name: 'size', unit: SD, min: least, max: 2 * maxMove, weakest: least },
        ...pick('way', 'nearest, down or up', ROUNDINGS.length),
      ],
      change: onValue((value, values) => {
        // A multiple of the step may come out a hair under or over a whole number of steps.
        const steps = Number((value / stepOf(values)).toPrecision(12));
        const rounded = [Math.round, Math.floor, Math.ceil][values.way](steps) * stepOf(values);
        return written(field, clamp(rounded, field.min, field.max));
      }),
      describe: (values) => `round ${name} ${ROUNDINGS[values.way]} multiple of ${short(stepOf(values))}`,
    },
    {
      name: `unit-slip:${name}`,
      family: 'units',
      resembles: [],
      parameters: [
        ...pick('units', 'place in the list of slips', UNIT_SLIPS.length),
        ...pick('divide', 'no or yes', 2),
      ],
      change: onValue((value, { units, divide }) => written(field, value * UNIT_SLIPS[units] ** (divide ? -1 : 1))),
      describe: ({ units, divide }) => `${divide ? 'divide' : 'multiply'} ${name} by ${UNIT_SLIPS[units]}`,
    },
    {
      name: `fill:${name}`,
      family: 'missing',
      resembles: ['imputation'],
      parameters: [],
      change: onValue(() => [field.median]),
      describe: () => `lose ${name} and fill in its median, ${field.median}`,
    },
  ];
  return operators.map((operator) => ({ ...operator, field }));
}

function choiceOperators(field: Choice): TableOperator[] {
  const options = field.options.filter(({ isMissing }) => !isMissing);
  const swap: TableOperator = {
    field,
    name: `swap:${field.name}`,
    family: 'category',
    resembles: ['miscoding'],
    parameters: pick('to', 'place among the values, most frequent first', options.length),
    change: (_, { to = 0 }) => options[to].cells,
    describe: ({ to = 0 }) => `record ${field.name} as ${options[to].name}`,
  };
  return options.length > 0 ? [swap] : [];
}

/** Only where real rows lack the value too, since otherwise the model need not cope with it. */
function dropOperators(field: Field): TableOperator[] {
  const cells =
    field.kind === 'choice' ? field.options.find(({ isMissing }) => isMissing)?.cells : field.hasMissing && [null];
  if (!cells) return [];
  const describe = (): string => `leave out ${field.name}`;
  const spec = { name: `drop:${field.name}`, family: 'missing', resembles: [], parameters: [] };
  return [{ ...spec, field, change: () => cells, describe }];
}

export function recordingErrors(field: Field, maxMove: number): TableOperator[] {
  const own = field.kind === 'choice' ? choiceOperators(field) : quantityOperators(field, maxMove);
  return [...own, ...dropOperators(field)];
}
