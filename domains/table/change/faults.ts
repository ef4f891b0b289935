import { Random } from '../../../core/util/random.js';
import type { OutsideSuite } from '../../domain.js';
import {
  type Cell,
  type Field,
  mutableFields,
  type Quantity,
  type TableRow,
  type TableView,
  withCells,
} from '../view.js';
import { nearestAllowed } from './recording-errors.js';

/** The new cells of a field at a level of 0 to 1; null leaves them alone. */
type Fault = (field: Field, row: TableRow, level: number, random: Random) => Cell[] | null;

const SEVERITIES = 5;
/** At the highest severity: a number's error in standard deviations, and the share of cells that are lost or miscoded. */
const MOST_ERROR = 0.5;
const MOST_CELLS = 0.25;

const numeric =
  (change: (value: number, field: Quantity, level: number, random: Random) => number): Fault =>
  (field, row, level, random) => {
    const value = field.kind === 'quantity' ? row[field.column] : null;
    if (field.kind !== 'quantity' || typeof value !== 'number') return null;
    return [nearestAllowed(field, value, change(value, field, level, random), Number.POSITIVE_INFINITY)];
  };

const noise = numeric((value, { sd }, level, random) => value + level * MOST_ERROR * sd * random.normal());

const miscoding: Fault = (field, _, level, random) =>
  field.kind === 'choice' && random.chance(level * MOST_CELLS) ? random.pick(field.options).cells : null;

const FAULTS: Record<string, Fault> = {
  noise,
  rounding: numeric((value, { sd, min }, level) => {
    const step = 2 * level * MOST_ERROR * sd;
    return min + Math.round((value - min) / step) * step;
  }),
  shrinkage: numeric((value, { mean }, level) => value + level * MOST_ERROR * (mean - value)),
  imputation: (field, _, level, random) => {
    if (!random.chance(level * MOST_CELLS)) return null;
    return field.kind === 'choice' ? field.options[0].cells : [field.median];
  },
  miscoding,
};

function withFault(fault: Fault, view: TableView, row: TableRow, level: number, random: Random): TableRow {
  return mutableFields(view).reduce((changed, field) => {
    const cells = fault(field, changed, level, random);
    return cells ? withCells(changed, field, cells) : changed;
  }, row);
}

/** Fixed faults in all the columns that may change. No gate applies. */
export function faultSuite(view: TableView): OutsideSuite<TableRow> {
  const kinds = new Set(mutableFields(view).map(({ kind }) => kind));
  const applies = (name: string): boolean =>
    name === 'imputation' || kinds.has(name === 'miscoding' ? 'choice' : 'quantity');
  return {
    source: 'common faults of tables, in all columns at once',
    cases: Object.keys(FAULTS)
      .filter(applies)
      .map((name) => ({ name, main: true, severities: SEVERITIES })),
    apply: async (samples, name, severity) =>
      samples.map(({ sample, seed }) =>
        withFault(FAULTS[name], view, sample, severity / SEVERITIES, new Random(seed, name)),
      ),
    normalise: () => null,
  };
}

/** The usual augmentation of tables: a little noise on each number, and now and then another category. */
export function standardAugment(view: TableView, row: TableRow, seed: number): TableRow {
  const random = new Random(seed, 'standard');
  return withFault(miscoding, view, withFault(noise, view, row, 0.2, random), 0.2, random);
}
