// The faults of data pipelines. The row's subject stays the same, so its label holds however odd the row looks.
import type { ParameterSpec, ParameterValues } from '../../../core/recipes/operator.js';
import { clamp } from '../../../core/util/arrays.js';
import { type Cell, type Choice, columnsOf, type Field, type Quantity, type TableRow } from '../view.js';
import { pick, roundStep, short, type TableOperator, written } from './table-operator.js';
import { unitNamed } from './units.js';

const FAMILY_OF = {
  blank: 'lost',
  zero: 'lost',
  default: 'lost',
  'scale-up': 'scale',
  'scale-down': 'scale',
  unit: 'scale',
  'new-category': 'coding',
  rename: 'coding',
  recase: 'coding',
  stale: 'staleness',
  truncate: 'precision',
  clip: 'precision',
  exchange: 'layout',
};
export const INCIDENT_KINDS = Object.keys(FAMILY_OF);
export const INCIDENT_FAMILIES = [...new Set(Object.values(FAMILY_OF))];

const SHARE: ParameterSpec = { name: 'share', unit: 'share of the rows', min: 0, max: 1, weakest: 0 };
const DIGITS: ParameterSpec = {
  name: 'digits',
  unit: 'places that the decimal point moves',
  min: 1,
  max: 3,
  limits: [1, 9],
  integer: true,
  nominal: true,
};
const MOST_RENAMED = 3;
const NEW_VALUE = 'new value';

interface Incident extends Pick<TableOperator, 'change' | 'describe' | 'partner' | 'borrows'> {
  kind: keyof typeof FAMILY_OF;
  parameters?: ParameterSpec[];
}

const fixed = (kind: Incident['kind'], cells: Cell[], description: string): Incident => ({
  kind,
  change: () => cells,
  describe: () => description,
});

function quantityIncidents(field: Quantity): Incident[] {
  const { name, column, mean, sd, median, decimals } = field;
  const onValue =
    (change: (value: number, values: ParameterValues) => number): Incident['change'] =>
    ({ [column]: value }, values) =>
      typeof value === 'number' ? written(field, change(value, values)) : null;
  const scale = (kind: Incident['kind'], verb: string, sign: number): Incident => ({
    kind,
    parameters: [DIGITS],
    change: onValue((value, { digits }) => value * 10 ** (sign * digits)),
    describe: ({ digits }) => `${verb} ${name} by ${10 ** digits}`,
  });
  const step = Math.max(10 ** -decimals, roundStep(2 * sd));
  const [low, high] = [Math.max(field.min, short(mean - sd)), Math.min(field.max, short(mean + sd))];
  const units = field.unit ? [unitNamed(field.unit) ?? []].flat() : [];
  return [
    fixed('blank', [null], `send no value for ${name}`),
    fixed('zero', [0], `send 0 for ${name}`),
    ...(median === 0 ? [] : [fixed('default', [median], `send its median, ${median}, for ${name}`)]),
    scale('scale-up', 'multiply', 1),
    scale('scale-down', 'divide', -1),
    ...units.map(
      (unit): Incident => ({
        kind: 'unit',
        change: onValue(unit.convert),
        describe: () => `send ${name} in ${unit.other} in place of ${unit.name}`,
      }),
    ),
    {
      kind: 'truncate',
      change: onValue((value) => Math.trunc(Number((value / step).toPrecision(12))) * step),
      describe: () => `cut ${name} down to a multiple of ${step}`,
    },
    {
      kind: 'clip',
      change: onValue((value) => clamp(value, low, high)),
      describe: () => `clip ${name} to between ${low} and ${high}`,
    },
  ];
}

function choiceIncidents({ name, columns, options, unfitted = [] }: Choice): Incident[] {
  const known = options.filter(({ isMissing }) => !isMissing);
  if (known.length === 0) return [];
  const usual = fixed('default', known[0].cells, `send its commonest value, ${known[0].name}, for ${name}`);
  // An encoder turns a missing, a new and a renamed value alike into a group of zeros.
  if (columns.length > 1) return [usual, fixed('blank', Array(columns.length).fill(0), `send no value for ${name}`)];
  const [column] = columns;
  const values = [...known.map(({ cells }) => cells[0]), ...unfitted];
  const isText = typeof values[0] === 'string';
  const missing = options.find(({ isMissing }) => isMissing)?.cells ?? [isText ? '' : null];
  const unseen = isText ? NEW_VALUE : Math.max(...values.map(Number)) + 1;
  const common = [
    usual,
    fixed('blank', missing, `send no value for ${name}`),
    fixed('new-category', [unseen], `send a new category for ${name}`),
  ];
  if (!isText) return common;
  const isUpper = values.every((value) => value === String(value).toUpperCase());
  const recased = (value: Cell): string => (isUpper ? String(value).toLowerCase() : String(value).toUpperCase());
  const rename: Incident = {
    kind: 'rename',
    parameters: pick('value', 'place among the values, most frequent first', Math.min(MOST_RENAMED, known.length)),
    change: (row, { value = 0 }) => (row[column] === values[value] ? [`${values[value]} (renamed)`] : null),
    describe: ({ value = 0 }) => `rename the value ${known[value].name} of ${name}`,
  };
  const recase: Incident = {
    kind: 'recase',
    change: (row) => (values.includes(row[column]) ? [recased(row[column])] : null),
    describe: () => `send ${name} in ${isUpper ? 'lower' : 'upper'} case`,
  };
  return [...common, rename, ...(values.some((value) => value !== recased(value)) ? [recase] : [])];
}

/** Only columns of one type can change places unnoticed. */
function typeOf(field: Field): string | null {
  if (field.kind === 'quantity') return 'number';
  return field.columns.length === 1 ? `category of ${typeof field.options[0].cells[0]}` : null;
}

function exchange(field: Field, partner: Field): Incident {
  const cellsFor = (to: Field, from: Field, row: TableRow): Cell[] => {
    const cell = row[columnsOf(from)[0]];
    return to.kind === 'quantity' && typeof cell === 'number' ? written(to, cell) : [cell];
  };
  return {
    kind: 'exchange',
    partner,
    change: (row) => [...cellsFor(field, partner, row), ...cellsFor(partner, field, row)],
    describe: () => `exchange the columns ${field.name} and ${partner.name}`,
  };
}

/** `later` are the fields after it that may change. */
export function incidentsOf(field: Field, later: Field[]): TableOperator[] {
  const partner = typeOf(field) === null ? undefined : later.find((other) => typeOf(other) === typeOf(field));
  const stale: Incident = {
    kind: 'stale',
    borrows: true,
    change: (_row, _values, { donor }) => {
      const other = donor();
      return columnsOf(field).map((column) => other[column]);
    },
    describe: () => `send a stale value, that of another row, for ${field.name}`,
  };
  const own = field.kind === 'choice' ? choiceIncidents(field) : quantityIncidents(field);
  return [...own, stale, ...(partner ? [exchange(field, partner)] : [])].map(
    ({ kind, parameters = [], change, describe, borrows, partner: second }) => ({
      borrows,
      name: `${kind}:${field.name}`,
      family: FAMILY_OF[kind],
      incident: [field.name, ...(second ? [second.name] : [])],
      resembles: kind === 'default' ? ['imputation'] : kind === 'truncate' ? ['rounding'] : [],
      parameters: [SHARE, ...parameters],
      field,
      partner: second,
      // A row has one draw, so a larger share hits the rows of a smaller one too.
      change: (row, values, draws) => (draws.random.chance(values.share) ? change(row, values, draws) : null),
      describe: (values) =>
        describe(values) + (values.share < 1 ? ` in ${short(100 * values.share)}% of the rows` : ''),
    }),
  );
}
