import { isGated } from '../../../core/recipes/gate.js';
import type { OperatorSpec, ParameterSpec, ParameterValues, Step } from '../../../core/recipes/operator.js';
import { specOf } from '../../../core/recipes/recipe.js';
import { clamp } from '../../../core/util/arrays.js';
import { asSentence } from '../../../core/util/format.js';
import { Random } from '../../../core/util/random.js';
import type { ChangeInput, Operators } from '../../domain.js';
import { plainSpec } from '../../operators.js';
import {
  type Cell,
  type Choice,
  differs,
  type Field,
  mutableFields,
  type Quantity,
  type TableRow,
  type TableView,
  withCells,
} from '../view.js';
import { type Gate, IMPLAUSIBLE } from './gate.js';

/** Each operator belongs to one field, and is named `kind:field`. */
interface TableOperator extends OperatorSpec {
  field: Field;
  /** The field's new cells; null leaves the row alone. */
  change(row: TableRow, values: ParameterValues, random: Random): Cell[] | null;
  describe(values: ParameterValues): string;
}

const FAMILIES = ['measurement', 'rounding', 'units', 'missing', 'category'];
const KINDS = ['noise', 'shift', 'round', 'unit-slip', 'drop', 'fill', 'swap'];
const UNIT_SLIPS: [factor: number, units: string][] = [
  [1.0936, 'metres and yards'],
  [1.201, 'imperial and US gallons'],
  [1.6093, 'miles and kilometres'],
  [2.2046, 'kilograms and pounds'],
  [2.54, 'inches and centimetres'],
  [10, 'a decimal point'],
  [12, 'years and months'],
  [100, 'shares and percent'],
  [1000, 'thousands'],
];
const ROUNDINGS = ['to the nearest', 'down to a', 'up to a'];
const SD = 'standard deviations';

const short = (value: number): number => Number(value.toPrecision(3));
const pick = (name: string, unit: string, options: number): ParameterSpec[] =>
  options > 1 ? [{ name, unit, min: 0, max: options - 1, integer: true }] : [];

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

/** 1, 2 or 5 times a power of ten, and no more than `size`. */
function roundStep(size: number): number {
  const power = 10 ** Math.floor(Math.log10(size));
  return short(power * ([5, 2].find((digit) => digit * power <= size) ?? 1));
}

function quantityOperators(field: Quantity, maxMove: number): TableOperator[] {
  const { name, sd, column } = field;
  const written = (value: number): Cell[] => [Number(value.toFixed(field.decimals)) + 0];
  const onValue =
    (change: (value: number, values: ParameterValues, random: Random) => Cell[]): TableOperator['change'] =>
    ({ [column]: value }, values, random) =>
      typeof value === 'number' ? change(value, values, random) : null;
  const stepOf = ({ size }: ParameterValues): number => Math.max(10 ** -field.decimals, roundStep(size * sd));
  const slipOf = ({ units }: ParameterValues): [number, string] => UNIT_SLIPS[units];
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
        return written(clamp(rounded, field.min, field.max));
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
      change: onValue((value, values) => written(value * slipOf(values)[0] ** (values.divide ? -1 : 1))),
      describe: (values) =>
        `${values.divide ? 'divide' : 'multiply'} ${name} by ${slipOf(values)[0]} (${slipOf(values)[1]})`,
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

export function tableOperators(view: TableView, loadGate: () => Promise<Gate>): Operators<TableRow> {
  const operators = mutableFields(view).flatMap((field) => [
    ...(field.kind === 'choice' ? choiceOperators(field) : quantityOperators(field, view.maxMove)),
    ...dropOperators(field),
  ]);
  const operatorOf = (step: Step): TableOperator => specOf(step, operators) as TableOperator;
  const apply = (inputs: ChangeInput<TableRow>[], steps: Step[]): TableRow[] => {
    const plan = steps.map((step) => ({ operator: operatorOf(step), values: step.parameters }));
    return inputs.map(({ sample, seed }) =>
      plan.reduce((row, { operator, values }) => {
        const cells = operator.change(row, values, new Random(seed, operator.name));
        const changed = cells ? withCells(row, operator.field, cells) : row;
        // A row that comes back as the same object costs no query.
        return differs(operator.field, row, changed) ? changed : row;
      }, sample),
    );
  };
  let gate: Gate | undefined;
  const judged: Operators<TableRow>['change'] = async (inputs, steps) => {
    gate ??= await loadGate();
    const judge = gate;
    return apply(inputs, steps).map((sample, i) => ({ sample, fidelity: judge(inputs[i].sample, sample) }));
  };
  return {
    // Their ranges keep them within the allowed move, and a broken rule is no reason to weaken the other steps.
    specs: operators.map((operator) => plainSpec({ ...operator, ungated: true })),
    unusable: [...FAMILIES, ...KINDS.flatMap((kind) => view.fields.map(({ name }) => `${kind}:${name}`))],
    change: judged,
    // A slip of a thousand would teach a network nothing but to ignore the column, unless the user says that it happens.
    async apply(inputs, steps) {
      const least = !view.gated || isGated(steps, view.gated) ? IMPLAUSIBLE : 0;
      return (await judged(inputs, steps)).map(({ sample, fidelity }, i) =>
        fidelity > least ? sample : inputs[i].sample,
      );
    },
    describe: (steps) => asSentence(steps.map((step) => operatorOf(step).describe(step.parameters))),
  };
}
